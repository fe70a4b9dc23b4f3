// Which campaigns a board shows, as they come and go.

import { useEffect, useState } from "preact/hooks";
import type { StateOf } from "rallycast-client";

import { client } from "../shared/connection";
import type { Loaded } from "../shared/data";

export type Running = StateOf<"store">["campaigns"][number];

/** The last winner ends a queue, and must still see their number. */
const LINGER_MS = 180_000;
/** Each takes one of the socket's subscriptions. */
const MAX_CAMPAIGNS = 12;

/** Those that run in the store. A queue that ends stays for a while, or until another opens. */
export function useCampaigns(store: string): Loaded<Running[]> {
  const [loaded, setLoaded] = useState<Loaded<Running[]>>({});
  useEffect(() => {
    let queues: Running[] = [];
    let timer: ReturnType<typeof setTimeout> | undefined;
    let running: Running[] = [];
    const show = () => setLoaded({ data: [...queues, ...running.filter(({ kind }) => kind !== "queue")] });
    const dropEnded = () => {
      clearTimeout(timer);
      timer = undefined;
      queues = running.filter(({ kind }) => kind === "queue");
      show();
    };
    const stop = client.watch(`store:${store}`, {
      error: (error) => setLoaded({ error }),
      state: ({ campaigns }) => {
        running = campaigns.slice(-MAX_CAMPAIGNS);
        const isNew = ({ campaign, kind }: Running) =>
          kind === "queue" && !queues.some((shown) => shown.campaign === campaign);
        const latest = ({ campaign }: Running) => running.find((one) => one.campaign === campaign);
        if (running.some(isNew) || queues.every(latest)) {
          dropEnded();
          return;
        }
        queues = queues.map((queue) => latest(queue) ?? queue);
        clearTimeout(timer);
        timer = setTimeout(dropEnded, LINGER_MS);
        show();
      },
    });
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [store]);
  return loaded;
}
