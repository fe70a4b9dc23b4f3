import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { useTopic } from "../shared/data";
import { t } from "../shared/language";
import { CAMPAIGN_STATUS, nameOrGuest, type QueueBoard } from "../shared/wire";
import type { Running } from "./campaigns";
import { announce } from "./sound";

const ROWS = 5;

interface Props {
  running: Running;
  isShown: boolean;
  onCall: () => void;
}

/** Stays subscribed while it is hidden, so that a call brings it to the front. */
export function QueuePanel({ running, isShown, onCall }: Props) {
  const { data } = useTopic(`board:${running.campaign}`);
  const board = data && "waiting" in data ? data : undefined;
  const known = useRef<number[]>();
  useEffect(() => {
    const [before, numbers] = [known.current, board?.winners.map(({ number }) => number)];
    const called = before && numbers?.filter((number) => before.indexOf(number) < 0);
    known.current = numbers;
    if (!called?.length) return;
    announce(called.reverse());
    onCall();
  }, [board]);
  return (
    <div class="queue" hidden={!isShown}>
      {board && <Standing title={running.title} board={board} />}
    </div>
  );
}

function Standing({ title, board }: { title: string; board: QueueBoard }) {
  const [called] = board.winners;
  return (
    <>
      <section class="panel call">
        <div class="row">
          <h1 class="grow clip">{title}</h1>
          <span class="state">
            {board.status === "open" ? t("当前叫号", "Now called") : CAMPAIGN_STATUS[board.status]}
          </span>
        </div>
        <output class="called" key={called?.number} aria-label={t("当前叫号", "Now called")}>
          {called && <b class={called.number > 999_999 ? "long" : ""}>{called.number}</b>}
          {called
            ? nameOrGuest(called.name)
            : board.status === "ended"
              ? t("感谢参与", "Thank you")
              : t("等待叫号", "Nobody has been called yet")}
        </output>
        <div class="row totals">
          <Total label={t("排队人数", "Waiting")} count={board.waiting} />
          <Total label={t("剩余名额", "Places left")} count={board.remaining} />
        </div>
      </section>
      <div class="column">
        <Rows title={t("即将叫到", "Next up")} empty={t("暂无人排队", "Nobody is waiting")}>
          {board.next.slice(0, ROWS).map(ticketRow)}
        </Rows>
        <Rows title={t("最近获奖", "Recent winners")} empty={t("虚位以待", "You could be next")} class="winners">
          {board.winners.slice(0, ROWS).map(ticketRow)}
        </Rows>
        {board.boosts.length > 0 && (
          <Rows title={t("好友助力", "Boosts")} empty="" class="boosts">
            {board.boosts.map(({ number, by, at_ms }) => (
              <li key={`${at_ms} ${number} ${by}`}>
                <span class="clip">{t(`${nameOrGuest(by)} 助力`, `${nameOrGuest(by)} boosted`)}</span>
                <b class="gold">{number}</b>
              </li>
            ))}
          </Rows>
        )}
      </div>
    </>
  );
}

function ticketRow({ number, name }: QueueBoard["next"][number]) {
  return (
    <li key={number}>
      <b>{number}</b>
      <span class="clip">{nameOrGuest(name)}</span>
    </li>
  );
}

function Total({ label, count }: { label: string; count: number }) {
  return (
    <p>
      {label} <b>{count}</b>
    </p>
  );
}

function Rows(props: { title: string; empty: string; class?: string; children: ComponentChildren[] }) {
  return (
    <section class={`panel ${props.class ?? ""}`} aria-label={props.title}>
      <h2>{props.title}</h2>
      {props.children.length > 0 ? <ol>{props.children}</ol> : <p class="muted">{props.empty}</p>}
    </section>
  );
}
