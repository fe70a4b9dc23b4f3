import type { Op } from "rallycast-client";

import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { useFilters } from "../parts/form";
import { text } from "../parts/inputs";
import { Card, Screen } from "../parts/layout";
import { Paged } from "../parts/table";
import type { ScreenProps } from "../shell";
import { WORDS } from "../words";
import { localSecond } from "../zone";

/** What the console itself does. Any other operation is shown by its name. */
const ACTIONS: Record<string, string | undefined> = {
  "batch.issue": t("批量发放", "Issued a batch"),
  "bill.check": t("核对微信账单", "Checked a WeChat Pay bill"),
  "board.pair": t("配对大屏", "Paired a board"),
  "board.revoke": t("解绑大屏", "Unpaired a board"),
  "campaign.create": t("创建活动", "Created a campaign"),
  "campaign.edit": t("编辑活动", "Edited a campaign"),
  "campaign.end": t("结束活动", "Ended a campaign"),
  "campaign.pause": t("暂停活动", "Paused a campaign"),
  "campaign.resume": t("继续活动", "Resumed a campaign"),
  export: t("导出", "Exported"),
  "group.cancel": t("解散团", "Cancelled a group"),
  "group.refund": t("拼团退款", "Refunded a member"),
  "job.retry": t("重试任务", "Retried a job"),
  "leader.add": t("添加团长", "Added a leader"),
  "leader.remove": t("移除团长", "Removed a leader"),
  "queue.clear": t("清空队列", "Cleared a queue"),
  "queue.disqualify": t("取消资格", "Disqualified a ticket"),
  "queue.move": t("调整名次", "Moved a ticket"),
  "queue.release": t("叫号", "Called winners"),
  "queue.review": t("审核预警", "Reviewed an alert"),
  "restore.release": t("恢复出款", "Released the hold on money"),
  "reward.redeem": t("核销", "Redeemed a reward"),
  "reward.reverse": t("撤销核销", "Undid a redemption"),
  "reward.void": t("作废奖励", "Voided a reward"),
  "risk.set": t("加入名单", "Blocked or allowed"),
  "risk.unset": t("移出名单", "Removed from a list"),
  "series.create": t("创建每日活动", "Created a series"),
  "series.edit": t("编辑每日活动", "Edited a series"),
  "series.end": t("结束每日活动", "Ended a series"),
  "staff.create": t("添加员工", "Added an account"),
  "staff.edit": t("修改员工", "Changed an account"),
  "staff.reset": t("重置密码", "Reset a password"),
  "staff.sign_out": t("退出登录", "Signed out"),
  "store.put": t("保存门店", "Saved a store"),
  "user.erase": t("抹除用户信息", "Erased a user’s details"),
  "user.export": t("查阅用户数据", "Read a user’s data"),
  "withdrawal.give_up": t("放弃提现", "Gave up a withdrawal"),
  "withdrawal.settle": t("人工核定提现", "Settled a withdrawal"),
} satisfies Partial<Record<Op | "export", string>>;

export function Log({ title }: ScreenProps) {
  const who = t("操作人", "Who");
  const [filter, filters] = useFilters([
    { path: "user", label: who, input: text(128), blank: t("如 account:amy", "account:amy") },
  ]);
  return (
    <Screen title={title}>
      <Card>
        {filters}
        <Paged
          load={(after?: string) => client.call("log.list", { ...filter, after })}
          filter={filter}
          columns={[
            [WORDS.time, ({ at_ms }) => localSecond(at_ms)],
            [who, ({ user }) => user],
            [
              t("操作", "Action"),
              ({ op, refusal }) => [
                ACTIONS[op] ?? op,
                refusal && <small class="fault">{t("被拒绝：", "Refused: ") + refusal}</small>,
              ],
            ],
            [t("操作原因", "Reason"), ({ reason }) => reason, "prose"],
            [t("详情", "Details"), ({ fields }) => fields, "id"],
          ]}
        />
      </Card>
    </Screen>
  );
}
