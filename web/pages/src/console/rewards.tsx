import type { RequestOf } from "rallycast-client";

import { client } from "../shared/connection";
import { useLoad } from "../shared/data";
import { t } from "../shared/language";
import { money } from "../shared/money";
import { describeOffer, type Reward } from "../shared/wire";
import { ask } from "./parts/dialog";
import { ExportButtons } from "./parts/download";
import { ALL, byCampaign, byStatus, useCampaignTitles } from "./parts/filters";
import { useFilters } from "./parts/form";
import { oneOf } from "./parts/inputs";
import { Button, Card, Screen, Tag } from "./parts/layout";
import { type Column, Paged } from "./parts/table";
import { isAdmin, owns } from "./session";
import type { ScreenProps } from "./shell";
import { storeName } from "./shop";
import { OFFER_KIND, WORDS } from "./words";
import { localMinute } from "./zone";

export function mayReverse({ kind, status, redemption }: Reward): boolean {
  return kind !== "points" && status === "redeemed" && owns(redemption?.store ? [redemption.store] : null);
}

export function askToReverse({ reward }: Reward) {
  return ask({
    title: t("撤销核销", "Undo the redemption"),
    text: t("该奖励将恢复为可使用。", "The reward can be used again."),
    op: "reward.reverse",
    given: (key) => ({ reward, key }),
    weight: "destructive",
  });
}

function askToVoid(reward: Reward) {
  const text = `${describeOffer(reward)} · ${reward.user}`;
  return ask({
    title: t("作废奖励", "Void the reward"),
    text,
    op: "reward.void",
    given: { reward: reward.reward },
    weight: "destructive",
  });
}

/** A heading, and lesser facts under it. */
function stacked(first: string, ...rest: (string | null | undefined)[]) {
  return [first, <small>{rest.filter(Boolean).join(" · ")}</small>];
}

function buttons(reward: Reward) {
  if (mayReverse(reward)) return <Button act={() => askToReverse(reward)}>{t("撤销核销", "Undo")}</Button>;
  return (
    isAdmin() &&
    reward.status === "available" && (
      <Button look="danger" act={() => askToVoid(reward)}>
        {t("作废", "Void")}
      </Button>
    )
  );
}

const COLUMNS: Column<Reward>[] = [
  [
    WORDS.reward,
    (reward) => stacked(describeOffer(reward), reward.title, isAdmin() ? reward.code : undefined),
    "prose",
  ],
  [WORDS.user, ({ user }) => user, "id"],
  [WORDS.status, ({ status, flagged }) => [<Tag status={status} />, flagged && <Tag status="flagged" />]],
  [t("发放时间", "Issued"), ({ issued_at_ms }) => localMinute(issued_at_ms)],
  [
    t("核销", "Redeemed"),
    ({ redemption: it }) => it && stacked(localMinute(it.at_ms), it.store && storeName(it.store), it.order?.id),
  ],
  [
    t("减免", "Taken off"),
    ({ redemption: it }) => typeof it?.discount_fen === "number" && money(it.discount_fen),
    "number",
  ],
  ["", buttons, "buttons"],
];

/** Without a `campaign`, one may be chosen. */
export function RewardSearch(props: { campaign?: string }) {
  const [filter, filters] = useFilters<RequestOf<"reward.search">>([
    {
      ...byCampaign(useCampaignTitles()),
      blank: isAdmin() ? ALL : t("请选择", "Choose…"),
      when: () => !props.campaign,
    },
    { path: "kind", label: WORDS.kind, input: oneOf({ ...OFFER_KIND, pickup: t("提货码", "Pickup") }), blank: ALL },
    byStatus("available", "redeemed", "expired", "void"),
  ]);
  const campaign = props.campaign ?? filter?.campaign;
  return (
    <Card>
      <header>
        {filters}
        <div class="actions">{campaign && <ExportButtons what="rewards" campaign={campaign} />}</div>
      </header>
      {isAdmin() || campaign ? (
        <Paged
          load={(after?: string) => client.call("reward.search", { ...filter, campaign, after })}
          filter={filter}
          columns={COLUMNS}
        />
      ) : (
        <p class="empty">{t("请先选择活动", "Choose a campaign.")}</p>
      )}
    </Card>
  );
}

export function Rewards({ title }: ScreenProps) {
  const hasFlagged = !!useLoad(() => client.call("reward.flagged", { limit: 1 })).data?.items.length;
  return (
    <Screen title={title}>
      {hasFlagged && (
        <Card
          title={t("需要跟进", "To follow up")}
          note={t(
            "奖励已使用，而获得它的订单随后退款了",
            "These were used, and then the order that earned them was refunded.",
          )}
        >
          <Paged load={(after?: string) => client.call("reward.flagged", { after, limit: 5 })} columns={COLUMNS} />
        </Card>
      )}
      <RewardSearch />
    </Screen>
  );
}
