import type { ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { codeOf, useTicks } from "../../shared/data";
import { t } from "../../shared/language";
import { nameOrGuest, type QueueBoard, ticketName } from "../../shared/wire";
import { Helpers } from "../alerts";
import { ask, show } from "../parts/dialog";
import { ExportButtons } from "../parts/download";
import { useFilters } from "../parts/form";
import { text, whole } from "../parts/inputs";
import { Button, Card, Tag } from "../parts/layout";
import { Paged } from "../parts/table";
import { WORDS } from "../words";
import { localSecond } from "../zone";

type Ticket = ResultOf<"queue.find">;

const REFRESH_MS = 2000;
const MAX_TICKETS = 100_000_000;

/** Digits may be a ticket's number or a user's id, so both are tried. */
async function search(campaign: string, typed: string) {
  const number = /^\d{1,9}$/.test(typed) ? Number(typed) : 0;
  const find = (by: { number: number } | { user: string }) =>
    client.call("queue.find", { campaign, ...by }).catch((error: unknown) => {
      if (codeOf(error) !== "not_found") throw error;
      return undefined;
    });
  const [byNumber, byUser] = await Promise.all([number ? find({ number }) : undefined, find({ user: typed })]);
  const items = byNumber?.number === byUser?.number ? [byNumber] : [byNumber, byUser];
  return { items: items.filter((ticket) => ticket !== undefined), next: null };
}

function TicketButtons({ campaign, ticket }: { campaign: string; ticket: Ticket }) {
  const given = { campaign, number: ticket.number ?? 0 };
  const who = `${ticketName(ticket.number)} · ${nameOrGuest(ticket.name)}`;
  const move = () =>
    ask({
      title: t("调整名次", "Move the ticket"),
      text: who,
      op: "queue.move",
      given,
      fields: [{ path: "to_rank", label: t("移到第几位", "To place"), input: whole(1, MAX_TICKETS) }],
      weight: "explained",
    });
  const disqualify = () =>
    ask({
      title: t("取消资格", "Disqualify"),
      text: t(
        `${who} 将离开队列，且不能再参加本活动。`,
        `${who} leaves the queue, and cannot join this campaign again.`,
      ),
      op: "queue.disqualify",
      given,
      weight: "destructive",
    });
  return (
    <>
      {ticket.boosts > 0 && <Button act={() => show(who, <Helpers {...given} />)}>{t("助力者", "Helpers")}</Button>}
      {ticket.status === "waiting" && <Button act={move}>{t("调整", "Move")}</Button>}
      {["waiting", "left", "evicted"].includes(ticket.status) && (
        <Button look="danger" act={disqualify}>
          {t("取消资格", "Disqualify")}
        </Button>
      )}
    </>
  );
}

export function Calling({ campaign, board }: { campaign: string; board: QueueBoard }) {
  const explain = async (releasing: Promise<{ released: number } | undefined>) => {
    if ((await releasing)?.released !== 0) return;
    const advice = t(
      "队列为空，或还没有人满足等待时间和助力次数。",
      "The queue is empty, or nobody has yet waited or been boosted enough.",
    );
    await show(t("没有可叫的号", "Nobody can win yet"), <p>{advice}</p>);
  };
  const callSeveral = () =>
    ask({
      title: t("批量叫号", "Call several"),
      op: "queue.release",
      given: (key) => ({ campaign, key }),
      fields: [{ path: "count", label: t("人数", "How many"), input: whole(1, MAX_TICKETS) }],
    });
  const winners = board.winners.map(({ number, name }) => `${ticketName(number)} ${nameOrGuest(name)}`);
  return (
    <div class="actions">
      {board.status === "open" && (
        <>
          <Button look="primary" act={(key) => explain(client.call("queue.release", { campaign, count: 1, key }))}>
            {t("叫下一位", "Call next")}
          </Button>
          <Button act={() => explain(callSeveral())}>{t("批量叫号", "Call several")}</Button>
        </>
      )}
      {winners.length > 0 && (
        <span class="muted">{t("最近中奖：", "Latest winners: ") + winners.slice(0, 3).join(t("、", ", "))}</span>
      )}
    </div>
  );
}

export function Queue({ campaign, board }: { campaign: string; board: QueueBoard }) {
  const [filter, filters] = useFilters<{ typed?: string }>([
    { path: "typed", label: t("查找", "Search"), input: text(128), blank: t("号码或用户 ID", "No. or user id") },
  ]);
  const typed = filter?.typed;
  const clear = () =>
    ask({
      title: t("清空队列", "Clear the queue"),
      text: t(
        `所有排队者（现有 ${board.waiting} 人）都将记为未中奖。活动继续。`,
        `Everyone who waits, now ${board.waiting}, misses. The campaign goes on.`,
      ),
      op: "queue.clear",
      given: (key) => ({ campaign, key }),
      weight: "destructive",
    });
  return (
    <Card
      title={t("队列", "The queue")}
      actions={
        <>
          {board.status !== "ended" && (
            <Button look="danger" act={clear}>
              {t("清空", "Clear")}
            </Button>
          )}
          <ExportButtons what="tickets" campaign={campaign} />
        </>
      }
    >
      {filters}
      <Paged<Ticket, number>
        load={(after) => (typed ? search(campaign, typed) : client.call("queue.list", { campaign, after, limit: 20 }))}
        filter={typed}
        ticks={useTicks(REFRESH_MS)}
        idOf={({ number }) => number}
        empty={
          typed
            ? t("没有这个号码或用户", "No ticket has that number or user.")
            : t("暂时没有人排队", "Nobody is waiting.")
        }
        columns={[
          [t("名次", "Place"), ({ rank }) => rank],
          [t("号码", "Ticket"), ({ number }) => ticketName(number)],
          [WORDS.nickname, ({ name }) => nameOrGuest(name), "prose"],
          [WORDS.user, ({ user }) => user, "id"],
          [WORDS.status, ({ status }) => <Tag status={status} />],
          [t("助力", "Boosts"), ({ boosts }) => boosts, "number"],
          [t("取号时间", "Joined"), ({ joined_at_ms }) => localSecond(joined_at_ms)],
          ["", (ticket) => <TicketButtons campaign={campaign} ticket={ticket} />, "buttons"],
        ]}
      />
    </Card>
  );
}
