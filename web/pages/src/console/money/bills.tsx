import type { ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { ask, show } from "../parts/dialog";
import { day } from "../parts/inputs";
import { Button, Card, Screen, Tag } from "../parts/layout";
import { Paged, Table } from "../parts/table";
import type { ScreenProps } from "../shell";
import { WORDS } from "../words";
import { localDay, localMinute } from "../zone";

type Bill = ResultOf<"bill.check">;
type Mismatch = Bill["mismatches"][number];

const DAY = t("账单日期", "Day");
const MISMATCHES = t("差异", "Mismatches");
const CHECK = t("立即核对", "Check now");

const FAULT: Record<Mismatch["kind"], string> = {
  not_in_ledger: t("仅微信账单中有", "Only in WeChat’s bill"),
  not_in_bill: t("仅本系统中有", "Only in the books"),
  amount: t("金额不一致", "The amounts differ"),
};
const SUBJECT: Record<Mismatch["of"], string> = { payment: t("收款", "Payment"), refund: t("退款", "Refund") };

const amount = (fen?: number | null) => (typeof fen === "number" ? money(fen) : "–");

function showMismatches({ day, mismatches, mismatch_count }: Bill) {
  return show(
    `${day} ${MISMATCHES}`,
    <>
      <Table
        rows={mismatches}
        columns={[
          [WORDS.cause, ({ kind }) => FAULT[kind]],
          [WORDS.kind, ({ of }) => SUBJECT[of]],
          [WORDS.id, ({ number }) => number, "id"],
          [t("微信账单", "WeChat"), ({ bill_fen }) => amount(bill_fen), "number"],
          [t("本系统", "The books"), ({ ledger_fen }) => amount(ledger_fen), "number"],
        ]}
      />
      {mismatch_count > mismatches.length && (
        <p class="muted">{t(`仅显示前 ${mismatches.length} 条`, `These are the first ${mismatches.length}.`)}</p>
      )}
    </>,
  );
}

function check() {
  const hint = t(
    "按北京时间；每日账单在次日 10:00 后生成",
    "In Beijing time. WeChat has a day’s bill from 10:00 on the next.",
  );
  return ask({
    title: CHECK,
    op: "bill.check",
    fields: [{ path: "day", label: DAY, hint, input: day }],
    isSlow: true,
    initial: { day: localDay(1) },
  });
}

export function Bills({ title }: ScreenProps) {
  return (
    <Screen
      title={title}
      note={t(
        "每天自动将微信支付的交易账单与本系统的收款、退款逐笔核对",
        "Each day, WeChat Pay’s trade bill is compared with the payments and refunds in the books.",
      )}
      primary={[CHECK, check]}
    >
      <Card>
        <Paged
          load={(after?: string) => client.call("bill.list", { after })}
          idOf={({ day }) => day}
          columns={[
            [DAY, ({ day }) => day],
            [WORDS.status, ({ status }) => <Tag status={status} />],
            [t("笔数", "Lines"), ({ lines }) => lines, "number"],
            [MISMATCHES, ({ mismatch_count }) => mismatch_count, "number"],
            [t("核对时间", "Checked"), ({ checked_at_ms }) => localMinute(checked_at_ms)],
            [WORDS.cause, ({ cause }) => cause, "prose"],
            [
              "",
              (bill) =>
                bill.mismatch_count > 0 && <Button act={() => showMismatches(bill)}>{t("查看", "Show")}</Button>,
              "buttons",
            ],
          ]}
        />
      </Card>
    </Screen>
  );
}
