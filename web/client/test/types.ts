// Only compiled: what the types must accept, and what they must refuse.

import type { Client } from "../src/index.js";

export async function calls(client: Client): Promise<unknown> {
  await client.call("ping");
  await client.call("wallet.withdraw", { amount_fen: 100 });
  await client.call("queue.join", { campaign: "spring", as: "amy" }, { timeoutMs: 5000 });
  // @ts-expect-error: no such operation
  await client.call("queue.jump", {});
  // @ts-expect-error: its fields are required
  await client.call("queue.join");
  // @ts-expect-error: a mistyped field
  await client.call("queue.join", { campaign: "spring", campain: "spring" });
  // @ts-expect-error: not one of the splits
  await client.call("packet.create", { total_fen: 100, count: 2, split: "unfair" });

  const ticket = await client.call("queue.status", { campaign: "spring" });
  // @ts-expect-error: the rank may be null
  const rank: number = ticket.rank;
  return [rank, ticket.boosts satisfies number];
}

export function topics(client: Client): void {
  client.watch("ticket:spring", { state: (ticket) => ticket.boosts, event: (boost) => boost.to_rank });
  client.watch("board:spring", { state: (board) => ("waiting" in board ? board.waiting : board.open_groups) });
  client.watch("me", { event: (event) => event.type === "won" && event.number });
  // @ts-expect-error: no such topic
  client.watch("tickets:spring", {});
  // @ts-expect-error: a board's field, not a ticket's
  client.watch("ticket:spring", { state: (ticket: { waiting: number }) => ticket.waiting });
}
