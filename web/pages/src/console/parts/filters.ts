// The filters that several lists share.

import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { MAX_PAGE, storeNames } from "../shop";
import { type Status, statusNames, WORDS } from "../words";
import type { Field } from "./fields";
import { day, oneOf } from "./inputs";

export const ALL = t("全部", "All");

export const PERIOD: Field[] = [
  { path: "from", label: t("开始日期", "From"), input: day },
  {
    path: "to",
    label: t("结束日期", "To"),
    input: day,
    check: ({ from = "", to = "" }) => to < from && t("不能早于开始日期", "This is before the start."),
  },
];

export function byStatus(...statuses: Status[]): Field {
  return { path: "status", label: WORDS.status, input: oneOf(statusNames(...statuses)), blank: ALL };
}

export function byStore(): Field {
  return { path: "store", label: WORDS.store, input: oneOf(storeNames), blank: ALL };
}

/** The newest campaigns' titles by id. An older one has its own page. */
export function useCampaignTitles(): Record<string, string> {
  const campaigns = useLoad(() => client.call("campaign.list", { limit: MAX_PAGE })).data?.items ?? [];
  // The campaigns of a series all have one title.
  return Object.fromEntries(
    campaigns.map(({ campaign, title, series }) => [campaign, series ? `${title} (${campaign})` : title]),
  );
}

export function byCampaign(titles: Record<string, string>): Field {
  return { path: "campaign", label: WORDS.campaign, input: oneOf(titles), blank: ALL };
}
