import type { ResultOf } from "rallycast-client";

import { client } from "../shared/connection";
import { useLoad } from "../shared/data";
import { t } from "../shared/language";
import { Link } from "../shared/route";
import { ask } from "./parts/dialog";
import { text } from "./parts/inputs";
import { Await, Button, Card, Screen } from "./parts/layout";
import { Paged } from "./parts/table";
import { Poster } from "./poster";
import { isAdmin } from "./session";
import type { ScreenProps } from "./shell";
import { storeNames } from "./shop";
import { WORDS } from "./words";

const ADD = t("添加门店", "Add a store");
const ADDRESS = t("地址", "Address");

function put(existing?: ResultOf<"store.get">) {
  return ask({
    title: existing ? t("编辑门店", "Edit the store") : ADD,
    button: WORDS.save,
    op: "store.put",
    initial: existing,
    fields: [
      { path: "name", label: WORDS.name, input: text(128) },
      {
        path: "store",
        label: WORDS.id,
        hint: t("与收银系统中的门店编号一致，之后不能修改", "The one that your till uses. It cannot change."),
        input: text(64),
        isFixed: !!existing,
        // `store.put` would replace the other store without a word.
        check: ({ store = "" }) =>
          !existing && Object.hasOwn(storeNames, store.trim()) && t("此编号已被使用", "This id is taken."),
      },
      { path: "address", label: ADDRESS, input: text(256), blank: "" },
    ],
  });
}

function StorePoster({ store }: { store: string }) {
  const loaded = useLoad(() => client.call("store.get", { store }));
  return (
    <Screen
      title={t("门店海报", "The store’s poster")}
      note={t(
        "始终指向本店正在进行的活动，无需重印",
        "It leads to whatever runs at the store, so it need not be printed again.",
      )}
    >
      <Await loaded={loaded}>
        {({ name, address }) => (
          <Poster query={{ store }} title={name} promise={t("今日活动", "Today’s offers")} details={[address]} />
        )}
      </Await>
    </Screen>
  );
}

export function Stores({ title, query: { poster } }: ScreenProps) {
  if (poster) return <StorePoster store={poster} />;
  const buttons = (store: ResultOf<"store.get">) => (
    <>
      <Link class="button" to={{ view: "stores", poster: store.store }}>
        {t("海报", "Poster")}
      </Link>
      {isAdmin() && <Button act={() => put(store)}>{WORDS.edit}</Button>}
    </>
  );
  return (
    <Screen title={title} primary={isAdmin() && [ADD, () => put()]}>
      <Card>
        <Paged
          load={(after?: string) => client.call("store.list", { after })}
          columns={[
            [WORDS.name, ({ name }) => name, "prose"],
            [WORDS.id, ({ store }) => store, "id"],
            [ADDRESS, ({ address }) => address, "prose"],
            ["", buttons, "buttons"],
          ]}
        />
      </Card>
    </Screen>
  );
}
