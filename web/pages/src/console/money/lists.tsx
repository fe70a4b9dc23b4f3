import type { RequestOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useTicks } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { byStatus } from "../parts/filters";
import { useFilters } from "../parts/form";
import { oneOf } from "../parts/inputs";
import { Card, Screen, Tag } from "../parts/layout";
import { Paged } from "../parts/table";
import type { ScreenProps } from "../shell";
import { WORDS } from "../words";
import { localMinute, localSecond } from "../zone";

const REFRESH_MS = 3000;
const TRANSACTION = t("支付平台交易号", "Cashier’s transaction");

const PURPOSE: Record<string, string | undefined> = {
  packet: t("红包", "Red packet"),
  group: t("拼团", "Group buy"),
};

const REFUND_CAUSE: Record<string, string | undefined> = {
  packet_expired: t("红包过期", "The packet expired"),
  too_late: t("付款过迟", "Paid too late"),
  group_failed: t("未成团", "The group failed"),
  group_cancelled: t("团被解散", "The group was cancelled"),
  left_group: t("退出拼团", "Left the group"),
  member_refunded: t("管理员退款", "Refunded by an admin"),
};

const TRANSFER_KIND = {
  refund: t("退款", "Refunds"),
  withdrawal: t("提现", "Withdrawals"),
  grab: t("红包直接到账", "Packet shares paid out"),
};

export function Payments({ title }: ScreenProps) {
  const [filter, filters] = useFilters<RequestOf<"payment.list">>([byStatus("paid", "pending", "closed")]);
  return (
    <Screen title={title}>
      <Card>
        {filters}
        <Paged
          load={(after?: string) => client.call("payment.list", { ...filter, after })}
          filter={filter}
          columns={[
            [WORDS.time, ({ created_at_ms }) => localSecond(created_at_ms)],
            [WORDS.user, ({ user }) => user, "id"],
            [t("用途", "For"), ({ purpose }) => PURPOSE[purpose] ?? purpose],
            [WORDS.amount, ({ amount_fen }) => money(amount_fen), "number"],
            [WORDS.status, ({ status }) => <Tag status={status} />],
            [WORDS.id, ({ payment }) => payment, "id"],
            [TRANSACTION, ({ transaction }) => transaction, "id"],
          ]}
        />
      </Card>
    </Screen>
  );
}

export function Transfers({ title }: ScreenProps) {
  const [filter, filters] = useFilters<RequestOf<"transfer.list">>([
    { path: "kind", label: WORDS.kind, input: oneOf(TRANSFER_KIND) },
    byStatus("pending", "needs_confirmation", "succeeded", "failed"),
  ]);
  const kind = filter?.kind ?? "refund";
  return (
    <Screen title={title}>
      <Card>
        {filters}
        <Paged
          load={(after?: string) => client.call("transfer.list", { ...filter, kind, after })}
          filter={filter}
          columns={[
            [WORDS.time, ({ created_at_ms }) => localSecond(created_at_ms)],
            [WORDS.user, ({ user }) => user, "id"],
            [WORDS.amount, ({ amount_fen }) => money(amount_fen), "number"],
            [WORDS.status, ({ status }) => <Tag status={status} />],
            kind === "refund" && [WORDS.cause, ({ reason }) => REFUND_CAUSE[reason] ?? reason],
            kind !== "withdrawal" && [
              kind === "refund" ? t("原收款", "Payment") : t("红包", "Packet"),
              ({ reference }) => reference,
              "id",
            ],
            [WORDS.id, ({ transfer }) => transfer, "id"],
            [TRANSACTION, ({ transaction }) => transaction, "id"],
          ]}
        />
      </Card>
    </Screen>
  );
}

export function Packets({ title }: ScreenProps) {
  return (
    <Screen title={title}>
      <Card>
        <Paged
          load={(after?: string) => client.call("packet.list", { after })}
          ticks={useTicks(REFRESH_MS)}
          empty={t("现在没有进行中的红包", "No packet is running.")}
          columns={[
            [WORDS.time, ({ created_at_ms }) => localMinute(created_at_ms)],
            [t("祝福语", "Greeting"), ({ greeting }) => greeting, "prose"],
            [t("已领个数", "Shares taken"), ({ grabbed, count }) => `${grabbed} / ${count}`, "number"],
            [
              t("已领金额", "Amount taken"),
              ({ grabbed_fen, total_fen }) => `${money(grabbed_fen)} / ${money(total_fen)}`,
              "number",
            ],
            [t("收款编号", "Payment"), ({ payment }) => payment, "id"],
          ]}
        />
      </Card>
    </Screen>
  );
}
