import { useState } from "preact/hooks";
import type { ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { ask } from "../parts/dialog";
import { saveFile } from "../parts/download";
import type { Json } from "../parts/fields";
import { Form } from "../parts/form";
import { text } from "../parts/inputs";
import { Button, Card, Facts, Screen } from "../parts/layout";
import { type Column, Table } from "../parts/table";
import type { ScreenProps } from "../shell";
import { OFFER_KIND, WORDS } from "../words";
import { localSecond } from "../zone";

type Held = ResultOf<"user.export">;

/** The file has them all. */
const MAX_ROWS_SHOWN = 100;

const SECTION: Record<string, string | undefined> = {
  tickets: t("排队记录", "Tickets"),
  boosts_given: t("助力记录", "Boosts given"),
  seats: t("拼团记录", "Seats in groups"),
  packets: t("发出的红包", "Packets sent"),
  grabs: t("领到的红包", "Packets grabbed"),
  payments: t("付款", "Payments"),
  transfers: t("退款与提现", "Refunds and payouts"),
  rewards: t("奖励", "Rewards"),
  orders: t("订单", "Orders"),
  visits: t("浏览与分享", "Views and shares"),
  leader: t("团长身份", "As a leader"),
  wechat: t("微信账号", "WeChat accounts"),
  consents: t("订阅消息授权", "Consents to messages"),
  events: t("通知", "Events"),
};

function cell(name: string, value: unknown): string {
  if (typeof value !== "number") return typeof value === "string" ? value : JSON.stringify(value ?? undefined);
  if (name.endsWith("_fen")) return money(value);
  return name.endsWith("at_ms") && value ? localSecond(value) : String(value);
}

function Records({ name, rows }: { name: string; rows: Json[] }) {
  const columns = Object.keys(rows[0] ?? {}).map((field): Column<Json> => [field, (row) => cell(field, row[field])]);
  return (
    <details class="card">
      <summary>
        {SECTION[name] ?? name} ({rows.length})
      </summary>
      <Table rows={rows.slice(0, MAX_ROWS_SHOWN)} columns={columns} />
    </details>
  );
}

export function UserData({ title }: ScreenProps) {
  const [held, setHeld] = useState<Held>();
  const lookUp = async ({ user }: { user: string }) => setHeld(await client.call("user.export", { user }));
  const save = () => saveFile("user.json", new Blob([JSON.stringify(held, null, 2)], { type: "application/json" }));
  const erase = async (user: string) => {
    const erased = await ask({
      title: t("抹除个人信息", "Erase personal details"),
      text: t(
        `${user} 的昵称、头像和附加信息将被永久清除。用户 ID 和账目保留。`,
        `The names, avatars and notes of ${user} go for good. The id and the books stay.`,
      ),
      op: "user.erase",
      given: { user },
      weight: "destructive",
    });
    if (erased) await lookUp({ user });
  };
  const sections = Object.entries<unknown>(held ?? {}).filter(
    (entry): entry is [string, Json[]] => Array.isArray(entry[1]) && entry[1].length > 0,
  );
  return (
    <Screen title={title} note={t("每次查阅都会记入操作日志", "Each look goes into the staff log.")}>
      <Card>
        <Form
          fields={[{ path: "user", label: WORDS.user, input: text(128) }]}
          button={t("查询", "Look up")}
          submit={lookUp}
          onEdit={() => setHeld(undefined)}
        />
      </Card>
      {held && (
        <Card
          title={held.user}
          actions={
            <>
              <Button act={save}>{t("下载全部数据", "Download it all")}</Button>
              <Button look="danger" act={() => erase(held.user)}>
                {t("抹除个人信息", "Erase personal details")}
              </Button>
            </>
          }
        >
          <Facts
            look="lines"
            facts={[
              [t("钱包余额", "Wallet"), money(held.balance_fen)],
              [OFFER_KIND.points, held.points],
            ]}
          />
        </Card>
      )}
      {sections.map(([name, rows]) => (
        <Records key={name} name={name} rows={rows} />
      ))}
    </Screen>
  );
}
