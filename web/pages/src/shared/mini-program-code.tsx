import type { ComponentChild } from "preact";
import type { RequestOf } from "rallycast-client";

import { config } from "./config";
import { client } from "./connection";
import { cached, useLoad, useTicks } from "./data";
import { t } from "./language";

type Target = RequestOf<"wechat.qr">;

const RETRY_MS = 60_000;

/** A target's code never changes, and its image is large. */
const imageOf = cached(async (target: Target) => (await client.call("wechat.qr", target)).image);

function Code({ target, otherwise }: { target: Target; otherwise: ComponentChild }) {
  const { data, error } = useLoad(() => imageOf(target), [useTicks(RETRY_MS)]);
  if (data) return <img class="qr" src={data} alt={t("小程序码", "Mini-program code")} />;
  return error ? <>{otherwise}</> : <div class="qr" aria-busy="true" />;
}

/** The children stand in if there is no mini-program or no target, or WeChat gives no code. */
export function MiniProgramCode({ target, children }: { target?: Target; children: ComponentChild }) {
  if (!config.wechat || !target) return <>{children}</>;
  return <Code key={JSON.stringify(target)} target={target} otherwise={children} />;
}
