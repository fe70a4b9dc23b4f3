import type { Client, EventOf, StateOf, Status, Topic } from "../../src/index.js";

/** Watches a topic, and keeps all that the watcher is told. */
export function record<T extends Topic>(client: Client, topic: T, after?: number) {
  const states: StateOf<T>[] = [];
  const events: EventOf<T>[] = [];
  const seqs: number[] = [];
  const errors: string[] = [];
  const stop = client.watch(topic, {
    after,
    state: (state) => states.push(state),
    event(event, seq) {
      events.push(event);
      seqs.push(seq);
    },
    error: (error) => errors.push(error.code),
  });
  return { states, events, seqs, errors, stop };
}

export function recordStatus(client: Client): Status[] {
  const statuses: Status[] = [];
  client.onStatus((status) => statuses.push(status));
  return statuses;
}

/** How many wait, by the latest state of a queue's board. */
export function waiting({ states }: { states: StateOf<"board">[] }): number | undefined {
  const board = states.at(-1);
  return board && "waiting" in board ? board.waiting : undefined;
}
