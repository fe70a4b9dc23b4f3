import type { ComponentChild } from "preact";
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { RequestOf } from "rallycast-client";

import { t } from "../../shared/language";
import { localDay } from "../zone";

export type Draft = Partial<RequestOf<"campaign.create">>;

const freeOrder = { kind: "free_order", up_to_fen: 3000 } as const;

/** What each is like, and its spec. */
const PRESETS: [string, Draft][] = [
  [
    t("店员在店内叫号，好友助力可前进", "Staff call the winners; friends move a ticket up."),
    {
      title: t("排队免单", "Queue for a free order"),
      reward: freeOrder,
      queue: { quota: 10, release: { mode: "manual" }, boost: { places: 3 } },
    },
  ],
  [
    t("无需值守，每分钟自动放一个号", "It runs by itself, one winner a minute."),
    {
      title: t("排队领券", "Queue for a coupon"),
      reward: { kind: "amount_off", amount_fen: 1000, min_spend_fen: 3000 },
      queue: { quota: 100, release: { mode: "auto", per_minute: 1 }, boost: { seconds: 300 } },
    },
  ],
  [
    t("结束时排在前面的人中奖，其余得积分", "The front wins at the close; the rest get points."),
    {
      title: t("助力冲榜", "Race to the front"),
      reward: freeOrder,
      consolation: { kind: "points", points: 50 },
      queue: { quota: 10, release: { mode: "at_close" }, boost: { places: 5, max_per_ticket: 30 } },
    },
  ],
  [
    t("三人付款即成团，到店提货", "Three pay the lower price, and collect in store."),
    {
      title: t("三人拼团", "Group of three"),
      group: { size: 3, stock: 300, price_fen: 990, list_price_fen: 1990, expires_in_s: 86_400 },
    },
  ],
  [
    t("免费组队，满五人各得一张券", "Free to join; each of five gets a coupon."),
    {
      title: t("组队领券", "Team up for a coupon"),
      reward: { kind: "percent_off", percent: 20 },
      group: { size: 5, stock: 500, price_fen: 0, expires_in_s: 86_400 },
    },
  ],
];

export function newId(): string {
  return `${localDay().replaceAll("-", "").slice(2)}-${Math.random().toString(36).slice(2, 6)}`;
}

/** Adds the field that steers the form's boosts. */
export function withBoostKind<Spec extends Pick<Draft, "queue">>(spec: Spec): Spec & { $boost?: string } {
  const boost = spec.queue?.boost;
  return { ...spec, $boost: boost ? (boost.seconds ? "seconds" : "places") : undefined };
}

/** Choosing another starts the form again. */
export function Presets({
  onlyQueues,
  children,
}: {
  onlyQueues?: boolean;
  children: (draft: Draft) => ComponentChild;
}) {
  const presets = PRESETS.filter(([, { queue }]) => !onlyQueues || queue);
  const [chosen, choose] = useState(0);
  return (
    <>
      <div class="presets" role="group" aria-label={t("模板", "Presets")}>
        {presets.map(([about, { title }], index) => (
          <button key={title} aria-pressed={index === chosen} onClick={() => choose(index)}>
            <b>{title}</b>
            <small>{about}</small>
          </button>
        ))}
      </div>
      <Fragment key={chosen}>{children(presets[chosen]?.[1] ?? {})}</Fragment>
    </>
  );
}
