// A campaign's rules in words, made from its spec so that they cannot disagree with it.

import { plural, t } from "../shared/language";
import { money } from "../shared/money";
import { dateAndTime, duration } from "../shared/time";
import { type Campaign, describeOffer } from "../shared/wire";
import { Notice } from "./parts";

type Line = string | false | 0 | null | undefined;

function queueLines({ quota, release, boost, min_spend_fen, idle_timeout_s }: NonNullable<Campaign["queue"]>): Line[] {
  const { mode, per_minute, min_wait_s, min_boosts } = release;
  const gain = boost?.places
    ? t(`前进 ${boost.places} 位`, `moves you up ${plural(boost.places, "place")}`)
    : t(`提前 ${duration(boost?.seconds ?? 0)}`, `moves you up by ${duration(boost?.seconds ?? 0)}`);
  return [
    t(`共 ${quota} 个名额，按排队顺序发放。`, `${plural(quota, "place")} in all, given in the order of the queue.`),
    mode === "manual" && t("由店员叫号。", "Our staff call the winners."),
    mode === "at_close" && t("活动结束时，排在最前的顾客获奖。", "Those at the front win when the offer ends."),
    per_minute &&
      t(`每分钟叫号 ${per_minute} 位。`, `${plural(per_minute, "number is", "numbers are")} called each minute.`),
    min_spend_fen &&
      t(
        `单笔消费满 ${money(min_spend_fen, true)} 可参与。`,
        `It takes an order of ${money(min_spend_fen, true)} or more to join.`,
      ),
    min_wait_s && t(`需排满 ${duration(min_wait_s)}。`, `You must wait at least ${duration(min_wait_s)}.`),
    min_boosts && t(`需至少 ${min_boosts} 位好友助力。`, `You need at least ${plural(min_boosts, "boost")} to win.`),
    boost &&
      t(
        `每位好友助力可${gain}，最多 ${boost.max_per_ticket} 次。`,
        `Each friend's boost ${gain}, up to ${plural(boost.max_per_ticket, "time")}.`,
      ),
    idle_timeout_s &&
      t(
        `离开本页超过 ${duration(idle_timeout_s)}将失去位置。`,
        `You lose your place if you leave this page for ${duration(idle_timeout_s)}.`,
      ),
  ];
}

function groupLines({
  size,
  min_size,
  counts,
  expires_in_s,
  hold_s,
  max_per_user,
  price_fen,
}: NonNullable<Campaign["group"]>): Line[] {
  const many = (count: number) =>
    counts === "units" ? t(`${count} 件`, `${count} items`) : t(`${count} 人`, `${count} people`);
  return [
    t(
      `开团后 ${duration(expires_in_s)}内满 ${many(size)}即成团。`,
      `A group needs ${many(size)} within ${duration(expires_in_s)}.`,
    ),
    min_size && t(`到期时满 ${many(min_size)}也可成团。`, `When its time is up, ${many(min_size)} are enough.`),
    price_fen &&
      t(
        `请在 ${duration(hold_s)}内付款，未成团全额退款。`,
        `Pay within ${duration(hold_s)}. If the group does not fill, you are refunded in full.`,
      ),
    t(`每人限购 ${max_per_user} 件。`, `At most ${plural(max_per_user, "item")} for each person.`),
  ];
}

export function Rules({ campaign }: { campaign: Campaign }) {
  const { queue, group, reward, consolation, helper_points, ends_at_ms, rules_text } = campaign;
  const lines = [
    ...(queue ? queueLines(queue) : []),
    ...(group ? groupLines(group) : []),
    reward && t(`奖励：${describeOffer(reward)}。`, `The reward: ${describeOffer(reward)}.`),
    consolation &&
      t(`未排到可得：${describeOffer(consolation)}。`, `If your turn does not come: ${describeOffer(consolation)}.`),
    helper_points &&
      t(`助力的好友可得 ${helper_points} 积分。`, `A friend who boosts earns ${plural(helper_points, "point")}.`),
    ends_at_ms && t(`${dateAndTime(ends_at_ms)} 结束。`, `Ends ${dateAndTime(ends_at_ms)}.`),
  ];
  return (
    <section class="card rules">
      <h2>{t("活动规则", "Rules")}</h2>
      <ul>{lines.map((line) => (line ? <li>{line}</li> : null))}</ul>
      {rules_text && <p>{rules_text}</p>}
    </section>
  );
}

/** Says why a campaign cannot be joined. */
export function Closed({ campaign: { status, starts_at_ms }, isSoldOut }: { campaign: Campaign; isSoldOut: boolean }) {
  if (status === "scheduled") {
    const start = starts_at_ms ? dateAndTime(starts_at_ms) : "";
    return (
      <Notice
        icon="clock"
        title={t("活动即将开始", "Not started yet")}
        text={start && t(`${start} 开始`, `It starts ${start}.`)}
      />
    );
  }
  if (status === "paused") {
    return (
      <Notice
        icon="clock"
        title={t("活动已暂停", "Paused for now")}
        text={t("请稍后再来。", "Please come back shortly.")}
      />
    );
  }
  const title = isSoldOut ? t("名额已抢完", "All gone") : t("活动已结束", "This offer has ended");
  return <Notice icon="info" title={title} text={t("感谢关注，下次再来。", "Thank you. See you next time.")} />;
}
