import { useState } from "preact/hooks";
import type { EventOf, StateOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useAction, useList, useTopic } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { dateAndTime } from "../../shared/time";
import { type Campaign, describeOffer, nameOrGuest, type QueueBoard, ticketName } from "../../shared/wire";
import { ActionButton, Avatar, Facts, Hero, Item, List, Notice, Pending, Refusal } from "../parts";
import { CampaignVoucher } from "../reward/voucher";
import { Closed, Rules } from "../rules";
import { Waiting } from "./waiting";

type Ticket = StateOf<"ticket">;

const ENDINGS: Partial<Record<Ticket["status"], string>> = {
  missed: t("很遗憾，这次没有排到你", "Your turn did not come this time"),
  left: t("你已退出排队", "You have left the queue"),
  evicted: t("离开太久，你的号码已失效", "You were away too long, and lost your place"),
  disqualified: t("你的号码已被取消，请联系店员", "Your ticket was cancelled. Please ask our staff"),
};

const REFUSALS = {
  sold_out: t("名额已抢完", "All the places have gone."),
  not_eligible: t("你不符合本次活动的参与条件", "The rules of this offer do not let you join."),
};

export function Queue({ campaign, board }: { campaign: Campaign; board: QueueBoard }) {
  const [boost, setBoost] = useState<EventOf<"ticket">>();
  const { data: ticket, error } = useTopic(`ticket:${campaign.campaign}`, setBoost);
  if (!ticket) return <Pending error={error} />;
  return (
    <>
      <Hero title={campaign.title} text={campaign.reward && describeOffer(campaign.reward)} />
      <section class="card">
        {ticket.status === "waiting" ? (
          <Waiting
            key={ticket.number}
            campaign={campaign}
            board={board}
            ticket={ticket}
            boost={ticket.boosts ? boost : undefined}
          />
        ) : ticket.status === "won" ? (
          <Won campaign={campaign} ticket={ticket} />
        ) : (
          <Outside campaign={campaign} board={board} ticket={ticket} />
        )}
      </section>
      {ticket.boosts > 0 && <Helpers campaign={campaign.campaign} boosts={ticket.boosts} />}
      <Rules campaign={campaign} />
    </>
  );
}

function Won({ campaign, ticket }: { campaign: Campaign; ticket: Ticket }) {
  return (
    <>
      <Notice icon="gift" title={`${t("恭喜，排到你了！", "You won!")} ${ticketName(ticket.number)}`} />
      {campaign.reward ? (
        <CampaignVoucher campaign={campaign.campaign} source="win" />
      ) : (
        <p class="muted center">{t("请向店员出示本页。", "Show this page to our staff.")}</p>
      )}
    </>
  );
}

function Outside({ campaign, board, ticket }: { campaign: Campaign; board: QueueBoard; ticket: Ticket }) {
  const action = useAction();
  const ending = ENDINGS[ticket.status];
  const minSpendFen = campaign.queue?.min_spend_fen;
  if (campaign.status !== "open" || ticket.status === "disqualified") {
    const isFinal = ticket.status === "missed" || ticket.status === "disqualified";
    return (
      <>
        {isFinal && ending ? (
          <Notice icon="info" title={ending} />
        ) : (
          <Closed campaign={campaign} isSoldOut={board.remaining === 0} />
        )}
        {ticket.status === "missed" && <CampaignVoucher campaign={campaign.campaign} source="consolation" />}
      </>
    );
  }
  return (
    <>
      {ending && <Notice icon="info" title={ending} />}
      <div class="center">
        <small>{t("剩余名额", "Places left")}</small>
        <b class="figure">{board.remaining}</b>
      </div>
      <Facts
        facts={[
          [t("正在排队", "Waiting"), board.waiting],
          [t("最新叫号", "Last called"), board.winners[0] ? ticketName(board.winners[0].number) : "–"],
        ]}
      />
      <Refusal error={action.error} wording={REFUSALS} />
      {minSpendFen ? (
        <p class="refusal">
          {t(
            `在店消费满 ${money(minSpendFen, true)}，结账时即可取号。`,
            `Spend ${money(minSpendFen, true)} or more, and you get a number at the till.`,
          )}
        </p>
      ) : (
        <ActionButton action={action} act={() => client.call("queue.join", { campaign: campaign.campaign })}>
          {ending ? t("重新排队", "Join again") : t("立即排队", "Join the queue")}
        </ActionButton>
      )}
    </>
  );
}

function Helpers({ campaign, boosts }: { campaign: string; boosts: number }) {
  const helpers = useList((after?: number) => client.call("queue.helpers", { campaign, after }), [boosts]);
  return (
    <section class="card arriving">
      <h2>{t("助力好友", "Friends who boosted you")}</h2>
      <List list={helpers} empty="">
        {({ name, at_ms }) => (
          <Item lead={<Avatar name={name} />} title={nameOrGuest(name)} end={<small>{dateAndTime(at_ms)}</small>} />
        )}
      </List>
    </section>
  );
}
