import type { RequestOf, ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { go, Link } from "../../shared/route";
import { ask } from "../parts/dialog";
import { Form, type Section } from "../parts/form";
import { day, someStores, text, timeOfDay, whole } from "../parts/inputs";
import { Await, Button, Card, Screen, Tag } from "../parts/layout";
import { Paged } from "../parts/table";
import type { ScreenProps } from "../shell";
import { describeStores, server, storeNames } from "../shop";
import { WORDS } from "../words";
import { idField, NO_LIMIT, queueSections, SMALL_PRINT, TITLE } from "./fields";
import { newId, Presets, withBoostKind } from "./presets";

const NEW = t("新建每日活动", "New series");

function sections(isEdit: boolean): Section[] {
  const basics: Section = {
    title: t("基本信息", "Basics"),
    fields: [
      TITLE,
      idField("series", 32, isEdit),
      { path: "stores", label: WORDS.stores, input: someStores() },
      { path: "opens_at", label: t("每天开始", "Opens each day"), input: timeOfDay },
      {
        path: "closes_at",
        label: t("每天结束", "Closes"),
        hint: t("不晚于开始则为次日", "At or before the opening, it means the next day."),
        input: timeOfDay,
      },
      {
        path: "time_zone",
        label: t("时区", "Time zone"),
        input: text(64),
        refused: t("应为 Asia/Shanghai 这样的名称", "Give a name like Asia/Shanghai."),
      },
      { path: "first_day", label: t("第一天", "First day"), input: day, blank: "" },
      {
        path: "last_day",
        label: t("最后一天", "Last day"),
        input: day,
        blank: "",
        refused: t("不能早于第一天", "This is before the first day."),
      },
      {
        path: "max_wins_per_user",
        label: t("每人最多中奖次数", "Most wins a person"),
        input: whole(1, 1e6),
        blank: NO_LIMIT,
      },
      ...SMALL_PRINT,
    ],
  };
  return [basics, ...queueSections()];
}

const backToList = () => go({ view: "series" });

function Create({ draft }: { draft: Partial<RequestOf<"series.create">> }) {
  const usual = { stores: Object.keys(storeNames), opens_at: "10:00", closes_at: "21:00", time_zone: server.time_zone };
  return (
    <Form<RequestOf<"series.create">>
      sections={sections(false)}
      initial={withBoostKind({ ...usual, ...draft, series: newId() })}
      button={t("创建每日活动", "Create the series")}
      submit={(spec) => client.call("series.create", spec).then(backToList)}
    />
  );
}

function Existing({ series, isCopy }: { series: string; isCopy: boolean }) {
  const loaded = useLoad(() => client.call("series.get", { series }));
  const edit = (spec: ResultOf<"series.get">) => (
    <Form
      sections={sections(true)}
      initial={withBoostKind(spec)}
      button={WORDS.save}
      submit={(_, { changes }) => client.call("series.edit", { series, changes }).then(backToList)}
    />
  );
  const note = !isCopy && t("修改只影响尚未生成的场次", "An edit applies to the days that are not yet made.");
  return (
    <Screen title={isCopy ? NEW : t("编辑每日活动", "Edit the series")} note={note}>
      <Await loaded={loaded}>{(spec) => (isCopy ? <Create draft={spec} /> : edit(spec))}</Await>
    </Screen>
  );
}

function SeriesButtons({ series, status }: ResultOf<"series.get">) {
  const end = () =>
    ask({
      title: t("结束每日活动", "End the series"),
      text: t("不再生成新的场次；已生成的继续进行。", "No more days are made. Those already made go on."),
      op: "series.end",
      given: { series },
      weight: "destructive",
    });
  return (
    <>
      <Link class="button" to={{ view: "series", copy: series }}>
        {t("复制", "Copy")}
      </Link>
      {status === "running" && (
        <>
          <Link class="button" to={{ view: "series", id: series }}>
            {WORDS.edit}
          </Link>
          <Button look="danger" act={end}>
            {t("结束", "End")}
          </Button>
        </>
      )}
    </>
  );
}

export function Series({ title, query: { id, copy, tab } }: ScreenProps) {
  const existing = id ?? copy;
  if (existing) return <Existing series={existing} isCopy={!id} />;
  if (tab === "new") {
    return (
      <Screen title={NEW}>
        <Presets onlyQueues>
          {({ title, queue, reward, consolation }) => (
            <Create draft={{ title, queue: queue ?? undefined, reward, consolation }} />
          )}
        </Presets>
      </Screen>
    );
  }
  const create = (
    <Link class="button primary" to={{ view: "series", tab: "new" }}>
      {NEW}
    </Link>
  );
  return (
    <Screen
      title={title}
      note={t(
        "每家门店每天自动开一场。门店海报始终指向当天的场次。",
        "One queue for each store each day. A store’s poster always leads to today’s.",
      )}
      actions={create}
    >
      <Card>
        <Paged
          load={(after?: string) => client.call("series.list", { after })}
          columns={[
            [WORDS.title, ({ series, title }) => <Link to={{ view: "campaigns", series }}>{title}</Link>, "prose"],
            [WORDS.status, ({ status }) => <Tag status={status} />],
            [WORDS.stores, ({ stores }) => describeStores(stores), "prose"],
            [t("每天", "Hours"), ({ opens_at, closes_at }) => [opens_at, closes_at].map(timeOfDay.show).join(" – ")],
            [
              t("日期", "Days"),
              ({ first_day, last_day }) =>
                (first_day ?? last_day) ? `${first_day ?? ""} – ${last_day ?? ""}` : NO_LIMIT,
            ],
            ["", (series) => <SeriesButtons {...series} />, "buttons"],
          ]}
        />
      </Card>
    </Screen>
  );
}
