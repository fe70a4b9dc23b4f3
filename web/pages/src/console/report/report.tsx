import type { RequestOf, ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import type { Campaign } from "../../shared/wire";
import { ExportButtons } from "../parts/download";
import { byCampaign, byStore, PERIOD, useCampaignTitles } from "../parts/filters";
import { useFilters } from "../parts/form";
import { day, oneOf } from "../parts/inputs";
import { Await, Card, Facts, Screen } from "../parts/layout";
import { type Column, Table } from "../parts/table";
import { isAdmin, owns, session } from "../session";
import type { ScreenProps } from "../shell";
import { storeName } from "../shop";
import { percent, WORDS } from "../words";
import { localDay } from "../zone";
import { Funnel, OverTime } from "./charts";
import { FIGURES, figuresOf, showFigure } from "./figures";

type Query = RequestOf<"report.get"> & { by: keyof typeof BY; campaign?: string; store?: string };
type SalesFigures = ResultOf<"report.sales">["totals"];

const BY = { day: t("日期", "Day"), campaign: WORDS.campaign, store: WORDS.store, hour: t("小时", "Hour") };

const SALES: [string, (sales: SalesFigures) => string][] = [
  [t("本期销售额", "Sales"), ({ sales_fen }) => money(sales_fen)],
  [t("对比期销售额", "Baseline"), ({ baseline_fen }) => money(baseline_fen)],
  [t("增幅", "Uplift"), ({ uplift }) => percent(uplift)],
];

function keyColumn(by: Query["by"]): Column<{ key: string; title?: string | null }> {
  if (by === "store") return [BY[by], ({ key }) => storeName(key)];
  return [
    BY[by],
    ({ key, title }) => (title ? [title, <small>{key}</small>] : key || t("活动之外", "Outside campaigns")),
  ];
}

function Sales({ query }: { query: Query }) {
  const [baseline, filters] = useFilters([
    {
      path: "baseline_from",
      label: t("对比期开始日期", "The baseline starts"),
      hint: t("留空为紧邻的前一期", "Blank for just before."),
      input: day,
      blank: "",
    },
  ]);
  const loaded = useLoad(() => client.call("report.sales", { ...query, ...baseline }), [JSON.stringify(baseline)]);
  return (
    <Card
      title={t("参与者的消费", "What participants spent")}
      note={t(
        "来自收银系统上报的订单，与同一批人在等长对比期内的订单相比",
        "The orders that your till reported, against the same people’s in a baseline as long.",
      )}
      actions={filters}
    >
      <Await loaded={loaded}>
        {({ totals, rows }) => (
          <>
            <Facts facts={SALES.map(([label, show]) => [label, show(totals)])} />
            {rows.length > 0 && (
              <Table
                rows={rows}
                columns={[
                  keyColumn(query.by),
                  ...SALES.map(([label, show]): Column<SalesFigures> => [label, show, "number"]),
                ]}
              />
            )}
          </>
        )}
      </Await>
    </Card>
  );
}

function Results({ query }: { query: Query }) {
  return (
    <Await loaded={useLoad(() => client.call("report.get", query))}>
      {({ totals, rows }) => (
        <>
          <Facts
            facts={figuresOf(totals).map((figure) => [
              FIGURES[figure][0],
              showFigure(figure, totals),
              FIGURES[figure][1],
            ])}
          />
          <div class="pair">
            <Card title={t("转化漏斗", "Funnel")}>
              <Funnel totals={totals} />
            </Card>
            <Card title={t("趋势", "Over time")}>
              <OverTime query={query} />
            </Card>
          </div>
          <Card title={t("明细", "In detail")} actions={<ExportButtons what="report" {...query} />}>
            <Table
              rows={rows}
              columns={[
                keyColumn(query.by),
                ...figuresOf(totals).map((figure): Column<typeof totals> => [
                  FIGURES[figure][0],
                  (row) => showFigure(figure, row),
                  "number",
                ]),
              ]}
            />
          </Card>
          <Sales query={query} />
        </>
      )}
    </Await>
  );
}

/** Without a `campaign`, one may be chosen. */
export function Report({ campaign }: { campaign?: Campaign }) {
  const ownStore = session.account.stores.find((store) => campaign?.stores?.includes(store) ?? true);
  const [filter, filters] = useFilters<Query>(
    [
      ...PERIOD,
      { ...byCampaign(useCampaignTitles()), when: () => !campaign },
      byStore(),
      { path: "by", label: t("明细按", "Rows by"), input: oneOf(BY) },
    ],
    { from: localDay(6), to: localDay(), store: owns(campaign?.stores) ? undefined : ownStore },
  );
  const query = filter && { campaign: campaign?.campaign, ...filter };
  const isWithinReach = isAdmin() || !!query?.store || !!query?.campaign;
  return (
    <>
      {filters}
      {query && isWithinReach && <Results key={JSON.stringify(query)} query={query} />}
      {query && !isWithinReach && <p class="empty">{t("请选择门店或活动", "Choose a store or a campaign.")}</p>}
    </>
  );
}

export function Reports({ title }: ScreenProps) {
  return (
    <Screen title={title}>
      <Report />
    </Screen>
  );
}
