import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { ask } from "../parts/dialog";
import { useFilters } from "../parts/form";
import { text } from "../parts/inputs";
import { Button, Card, Screen } from "../parts/layout";
import { Paged, Table } from "../parts/table";
import type { ScreenProps } from "../shell";
import { WORDS } from "../words";
import { localSecond } from "../zone";

const RETRY = t("重试", "Retry");

const LANE: Record<string, string | undefined> = {
  transfer: t("退款或付款", "Refund or payout"),
  payment_query: t("查询支付结果", "Checking a payment"),
  payment_paid: t("处理到账", "Acting on a payment"),
  payment_closed: t("处理未支付", "Closing a payment"),
  wechat_message: t("微信订阅消息", "WeChat message"),
  group_refunds: t("发起拼团退款", "Starting a group’s refunds"),
  batch_issue: t("批量发放", "Batch issue"),
  consolation: t("发放安慰奖", "Consolations"),
};

const idIn = (job: string) => job.replace("transfer/", "");

function giveUp(job: string) {
  return ask({
    title: t("放弃这笔提现", "Give up the withdrawal"),
    text: t(
      "支付平台确认从未受理后，提现将失败，金额退回用户钱包。",
      "Once the cashier says that it never had it, the withdrawal fails and the money is back in the wallet.",
    ),
    op: "withdrawal.give_up",
    given: { withdrawal: idIn(job) },
    wording: {
      not_found: t("只能放弃搁置的提现，退款不能放弃", "Only a parked withdrawal can be given up, and no refund."),
    },
    weight: "destructive",
  });
}

function settle(job: string, paid: boolean) {
  return ask({
    title: paid ? t("记为已付款", "Book it as paid") : t("退回用户钱包", "Return it to the wallet"),
    text: t(
      "请先在微信支付的资金账单中核对这个单号。此操作不能撤销。",
      "First look for its number in WeChat Pay’s 资金账单. This cannot be undone.",
    ),
    op: "withdrawal.settle",
    given: { withdrawal: idIn(job), paid },
    weight: "destructive",
  });
}

function jobButtons({ job, lane, cause }: { job: string; lane: string; cause: string }) {
  // The server names the operation in the cause of a withdrawal that no retry can end.
  if (lane === "transfer" && cause.includes("withdrawal.settle")) {
    return (
      <>
        <Button act={() => settle(job, true)}>{t("已付款", "Was paid")}</Button>
        <Button act={() => settle(job, false)}>{t("未付款", "Was not paid")}</Button>
      </>
    );
  }
  return (
    <>
      <Button act={() => client.call("job.retry", { job })}>{RETRY}</Button>
      <Button act={() => client.call("job.retry", { job: lane })}>{t("重试全部同类", "Retry all of its kind")}</Button>
      {lane === "transfer" && (
        <Button look="danger" act={() => giveUp(job)}>
          {t("放弃", "Give up")}
        </Button>
      )}
    </>
  );
}

export function Jobs({ title }: ScreenProps) {
  const entities = useLoad(() => client.call("parked.list")).data?.items ?? [];
  return (
    <Screen
      title={title}
      note={t(
        "多次失败的退款、付款和通知。排除原因后再重试。",
        "Refunds, payouts and webhooks that kept failing. Mend the cause, then retry.",
      )}
    >
      <Card>
        <Paged
          load={(after?: string) => client.call("job.list", { after })}
          idOf={({ job }) => job}
          empty={t("没有搁置的任务", "No job is parked.")}
          columns={[
            [t("任务", "Job"), ({ job }) => job, "id"],
            [WORDS.kind, ({ lane }) => LANE[lane] ?? lane.replace(/^webhook_.*/, "Webhook")],
            [t("失败次数", "Failures"), ({ failures }) => failures, "number"],
            [WORDS.cause, ({ cause }) => cause, "prose"],
            ["", jobButtons, "buttons"],
          ]}
        />
      </Card>
      {entities.length > 0 && (
        <Card title={t("因故障停止的活动和红包", "Campaigns and packets stopped by a fault")}>
          <Table
            rows={entities}
            idOf={({ entity }) => entity}
            columns={[
              [WORDS.id, ({ entity }) => entity, "id"],
              [WORDS.cause, ({ cause }) => cause, "prose"],
              [
                "",
                ({ entity }) => <Button act={() => client.call("parked.retry", { entity })}>{RETRY}</Button>,
                "buttons",
              ],
            ]}
          />
        </Card>
      )}
    </Screen>
  );
}

function Answer({ status }: { status: number }) {
  return (
    <span class={`tag is-${status >= 200 && status < 300 ? "succeeded" : "failed"}`}>
      {status || t("无响应", "No answer")}
    </span>
  );
}

export function Webhooks({ title }: ScreenProps) {
  const endpoint = t("接收地址", "Endpoint");
  const [filter, filters] = useFilters([
    { path: "endpoint", label: endpoint, input: text(512), blank: t("全部", "All") },
  ]);
  return (
    <Screen title={title}>
      <Card>
        {filters}
        <Paged
          load={(after?: string) => client.call("webhook.log", { ...filter, after })}
          filter={filter}
          columns={[
            [WORDS.time, ({ at_ms }) => localSecond(at_ms)],
            [t("事件", "Event"), ({ type, seq }) => `${type} #${seq}`, "id"],
            [endpoint, ({ endpoint }) => endpoint, "id"],
            [t("第几次", "Attempt"), ({ attempt }) => attempt, "number"],
            [t("结果", "Answer"), ({ status }) => <Answer status={status} />],
            [WORDS.cause, ({ cause }) => cause, "prose"],
          ]}
        />
      </Card>
    </Screen>
  );
}
