import { useEffect, useState } from "preact/hooks";
import type { EventOf, StateOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useAction, useLoad } from "../../shared/data";
import { Icon } from "../../shared/icon";
import { plural, t } from "../../shared/language";
import { roughDuration } from "../../shared/time";
import { type Campaign, nameOrGuest, type QueueBoard, ticketName } from "../../shared/wire";
import { ActionButton, confirm, Facts, Refusal } from "../parts";
import { ShareButton } from "../share";

const ROLL_MS = 600;

interface Props {
  campaign: Campaign;
  board: QueueBoard;
  ticket: StateOf<"ticket">;
  /** The latest since the page was opened. */
  boost?: EventOf<"ticket">;
}

/** Rolls to each new value, so that a jump is seen. */
function useRolling(target: number): number {
  const [shown, setShown] = useState(target);
  useEffect(() => {
    const startMs = performance.now();
    let frame = requestAnimationFrame(function step() {
      const left = Math.max(0, 1 - (performance.now() - startMs) / ROLL_MS);
      setShown(Math.round(target + (shown - target) * left ** 3));
      if (left > 0) frame = requestAnimationFrame(step);
    });
    return () => cancelAnimationFrame(frame);
  }, [target]);
  return shown;
}

function advice({ campaign, board, ticket }: Props): string {
  const boostsNeeded = (campaign.queue?.release.min_boosts ?? 0) - ticket.boosts;
  if (campaign.status === "paused") return t("活动已暂停，你的位置会保留", "Paused for now. Your place is kept.");
  if (boostsNeeded > 0)
    return t(`还需 ${boostsNeeded} 位好友助力`, `You need ${plural(boostsNeeded, "more boost")} to win.`);
  if ((ticket.rank ?? 0) > board.remaining)
    return t("你暂时排在剩余名额之外", "For now, you are beyond the places left.");
  return t(`共 ${board.waiting} 人排队，排名实时更新`, `${board.waiting} waiting. Your rank updates by itself.`);
}

function boostNews({ by, from_rank, to_rank }: EventOf<"ticket">): string {
  const [friend, places] = [nameOrGuest(by), from_rank - to_rank];
  return places > 0
    ? t(`${friend} 助你前进 ${places} 位`, `${friend} moved you up ${plural(places, "place")}`)
    : t(`${friend} 为你助力`, `${friend} boosted you`);
}

export function Waiting(props: Props) {
  const { campaign, board, ticket, boost } = props;
  const named = { campaign: campaign.campaign };
  const action = useAction();
  const rank = useRolling(ticket.rank ?? 0);
  const invite = useLoad(() => client.call("queue.status", named)).data?.invite;
  const maxBoosts = campaign.queue?.boost?.max_per_ticket ?? 0;
  const leave = async () => {
    const consequence = t(
      "你的号码将作废，重新排队会排到队尾。",
      "You lose your number. Joining again puts you at the back.",
    );
    if (await confirm(t("退出排队？", "Leave the queue?"), consequence, t("确认退出", "Yes, leave"))) {
      await client.call("queue.leave", named);
    }
  };
  const estimate = ticket.eta_s === null ? "–" : ticket.eta_s === 0 ? t("马上", "Now") : roughDuration(ticket.eta_s);
  return (
    <>
      <div class="center" key={ticket.boosts}>
        <small id="rank">{t("当前排名", "Your rank")}</small>
        <output class={`figure rank ${boost ? "boosted" : ""}`} aria-labelledby="rank" aria-live="off">
          {rank}
        </output>
        {boost && (
          <p class="boost-news fresh" role="status">
            <Icon name="up" />
            {boostNews(boost)}
          </p>
        )}
        <p class="boost-news">{advice(props)}</p>
      </div>
      <Facts
        facts={[
          [t("我的号码", "Your number"), ticketName(ticket.number)],
          [t("预计等待", "Expected wait"), estimate],
          [t("剩余名额", "Places left"), board.remaining],
        ]}
      />
      {invite && ticket.boosts < maxBoosts && (
        <ShareButton query={{ invite }} campaign={campaign.campaign}>
          {t("邀请好友助力", "Ask friends for a boost")} · {ticket.boosts}/{maxBoosts}
        </ShareButton>
      )}
      <Refusal error={action.error} />
      <ActionButton action={action} act={leave} look="quiet">
        {t("退出排队", "Leave the queue")}
      </ActionButton>
    </>
  );
}
