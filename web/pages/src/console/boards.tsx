import { config, serverUrl } from "../shared/config";
import { client } from "../shared/connection";
import { t } from "../shared/language";
import { ask, Handover, show } from "./parts/dialog";
import { oneOf, text } from "./parts/inputs";
import { Button, Card, Screen, Tag } from "./parts/layout";
import { Paged } from "./parts/table";
import type { ScreenProps } from "./shell";
import { describeStores, storeNames } from "./shop";
import { WORDS } from "./words";
import { localMinute } from "./zone";

const PAIR = t("配对大屏", "Pair a board");
const UNPAIR = t("解绑", "Unpair");

async function pair() {
  const paired = await ask({
    title: PAIR,
    op: "board.pair",
    given: (key) => ({ key }),
    fields: [
      { path: "name", label: WORDS.name, hint: t("例如：门口电视", "Such as “TV by the door”."), input: text(128) },
      { path: "stores", label: WORDS.store, input: { ...oneOf(storeNames), read: (store) => [store] } },
    ],
  });
  if (!paired) return;
  const advice = t(
    "在电视的浏览器中打开此链接。链接只显示这一次，且只能用于观看。",
    "Open this link in the screen’s browser. It is shown only now, and can only watch.",
  );
  await show(
    t("配对链接", "Pairing link"),
    <Handover link={`${config.public_url ?? serverUrl}board#token=${paired.token}`} advice={advice} />,
  );
}

function unpair(board: string, name: string) {
  const text = t(`“${name}”将立即停止显示。`, `“${name}” stops showing at once.`);
  return ask({ title: UNPAIR, text, op: "board.revoke", given: { board }, weight: "destructive" });
}

export function Boards({ title }: ScreenProps) {
  return (
    <Screen
      title={title}
      note={t("大屏显示所在门店正在进行的活动", "A board shows what runs at its store.")}
      primary={[PAIR, pair]}
    >
      <Card>
        <Paged
          load={(after?: string) => client.call("board.list", { after })}
          columns={[
            [WORDS.name, ({ name }) => name, "prose"],
            [WORDS.store, ({ stores }) => describeStores(stores), "prose"],
            [WORDS.status, ({ revoked }) => <Tag status={revoked ? "revoked" : "active"} />],
            [t("配对时间", "Paired"), ({ paired_at_ms }) => localMinute(paired_at_ms)],
            [
              "",
              ({ board, name, revoked }) =>
                !revoked && (
                  <Button look="danger" act={() => unpair(board, name)}>
                    {UNPAIR}
                  </Button>
                ),
              "buttons",
            ],
          ]}
        />
      </Card>
    </Screen>
  );
}
