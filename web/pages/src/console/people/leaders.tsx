import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { ask } from "../parts/dialog";
import { text } from "../parts/inputs";
import { Card, Screen } from "../parts/layout";
import { Paged, removeColumn } from "../parts/table";
import type { ScreenProps } from "../shell";
import { WORDS } from "../words";
import { localMinute } from "../zone";

const ADD = t("添加团长", "Add a leader");

function add() {
  const fields = [
    { path: "user", label: WORDS.user, input: text(128) },
    { path: "name", label: WORDS.nickname, input: text(128), blank: "" },
  ];
  return ask({ title: ADD, op: "leader.add", fields });
}

function remove({ user }: { user: string }) {
  return ask({
    title: t("移除团长", "Remove the leader"),
    text: user,
    op: "leader.remove",
    given: { user },
    weight: "destructive",
  });
}

export function Leaders({ title }: ScreenProps) {
  return (
    <Screen title={title} note={t("团长可以发红包", "Leaders may send red packets.")} primary={[ADD, add]}>
      <Card>
        <Paged
          load={(after?: string) => client.call("leader.list", { after })}
          columns={[
            [WORDS.user, ({ user }) => user, "id"],
            [WORDS.nickname, ({ name }) => name, "prose"],
            [WORDS.time, ({ created_at_ms }) => localMinute(created_at_ms)],
            removeColumn(remove),
          ]}
        />
      </Card>
    </Screen>
  );
}
