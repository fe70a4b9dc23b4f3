import { useState } from "preact/hooks";

import { client } from "../../shared/connection";
import { cached, useList, useLoad, useTicks } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import type { Wording } from "../../shared/refusals";
import { dateAndTime } from "../../shared/time";
import { describeOffer, ticketName } from "../../shared/wire";
import { Badge, Choice, Hero, Item, List } from "../parts";
import { Profile } from "../profile";
import { isWeChatVisitor } from "../sign-in";
import { Code, REDEMPTION_POLL_MS, rewardStatus } from "./voucher";

const POINT_KINDS: Wording = {
  points_earned: t("获得积分", "Earned"),
  points_spent: t("使用积分", "Spent"),
  points_taken_back: t("积分收回", "Taken back"),
};

const TICKET_STATUS: Wording = {
  waiting: t("排队中", "Waiting"),
  won: t("已排到", "Won"),
  missed: t("未排到", "Missed"),
  left: t("已退出", "Left"),
  evicted: t("已失效", "Lapsed"),
  disqualified: t("已取消", "Cancelled"),
};

const SEAT_STATUS: Wording = {
  held: t("待付款", "Unpaid"),
  lapsed: t("付款超时", "Lapsed"),
  left: t("已退出", "Left"),
  refunded: t("已退款", "Refunded"),
};

const GROUP_STATUS = {
  open: t("拼团中", "Filling"),
  formed: t("已成团", "Complete"),
  failed: t("未成团", "Did not fill"),
};

const SECTIONS = { rewards: Rewards, points: Points, tickets: Tickets, groups: Groups };

export function RewardsPage() {
  const [shown, show] = useState<keyof typeof SECTIONS>("rewards");
  const Section = SECTIONS[shown];
  return (
    <>
      <Hero title={t("奖励中心", "Your rewards")} />
      {isWeChatVisitor() && <Profile />}
      <section class="card">
        <Choice
          value={shown}
          choose={show}
          options={[
            ["rewards", t("奖励", "Vouchers")],
            ["points", t("积分", "Points")],
            ["tickets", t("排队记录", "Queues")],
            ["groups", t("我的拼团", "Groups")],
          ]}
        />
        <Section />
      </section>
    </>
  );
}

function Rewards() {
  const [opened, open] = useState<string>();
  const ticks = useTicks(opened ? REDEMPTION_POLL_MS : undefined);
  const rewards = useList((after?: string) => client.call("reward.list", { after }), [ticks]);
  return (
    <List list={rewards} empty={t("还没有奖励，去参加活动吧", "No rewards yet. Take part in an offer to earn one.")}>
      {(reward) => {
        const isAvailable = reward.status === "available";
        const isOpen = isAvailable && opened === reward.reward;
        return (
          <li key={reward.reward}>
            <button
              class="item"
              disabled={!isAvailable}
              aria-expanded={isOpen}
              onClick={() => open(isOpen ? undefined : reward.reward)}
            >
              <Badge icon={reward.kind === "pickup" ? "shop" : "gift"} />
              <span class="grow">
                <b>{describeOffer(reward)}</b>
                <small class="clip">{reward.title}</small>
              </span>
              <span class="tag">{rewardStatus(reward)}</span>
            </button>
            {isOpen && (
              <div class="voucher">
                <Code reward={reward} />
              </div>
            )}
          </li>
        );
      }}
    </List>
  );
}

function Points() {
  const balance = useLoad(() => client.call("points.get")).data;
  const entries = useList((after?: number) => client.call("points.statement", { after }));
  return (
    <>
      <output class="figure center" aria-label={t("积分余额", "Your points")}>
        {balance?.points}
      </output>
      <List list={entries} empty={t("还没有积分", "No points yet.")}>
        {({ kind, points, at_ms }) => (
          <Item
            title={POINT_KINDS[kind]}
            detail={dateAndTime(at_ms)}
            end={<b>{points > 0 ? `+${points}` : points}</b>}
          />
        )}
      </List>
    </>
  );
}

function Tickets() {
  const tickets = useList((after?: string) => client.call("history.list", { after }));
  return (
    <List list={tickets} empty={t("还没有排队记录", "No past queues.")}>
      {({ campaign, title, number, status, joined_at_ms }) => (
        <Item
          to={{ campaign }}
          title={title}
          detail={`${ticketName(number)} · ${dateAndTime(joined_at_ms)}`}
          end={<span class="tag">{TICKET_STATUS[status]}</span>}
        />
      )}
    </List>
  );
}

function Groups() {
  const seats = useList((after?: string) => client.call("group.mine", { after }));
  return (
    <List list={seats} empty={t("还没有参加过拼团", "You have not joined a group yet.")}>
      {({ group, campaign, status, seat_status, units, amount_fen, joined_at_ms }) => (
        <Item
          to={{ group }}
          title={<Title campaign={campaign} />}
          detail={`×${units} · ${money(amount_fen)} · ${dateAndTime(joined_at_ms)}`}
          end={<span class="tag">{SEAT_STATUS[seat_status] ?? GROUP_STATUS[status]}</span>}
        />
      )}
    </List>
  );
}

/** A seat does not carry its campaign's title, and many seats share one. */
const titleOf = cached(async (campaign: string) => (await client.call("campaign.get", { campaign })).title);

function Title({ campaign }: { campaign: string }) {
  return <>{useLoad(() => titleOf(campaign), [campaign]).data ?? t("拼团", "Group buy")}</>;
}
