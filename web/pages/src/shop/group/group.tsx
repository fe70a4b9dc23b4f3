import { useEffect, useState } from "preact/hooks";
import type { StateOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useAction, useLoad, useTopic } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { Countdown } from "../../shared/time";
import { type Campaign, nameOrGuest, placesToFill } from "../../shared/wire";
import { ActionButton, Avatar, confirm, Hero, Notice, Pending, Refusal } from "../parts";
import { CampaignVoucher } from "../reward/voucher";
import { Link } from "../route";
import { Rules } from "../rules";
import { ShareButton } from "../share";
import { type GroupRules, heldUntilMs, payFor, SEAT_REFUSALS, TakeSeat } from "./seating";

type Group = StateOf<"group">;
type Seat = Awaited<ReturnType<typeof findMySeat>>;

const MAX_SEATS_SHOWN = 20;

async function findMySeat(group: string) {
  return (await client.call("group.mine", { limit: 200 })).items.find((seat) => seat.group === group) ?? null;
}

export function GroupPage({ id }: { id: string }) {
  const { data, error } = useTopic(`group:${id}`);
  return data ? <Found id={id} group={data} /> : <Pending error={error} />;
}

function Found({ id, group }: { id: string; group: Group }) {
  const campaign = useLoad(() => client.call("campaign.get", { campaign: group.campaign }));
  const rules = campaign.data?.group;
  // The topic does not say which member is the visitor. While others may change their seat, it is read again.
  const [isHeld, setHeld] = useState(false);
  const seats = (isHeld || rules?.checkout === "merchant") && `${group.filled} ${group.held}`;
  const seat = useLoad(() => findMySeat(id), [group.status, seats]);
  useEffect(() => setHeld(seat.data?.seat_status === "held"), [seat.data]);
  if (!campaign.data || !rules || seat.data === undefined) return <Pending error={campaign.error ?? seat.error} />;
  const isPaid = seat.data?.seat_status === "paid";
  return (
    <>
      <Hero
        title={campaign.data.title}
        text={rules.price_fen > 0 && t(`拼团价 ${money(rules.price_fen)}`, `${money(rules.price_fen)} in a group`)}
      />
      <section class="card">
        <Headline
          rules={rules}
          group={group}
          hasPaid={Boolean(seat.data?.amount_fen) && /paid|refunded/.test(seat.data?.seat_status ?? "")}
        />
        <Seats group={group} />
        {group.status === "open" ? (
          <Choices id={id} group={group} campaign={campaign.data} rules={rules} seat={seat.data} />
        ) : (
          <>
            {group.status === "formed" && isPaid && <CampaignVoucher campaign={group.campaign} source="group" />}
            <Link class="button soft" to={{ campaign: group.campaign }}>
              {t("看看其他团", "See other groups")}
            </Link>
          </>
        )}
      </section>
      <Rules campaign={campaign.data} />
    </>
  );
}

function Headline({ group, rules, hasPaid }: { group: Group; rules: GroupRules; hasPaid: boolean }) {
  if (group.status === "formed") return <Notice icon="check" title={t("拼团成功！", "The group is complete!")} />;
  if (group.status === "failed") {
    const refund = hasPaid && t("已付款项将原路退回。", "Your payment goes back the way it came.");
    return <Notice icon="info" title={t("拼团未成功", "This group did not fill")} text={refund} />;
  }
  return (
    <div class="center">
      <b class="figure">{placesToFill(group.size - group.filled, rules)}</b>
      {t("剩余时间 ", "Time left ")}
      <Countdown untilMs={group.expires_at_ms} />
    </div>
  );
}

function Seats({ group }: { group: Group }) {
  const members = group.members.slice(0, MAX_SEATS_SHOWN);
  const free = group.status === "formed" ? 0 : Math.max(0, group.size - group.filled - group.held);
  const freeShown = Math.min(free, MAX_SEATS_SHOWN - members.length);
  const hidden = group.members.length - members.length + free - freeShown;
  return (
    <ul class="seats" aria-label={t("团员", "Seats")}>
      {members.map(({ name, status, leader, units }) => (
        <li class={status}>
          <Avatar name={name} />
          <div class="clip">
            {nameOrGuest(name)}
            {units > 1 && ` ×${units}`}
          </div>
          {status === "held" ? (
            <span class="tag">{t("待付款", "Paying")}</span>
          ) : (
            leader && <span class="tag">{t("团长", "Leader")}</span>
          )}
        </li>
      ))}
      {Array.from({ length: freeShown }, () => (
        <li class="free">
          <span class="avatar">?</span>
        </li>
      ))}
      {hidden > 0 && (
        <li class="free">
          <span class="avatar">…</span>+{hidden}
        </li>
      )}
    </ul>
  );
}

interface ChoicesProps {
  id: string;
  group: Group;
  campaign: Campaign;
  rules: GroupRules;
  seat: Seat;
}

function Choices({ id, group, campaign, rules, seat }: ChoicesProps) {
  const action = useAction();
  const join = (choices = {}) => client.call("group.join", { group: id, ...choices }).then(payFor);
  const free = group.size - group.filled - group.held;
  if (seat?.seat_status !== "held" && seat?.seat_status !== "paid") {
    if (free <= 0) {
      return (
        <p class="refusal">
          {t(
            "剩余位置正在等待付款，超时后会重新开放。",
            "The last seats await payment. They reopen if it does not come.",
          )}
        </p>
      );
    }
    const maxUnits = Math.min(rules.max_per_user, rules.counts === "units" ? free : Infinity);
    return (
      <>
        {seat?.seat_status === "lapsed" && (
          <p class="refusal">{t("付款超时，位置已释放。", "Your seat was not paid for in time.")}</p>
        )}
        <TakeSeat
          campaign={campaign}
          label={t("立即参团", "Join this group")}
          priceFen={rules.price_fen}
          maxUnits={maxUnits}
          take={join}
        />
      </>
    );
  }
  const leave = async () => {
    const consequence = t(
      "位置将让给别人，已付款项会退回。",
      "Your seat goes to someone else, and any payment is refunded.",
    );
    if (await confirm(t("退出拼团？", "Leave the group?"), consequence, t("确认退出", "Yes, leave"))) {
      await client.call("group.leave", { group: id });
    }
  };
  const untilMs = heldUntilMs.get(id);
  return (
    <>
      {seat.seat_status === "paid" ? (
        <ShareButton query={{ group: id }}>{t("邀请好友参团", "Invite friends")}</ShareButton>
      ) : (
        <>
          <p class="refusal center">
            {rules.checkout === "merchant"
              ? t("位置已保留，请到收银台付款 ", "Your seat is held. Pay at the checkout ")
              : t("位置已保留，请尽快付款 ", "Your seat is held. Pay soon ")}
            {untilMs ? <Countdown untilMs={untilMs} /> : null}
          </p>
          {rules.checkout === "cashier" && (
            <ActionButton action={action} act={() => join({ units: seat.units, store: seat.store })}>
              {t("去支付", "Pay")} {money(seat.amount_fen)}
            </ActionButton>
          )}
        </>
      )}
      <Refusal error={action.error} wording={SEAT_REFUSALS} />
      <ActionButton action={action} act={leave} look="quiet">
        {t("退出拼团", "Leave the group")}
      </ActionButton>
    </>
  );
}
