import type { ResultOf } from "rallycast-client";

import { locale, t } from "../../shared/language";
import { money } from "../../shared/money";
import { percent } from "../words";

export type Figures = ResultOf<"report.get">["totals"];
export type Figure = keyof Figures;

/** Each figure's name, and what it counts where the name does not say. */
export const FIGURES: Record<Figure, [string, string?]> = {
  views: [t("浏览量", "Views")],
  visitors: [t("访客", "Visitors"), t("首次浏览某个活动的人", "People who saw a campaign for the first time")],
  joins: [t("参与", "Joins")],
  shares: [t("分享次数", "Shares")],
  sharers: [t("分享人数", "Sharers")],
  share_rate: [t("分享率", "Share rate"), t("分享人数 ÷ 参与", "Sharers ÷ joins")],
  boosts: [t("助力", "Boosts")],
  boosts_per_share: [t("每次分享带来助力", "Boosts a share")],
  newcomers: [t("邀请来的新客", "Newcomers"), t("此前从未出现过的助力者", "Helpers never seen before")],
  wins: [t("中奖", "Wins")],
  rewards: [t("发放奖励", "Rewards")],
  redeemed: [t("核销", "Redeemed")],
  redemption_rate: [t("核销率", "Redemption rate"), t("核销 ÷ 发放奖励", "Redeemed ÷ rewards")],
  reward_cost_fen: [t("奖励成本", "Reward cost")],
  groups_opened: [t("开团", "Groups opened")],
  groups_formed: [t("成团", "Groups formed")],
  groups_failed: [t("未成团", "Groups failed")],
  group_success_rate: [t("成团率", "Group success"), t("成团 ÷ 已结束的团", "Formed ÷ ended groups")],
  packets: [t("红包个数", "Packets")],
  packets_fen: [t("红包金额", "Sent in packets")],
  grabs: [t("领取次数", "Grabs")],
  grabbed_fen: [t("领取金额", "Grabbed")],
};

/** Those about groups and packets are left out where there were none. */
export function figuresOf(totals: Figures): Figure[] {
  const all = Object.keys(FIGURES) as Figure[];
  const unused = [/^group/, /^packets|^grab/].filter(
    (family) => !all.some((figure) => family.test(figure) && totals[figure]),
  );
  return all.filter((figure) => !unused.some((family) => family.test(figure)));
}

export function showFigure(figure: Figure, figures: Figures): string {
  const value = figures[figure];
  if (figure.endsWith("_rate") || value === null) return percent(value);
  return figure.endsWith("_fen") ? money(value) : value.toLocaleString(locale, { maximumFractionDigits: 2 });
}
