// Names for the wire types that several pages use, and words for what they hold.

import type { ResultOf, StateOf } from "rallycast-client";

import { plural, t } from "./language";
import { money } from "./money";

export type Campaign = ResultOf<"campaign.get">;
export type QueueBoard = Extract<StateOf<"board">, { waiting: number }>;
export type GroupBoard = Extract<StateOf<"board">, { open_groups: number }>;
export type Offer = NonNullable<Campaign["reward"]>;
export type Reward = ResultOf<"reward.find">;

export const CAMPAIGN_STATUS: Record<Campaign["status"], string> = {
  scheduled: t("即将开始", "Starts soon"),
  open: t("进行中", "Open"),
  paused: t("已暂停", "Paused"),
  ended: t("已结束", "Ended"),
};

/** A token need not carry a name. */
export function nameOrGuest(name: string): string {
  return /^\**$/.test(name) ? t("顾客", "Guest") : name;
}

export function ticketName(number: number | null): string {
  return t(`${number ?? ""} 号`, `No. ${number ?? ""}`);
}

export function placesToFill(count: number, rules: Campaign["group"]): string {
  return t(`还差 ${count} ${rules?.counts === "units" ? "件" : "人"}`, `${count} to go`);
}

export function describeOffer(offer: Offer & { units?: number | null }): string {
  const [cap, floor] = [offer.up_to_fen, offer.min_spend_fen];
  const upTo = cap ? t(`，最高 ${money(cap, true)}`, `, up to ${money(cap, true)}`) : "";
  const ifSpent = floor ? t(`，满 ${money(floor, true)} 可用`, `, on ${money(floor, true)} or more`) : "";
  const [amount, percent, points] = [money(offer.amount_fen ?? 0, true), offer.percent ?? 0, offer.points ?? 0];
  const name = {
    free_order: t("免单", "A free order"),
    amount_off: t(`立减 ${amount}`, `${amount} off`),
    percent_off: t(`${(100 - percent) / 10} 折`, `${percent}% off`),
    points: t(`${points} 积分`, plural(points, "point")),
    pickup: t(`到店提货 ${offer.units ?? 1} 件`, `${plural(offer.units ?? 1, "item")} to collect`),
  };
  return name[offer.kind] + upTo + ifSpent;
}
