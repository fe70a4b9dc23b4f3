import type { RequestOf, ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useTicks } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { nameOrGuest } from "../../shared/wire";
import { ask, show } from "../parts/dialog";
import { byStatus } from "../parts/filters";
import { useFilters } from "../parts/form";
import { Button, Card, Tag } from "../parts/layout";
import { Paged } from "../parts/table";
import { isAdmin } from "../session";
import { storeName } from "../shop";
import { WORDS } from "../words";
import { localMinute } from "../zone";

type Seat = ResultOf<"group.members">["items"][number];

const REFRESH_MS = 3000;
const MEMBERS = t("成员", "Members");

function RefundButton({ group, user, name, amount_fen }: Seat) {
  const refund = () =>
    ask({
      title: t("退款", "Refund"),
      text: t(
        `向 ${nameOrGuest(name)} 退还 ${money(amount_fen)}，其提货码和奖励作废。`,
        `${nameOrGuest(name)} gets ${money(amount_fen)} back, and loses the pickup code and any reward.`,
      ),
      op: "group.refund",
      given: { group, user },
      weight: "destructive",
    });
  return (
    <Button look="danger" act={refund}>
      {t("退款", "Refund")}
    </Button>
  );
}

function Members({ group }: { group: string }) {
  return (
    <Paged
      load={(after?: number) => client.call("group.members", { group, after })}
      columns={[
        [WORDS.nickname, ({ name }) => nameOrGuest(name), "prose"],
        [WORDS.user, ({ user }) => user, "id"],
        [WORDS.status, ({ seat_status }) => <Tag status={seat_status} />],
        [t("件数", "Units"), ({ units }) => units, "number"],
        [WORDS.amount, ({ amount_fen }) => money(amount_fen), "number"],
        [WORDS.store, ({ store }) => store && storeName(store)],
        isAdmin() && [
          "",
          (seat) => seat.status === "formed" && seat.seat_status === "paid" && <RefundButton {...seat} />,
          "buttons",
        ],
      ]}
    />
  );
}

function GroupButtons({ group, status }: { group: string; status: string }) {
  const cancel = () =>
    ask({
      title: t("解散此团", "Cancel the group"),
      text: t("此团将失败，已付款项全部退回。", "The group fails, and all who paid are refunded."),
      op: "group.cancel",
      given: { group },
      weight: "destructive",
    });
  return (
    <>
      <Button act={() => show(MEMBERS, <Members group={group} />)}>{MEMBERS}</Button>
      {isAdmin() && status === "open" && (
        <Button look="danger" act={cancel}>
          {t("解散", "Cancel")}
        </Button>
      )}
    </>
  );
}

export function Groups({ campaign }: { campaign: string }) {
  const [filter, filters] = useFilters<RequestOf<"group.list">>([byStatus("open", "formed", "failed")], {
    status: "open",
  });
  return (
    <Card title={t("拼团", "Groups")}>
      {filters}
      <Paged
        load={(after?: number) => client.call("group.list", { ...filter, campaign, after, limit: 20 })}
        filter={filter}
        ticks={useTicks(REFRESH_MS)}
        idOf={({ group }) => group}
        columns={[
          [t("开团人", "Led by"), ({ leader }) => nameOrGuest(leader)],
          [WORDS.status, ({ status }) => <Tag status={status} />],
          [t("进度", "Filled"), ({ filled, size }) => `${filled} / ${size}`, "number"],
          [t("待付款", "Paying"), ({ held }) => held, "number"],
          [t("开团时间", "Opened"), ({ opened_at_ms }) => localMinute(opened_at_ms)],
          [t("到期时间", "Expires"), ({ expires_at_ms }) => localMinute(expires_at_ms)],
          ["", (group) => <GroupButtons {...group} />, "buttons"],
        ]}
      />
    </Card>
  );
}
