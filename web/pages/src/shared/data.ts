// Hooks that keep a page's data current.

import { useEffect, useRef, useState } from "preact/hooks";
import { type EventOf, newKey, RallycastError, type StateOf, type Topic } from "rallycast-client";

import { client, isCurrent } from "./connection";

/** Neither is set while it loads. */
export interface Loaded<Data> {
  data?: Data;
  error?: unknown;
}

export function codeOf(error: unknown): string {
  return error instanceof RallycastError ? error.code : String(error);
}

export function useLatest<Value>(value: Value): { current: Value } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

/** A component that may change its topic needs a `key`, or it shows the old state for a moment. */
export function useTopic<T extends Topic>(topic: T, onEvent?: (event: EventOf<T>) => void): Loaded<StateOf<T>> {
  const [loaded, setLoaded] = useState<Loaded<unknown>>({});
  const listener = useLatest(onEvent);
  useEffect(
    () =>
      client.watch(topic, {
        state: (data) => setLoaded({ data }),
        error: (error) => setLoaded({ error }),
        event: (event) => listener.current?.(event),
      }),
    [topic],
  );
  return loaded as Loaded<StateOf<T>>;
}

const reloads = new Set<() => void>();

/** Repeats every `useLoad` on the page. */
export function reloadAll(): void {
  reloads.forEach((reload) => reload());
}

/** Loads now, when `inputs` change, and after an outage. A reload that fails keeps the last data. */
export function useLoad<Data>(load: () => Promise<Data>, inputs: unknown[] = []): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data>>({});
  useEffect(() => {
    let lastRequest = 0;
    const reload = () => {
      const request = ++lastRequest;
      load().then(
        (data) => request === lastRequest && setLoaded({ data }),
        (error: unknown) => request === lastRequest && setLoaded(({ data }) => ({ data, error })),
      );
    };
    let wasLost = false;
    const stopListening = client.onStatus((status) => {
      if (wasLost && isCurrent(status)) reload();
      wasLost = status === "reconnecting";
    });
    reloads.add(reload);
    reload();
    return () => {
      lastRequest++;
      reloads.delete(reload);
      stopListening();
    };
  }, inputs);
  return loaded;
}

export interface Page<Item, Cursor> {
  items: Item[];
  next: Cursor | null;
}

/** A list that grows a page at a time. `showMore` is undefined at its end. */
export function useList<Item, Cursor>(
  loadPage: (after?: Cursor) => Promise<Page<Item, Cursor>>,
  inputs: unknown[] = [],
): Loaded<Item[]> & { showMore?: () => void } {
  const [pageCount, setPageCount] = useState(1);
  const { data, error } = useLoad(async () => {
    let all = await loadPage();
    for (let count = 1; count < pageCount && all.next !== null; count++) {
      const { items, next } = await loadPage(all.next);
      all = { items: all.items.concat(items), next };
    }
    return all;
  }, [pageCount, ...inputs]);
  const hasMore = data !== undefined && data.next !== null;
  return { data: data?.items, error, showMore: hasMore ? () => setPageCount(pageCount + 1) : undefined };
}

export interface Action {
  isBusy: boolean;
  error?: unknown;
  /** `key` stays the same for as long as the outcome is unknown, so that a second tap cannot act twice. */
  run: (act: (key: string) => Promise<unknown>) => void;
}

/** What a button does, one at a time. The page's data is reloaded after it. */
export function useAction(): Action {
  const [outcome, setOutcome] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const attempt = useRef({ key: newKey(), isRunning: false });
  const finish = (error?: unknown) => {
    const isUnknown = error instanceof RallycastError && error.mayHaveRun;
    attempt.current = { key: isUnknown ? attempt.current.key : newKey(), isRunning: false };
    setOutcome({ isBusy: false, error });
    reloadAll();
  };
  const run: Action["run"] = (act) => {
    if (attempt.current.isRunning) return;
    attempt.current.isRunning = true;
    setOutcome({ isBusy: true });
    act(attempt.current.key).then(() => finish(), finish);
  };
  return { ...outcome, run };
}

/** Counts up every `periodMs`; as an input of `useLoad`, it polls. */
export function useTicks(periodMs: number | undefined): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const tick = () => document.hidden || setTicks((count) => count + 1);
    const timer = periodMs === undefined ? undefined : setInterval(tick, periodMs);
    return () => clearInterval(timer);
  }, [periodMs]);
  return ticks;
}

/** Loads each key's value once, unless that fails. */
export function cached<Key, Value>(load: (key: Key) => Promise<Value>): (key: Key) => Promise<Value> {
  const loads = new Map<string, Promise<Value>>();
  return (key) => {
    const name = JSON.stringify(key);
    const value = loads.get(name) ?? load(key);
    loads.set(name, value);
    value.catch(() => loads.delete(name));
    return value;
  };
}
