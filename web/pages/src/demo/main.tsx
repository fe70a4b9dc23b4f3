// The demo's own page, which is also its sign-in address.

import "./demo.css";

import { parseQuery } from "../shared/address";
import { mount } from "../shared/brand";
import { serverUrl } from "../shared/config";
import { t } from "../shared/language";
import { Stage } from "./stage";

async function tokenFor(holder: "guest" | "board"): Promise<string> {
  const response = await fetch(`v1/demo/${holder}`, { method: "POST" });
  return ((await response.json()) as { ok: { token: string } }).ok.token;
}

async function start() {
  const returnTo = parseQuery(location.search).return_to;
  // A token is never sent to another site.
  if (returnTo?.startsWith(serverUrl)) location.replace(`${returnTo}#token=${await tokenFor("guest")}`);
  else mount(<Stage boardToken={await tokenFor("board")} />);
}

start().catch(() => mount(t("无法连接演示服务器，请刷新。", "The demo cannot be reached. Reload to try again.")));
