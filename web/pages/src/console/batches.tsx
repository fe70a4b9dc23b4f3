import { useRef, useState } from "preact/hooks";
import type { RequestOf, ResultOf } from "rallycast-client";

import { client } from "../shared/connection";
import { useTicks } from "../shared/data";
import { plural, t } from "../shared/language";
import { go, Link } from "../shared/route";
import { describeOffer } from "../shared/wire";
import { offerFields, TITLE } from "./campaign/fields";
import { REASON } from "./parts/dialog";
import type { Field } from "./parts/fields";
import { Form } from "./parts/form";
import { file, oneOf, pasted, text } from "./parts/inputs";
import { Card, Facts, Screen, Tag } from "./parts/layout";
import { Paged, Table } from "./parts/table";
import type { ScreenProps } from "./shell";
import { WORDS } from "./words";
import { localMinute } from "./zone";

type Recipients = RequestOf<"batch.preview">;
type Preview = ResultOf<"batch.preview">;

const REFRESH_MS = 3000;
/** Time to upload the largest file on a shop's line. */
const UPLOAD = { timeoutMs: 120_000 };
const NEW = t("新建发放", "New batch");

const SOURCE: Field[] = [
  {
    path: "$source",
    label: t("名单来源", "Source"),
    input: oneOf({ text: t("粘贴", "Pasted text"), file: t("CSV 或 Excel 文件", "A CSV or xlsx file") }),
  },
  {
    path: "column",
    label: t("用户 ID 所在列", "Column of user ids"),
    hint: t("表头或列字母", "Its header or its letter."),
    input: text(64),
    blank: t("自动识别", "Found for you"),
  },
  {
    path: "text",
    label: t("用户 ID，每行一个", "User ids, one a line"),
    input: pasted,
    when: ({ $source }) => $source === "text",
  },
  {
    path: "file",
    label: t("文件", "File"),
    input: file,
    attributes: { accept: ".csv,.txt,.tsv,.xlsx" },
    when: ({ $source }) => $source === "file",
  },
];

function Findings({ count, duplicates, column, sample, problems }: Preview) {
  return (
    <Card title={t("2. 预览", "2. Preview")}>
      <Facts
        look="lines"
        facts={[
          [t("人数", "Users"), count],
          [t("重复（只发一次）", "Repeats, counted once"), duplicates],
          !!column && [t("所用列", "Column"), column],
          [t("前几位", "The first few"), sample.join(", ")],
        ]}
      />
      {problems.length > 0 && (
        <>
          <p class="notice bad" role="alert">
            {t("请先改正这些行，再重新预览。", "Mend these rows, then preview again.")}
          </p>
          <Table
            rows={problems}
            columns={[
              [t("行", "Row"), ({ row }) => row],
              [t("内容", "Text"), ({ text }) => text, "id"],
              [t("问题", "Problem"), ({ problem }) => problem, "prose"],
            ]}
          />
        </>
      )}
    </Card>
  );
}

function NewBatch() {
  const [checked, setChecked] = useState<{ recipients: Recipients; preview: Preview }>();
  const edits = useRef(0);
  const forget = () => {
    edits.current++;
    setChecked(undefined);
  };
  const check = async (recipients: Recipients) => {
    const editsBefore = edits.current;
    const preview = await client.call("batch.preview", recipients, UPLOAD);
    if (edits.current === editsBefore) setChecked({ recipients, preview });
  };
  const count = checked && !checked.preview.problems.length ? checked.preview.count : 0;
  return (
    <Screen title={NEW}>
      <Card title={t("1. 名单", "1. Who gets it")}>
        <Form fields={SOURCE} button={t("预览", "Preview")} submit={check} onEdit={forget} />
      </Card>
      {checked && <Findings {...checked.preview} />}
      {checked && count > 0 && (
        <Card title={t("3. 奖励", "3. The reward")}>
          <Form<RequestOf<"batch.issue">>
            fields={[TITLE, ...offerFields("reward", WORDS.kind), REASON]}
            button={t(`发放给 ${count} 人`, `Issue to ${plural(count, "user")}`)}
            submit={async (fields, { key }) => {
              await client.call("batch.issue", { ...checked.recipients, ...fields, key }, UPLOAD);
              go({ view: "batches" });
            }}
          />
        </Card>
      )}
    </Screen>
  );
}

function Issued() {
  return (
    <Paged
      load={(after?: string) => client.call("batch.list", { after })}
      ticks={useTicks(REFRESH_MS)}
      columns={[
        [WORDS.title, ({ title }) => title, "prose"],
        [WORDS.reward, ({ reward }) => describeOffer(reward), "prose"],
        [WORDS.status, ({ status }) => <Tag status={status} />],
        [t("已发放", "Issued"), ({ issued, count }) => `${issued} / ${count}`, "number"],
        [WORDS.time, ({ created_at_ms }) => localMinute(created_at_ms)],
      ]}
    />
  );
}

export function Batches({ title, query }: ScreenProps) {
  if (query.tab === "new") return <NewBatch />;
  return (
    <Screen
      title={title}
      actions={
        <Link class="button primary" to={{ view: "batches", tab: "new" }}>
          {NEW}
        </Link>
      }
    >
      <Card>
        <Issued />
      </Card>
    </Screen>
  );
}
