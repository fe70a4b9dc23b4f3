import { useEffect, useState } from "preact/hooks";
import type { StateOf } from "rallycast-client";

import { client, isCurrent } from "../../shared/connection";
import { useLatest } from "../../shared/data";
import { t } from "../../shared/language";
import { Link } from "../../shared/route";
import { nowMs } from "../../shared/time";
import type { Campaign } from "../../shared/wire";
import { alertColumns } from "../alerts";
import { Chart } from "../parts/chart";
import { Card, Facts } from "../parts/layout";
import { Table } from "../parts/table";
import { localSecond } from "../zone";
import { Groups } from "./groups";
import { Calling, Queue } from "./queue";

/** The wire's schema leaves `board` open. */
export type MonitorState = StateOf<"monitor"> & { board: StateOf<"board"> };

const SAMPLE_MS = 5000;
const MAX_SAMPLES = 360;
const ONLINE = t("在线", "Online");

interface Levels {
  online: number;
  /** Waiting tickets, or open groups. */
  pending: number;
}

/** The server keeps no history of these, so it starts when the page opens. */
function useSamples(levels: Levels) {
  const latest = useLatest(levels);
  const [samples, setSamples] = useState([{ ...levels, atMs: nowMs() }]);
  useEffect(() => {
    const timer = setInterval(() => {
      if (isCurrent(client.status))
        setSamples((old) => [...old, { ...latest.current, atMs: nowMs() }].slice(-MAX_SAMPLES));
    }, SAMPLE_MS);
    return () => clearInterval(timer);
  }, []);
  return [...samples, { ...levels, atMs: nowMs() }];
}

export function Monitor({ campaign, state }: { campaign: Campaign; state: MonitorState }) {
  const { board, online, minutes, alerts, pending_alerts } = state;
  const isQueue = "waiting" in board;
  const [pendingName, pending] = isQueue
    ? [t("排队中", "Waiting"), board.waiting]
    : [t("进行中的团", "Open groups"), board.open_groups];
  const samples = useSamples({ online, pending });
  const lines: [string, (minute: (typeof minutes)[number]) => number][] = [
    [t("参与", "Joins"), ({ joins }) => joins],
    [t("助力", "Boosts"), ({ boosts }) => boosts],
    [t("中奖", "Wins"), ({ wins }) => wins],
  ];
  const allAlerts = <Link to={{ view: "alerts", campaign: campaign.campaign }}>{t("全部预警", "All alerts")}</Link>;
  return (
    <>
      <Facts
        facts={[
          [pendingName, pending],
          [ONLINE, online],
          [isQueue ? t("剩余名额", "Places left") : t("剩余库存", "Stock left"), board.remaining],
          isQueue && [t("待审核预警", "Alerts to review"), pending_alerts],
        ]}
      />
      {isQueue && <Calling campaign={campaign.campaign} board={board} />}
      {alerts.length > 0 && (
        <Card title={t("待审核", "To review")} actions={allAlerts}>
          <Table rows={alerts} idOf={({ alert }) => alert} columns={alertColumns()} />
        </Card>
      )}
      <div class="pair">
        <Card title={t("每分钟", "Each minute")}>
          <Chart
            points={minutes}
            labelOf={({ at_ms }) => localSecond(at_ms).slice(11, 16)}
            lines={isQueue ? lines : lines.slice(0, 1)}
          />
        </Card>
        <Card title={t("打开本页以来", "Since this page opened")}>
          <Chart
            points={samples}
            labelOf={({ atMs }) => localSecond(atMs).slice(11)}
            lines={[
              [pendingName, ({ pending }) => pending],
              [ONLINE, ({ online }) => online],
            ]}
          />
        </Card>
      </div>
      {isQueue ? <Queue campaign={campaign.campaign} board={board} /> : <Groups campaign={campaign.campaign} />}
    </>
  );
}
