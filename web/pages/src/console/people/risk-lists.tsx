import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { ask } from "../parts/dialog";
import { oneOf, text } from "../parts/inputs";
import { Card, Screen, Tag } from "../parts/layout";
import { Paged, removeColumn } from "../parts/table";
import type { ScreenProps } from "../shell";
import { statusNames, WORDS } from "../words";
import { localMinute } from "../zone";

const ADD = t("添加记录", "Add an entry");
const LIST = t("名单", "List");
const NOTE = t("备注", "Note");
const VALUE = t("内容", "Value");
const KIND = {
  user: WORDS.user,
  phone: t("手机号", "Phone number"),
  device: t("设备", "Device"),
  address: t("IP 地址", "IP address"),
};

function add() {
  return ask({
    title: ADD,
    button: WORDS.save,
    op: "risk.set",
    fields: [
      { path: "list", label: LIST, input: oneOf(statusNames("block", "allow")) },
      { path: "kind", label: WORDS.kind, input: oneOf(KIND) },
      {
        path: "value",
        label: VALUE,
        input: text(256),
        refused: t("与所选类型不符", "This is not of the chosen kind."),
      },
      { path: "note", label: NOTE, input: text(256), blank: "" },
    ],
    weight: "explained",
  });
}

function remove({ entry, label }: { entry: string; label: string }) {
  return ask({
    title: t("移出名单", "Remove the entry"),
    text: label,
    op: "risk.unset",
    given: { entry },
    weight: "destructive",
  });
}

export function RiskLists({ title }: ScreenProps) {
  const note = t(
    "黑名单不能排队、助力、拼团或抢红包；白名单不受数量限制。黑名单优先。",
    "The blocked cannot join, boost or grab. The allowed skip the caps. Block beats allow.",
  );
  return (
    <Screen title={title} note={note} primary={[ADD, add]}>
      <Card>
        <Paged
          load={(after?: string) => client.call("risk.list", { after })}
          columns={[
            [LIST, ({ list }) => <Tag status={list} />],
            [WORDS.kind, ({ kind }) => KIND[kind]],
            [VALUE, ({ label }) => label, "id"],
            [NOTE, ({ note }) => note, "prose"],
            [WORDS.time, ({ created_at_ms }) => localMinute(created_at_ms)],
            removeColumn(remove),
          ]}
        />
      </Card>
    </Screen>
  );
}
