import { codeOf } from "./data";
import { t } from "./language";

/** Plain words for an error's code. */
export type Wording = Record<string, string | undefined>;

const NO_ANSWER = t("网络不给力，请稍后再试", "There was no answer. Check your connection and try again.");

const GENERAL: Wording = {
  timeout: NO_ANSWER,
  unavailable: NO_ANSWER,
  rate_limited: t("操作太频繁，请稍后再试", "Too many tries. Wait a moment."),
  not_found: t("没有找到，链接可能有误", "Nothing was found. The link may be wrong."),
  bad_request: t("链接或填写的内容有误", "The link, or what was entered, is not valid."),
  forbidden: t("你的账号没有此权限", "Your account is not allowed to do this."),
  risk_blocked: t("暂时无法参与，请联系店员", "You cannot take part just now. Please ask our staff."),
  not_configured: t("商家尚未开通支付", "This shop does not take payments here yet."),
  not_open: t("活动当前未开放", "This offer is not open now."),
  conflict: t("状态已变化，请核对后再试", "Something has changed. Check, and try again."),
};

export function explain(error: unknown, wording: Wording = {}): string {
  const code = codeOf(error);
  return wording[code] ?? GENERAL[code] ?? t("出了点问题，请重试", "Something went wrong. Please try again.");
}
