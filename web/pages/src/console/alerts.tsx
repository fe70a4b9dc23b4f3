import type { RequestOf, ResultOf } from "rallycast-client";

import { client } from "../shared/connection";
import { useTicks } from "../shared/data";
import { t } from "../shared/language";
import { Link } from "../shared/route";
import { nameOrGuest, ticketName } from "../shared/wire";
import { ask } from "./parts/dialog";
import { byCampaign, byStatus, useCampaignTitles } from "./parts/filters";
import { useFilters } from "./parts/form";
import { oneOf } from "./parts/inputs";
import { Button, Card, Facts, Screen, Tag } from "./parts/layout";
import { type Column, Paged } from "./parts/table";
import type { ScreenProps } from "./shell";
import { WORDS } from "./words";
import { localSecond } from "./zone";

type Alert = ResultOf<"alert.list">["items"][number];

const REFRESH_MS = 5000;

const RULE: Record<Alert["rule"], string> = {
  burst: t("短时间内大量助力", "A burst of boosts"),
  crowded_device: t("一台设备多个账号", "Many accounts on one device"),
  ring: t("循环互相助力", "A ring of helpers"),
};

const DECISION = {
  approve: t("通过：照常发放奖励", "Approve: the reward is given"),
  undo_boosts: t(
    "撤销助力：退回原位；已中奖则不发奖励",
    "Undo the boosts: it moves back, or gets no reward if it has won",
  ),
  disqualify: t("取消资格：不发奖励", "Disqualify: no reward"),
};

export function Helpers({ campaign, number }: { campaign: string; number: number }) {
  return (
    <Paged
      load={(after?: number) => client.call("queue.ticket_boosts", { campaign, number, after, limit: 8 })}
      empty={t("没有助力", "It has no boosts.")}
      columns={[
        [t("助力者", "Helper"), ({ name }) => nameOrGuest(name), "prose"],
        [WORDS.user, ({ user }) => user, "id"],
        [WORDS.time, ({ at_ms }) => localSecond(at_ms)],
      ]}
    />
  );
}

async function review({ campaign, number, rule }: Alert) {
  if (!number) {
    return ask({
      title: t("忽略预警", "Dismiss the alerts"),
      text: t(
        "本活动中所有不涉及具体号码的预警都将被忽略。",
        "This dismisses all of the campaign’s alerts that flag no ticket.",
      ),
      op: "queue.review",
      given: { campaign, number: 0, decision: "approve" },
      weight: "explained",
    });
  }
  const { name, user, status, boosts } = await client.call("queue.find", { campaign, number });
  const evidence = (
    <>
      <Facts
        look="lines"
        facts={[
          [WORDS.cause, RULE[rule]],
          [t("顾客", "Shopper"), `${nameOrGuest(name)} (${user})`],
          [WORDS.status, <Tag status={status} />],
          [t("助力", "Boosts"), boosts],
        ]}
      />
      <Helpers campaign={campaign} number={number} />
    </>
  );
  return ask({
    title: t(`审核 ${ticketName(number)}`, `Review ${ticketName(number)}`),
    text: evidence,
    button: t("确认", "Decide"),
    op: "queue.review",
    given: { campaign, number },
    fields: [
      { path: "decision", label: t("处理方式", "Decision"), input: oneOf({ "": t("请选择", "Choose…"), ...DECISION }) },
    ],
    weight: "explained",
  });
}

/** With `titles`, each alert names its campaign. */
export function alertColumns(titles?: Record<string, string>): (Column<Alert> | false)[] {
  return [
    [WORDS.time, ({ created_at_ms }) => localSecond(created_at_ms)],
    !!titles && [
      WORDS.campaign,
      ({ campaign }) => <Link to={{ view: "campaigns", id: campaign }}>{titles[campaign] ?? campaign}</Link>,
      "prose",
    ],
    [WORDS.cause, ({ rule }) => RULE[rule]],
    [t("号码", "Ticket"), ({ number }) => (number ? ticketName(number) : "–")],
    [WORDS.status, ({ status }) => <Tag status={status} />],
    [
      "",
      (alert) =>
        alert.status === "pending" && (
          <Button act={() => review(alert)}>{alert.number ? t("审核", "Review") : t("忽略", "Dismiss")}</Button>
        ),
      "buttons",
    ],
  ];
}

export function Alerts({ title, query: { campaign } }: ScreenProps) {
  const titles = { ...(campaign && { [campaign]: campaign }), ...useCampaignTitles() };
  const [filter, filters] = useFilters<RequestOf<"alert.list">>(
    [byStatus("pending", "approved", "undone", "disqualified"), byCampaign(titles)],
    {
      status: "pending",
      campaign,
    },
  );
  return (
    <Screen
      title={title}
      note={t("被标记的号码中奖后，奖励要等审核通过才发放", "A flagged ticket’s reward waits until it is approved.")}
    >
      <Card>
        {filters}
        <Paged
          load={(after?: string) => client.call("alert.list", { ...filter, after })}
          filter={filter}
          ticks={useTicks(REFRESH_MS)}
          idOf={({ alert }) => alert}
          columns={alertColumns(titles)}
        />
      </Card>
    </Screen>
  );
}
