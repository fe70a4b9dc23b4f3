import type { EventOf, StateOf, Topic, Watcher } from "rallycast-client";

import { client } from "./client";
import { CONNECTION, showError } from "./words";

interface PageInstance {
  setData(data: { notice: string }): void;
}

const stops = new Map<PageInstance, (() => void)[]>();

/** Watches a topic until `unfollow`, and keeps the page's `notice` in step with the connection. */
export function follow<T extends Topic>(page: PageInstance, topic: T, watcher: Watcher<StateOf<T>, EventOf<T>>): void {
  const pageStops = stops.get(page) ?? [client.onStatus((status) => page.setData({ notice: CONNECTION[status] }))];
  stops.set(page, [...pageStops, client.watch(topic, { error: showError, ...watcher })]);
}

export function unfollow(page: PageInstance): void {
  for (const stop of stops.get(page) ?? []) stop();
  stops.delete(page);
}
