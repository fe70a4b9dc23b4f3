import { useEffect, useState } from "preact/hooks";

import { client } from "../../shared/connection";
import { useLoad, useTicks } from "../../shared/data";
import { t } from "../../shared/language";
import { QrCode } from "../../shared/qr";
import { dateAndTime } from "../../shared/time";
import { describeOffer, type Reward } from "../../shared/wire";

/** No event tells a shopper of a redemption, so a code that is on show is read again this often. */
export const REDEMPTION_POLL_MS = 5000;

const REWARD_STATUS: Record<Reward["status"], string> = {
  available: t("可使用", "Ready"),
  redeemed: t("已使用", "Used"),
  expired: t("已过期", "Expired"),
  void: t("已作废", "Cancelled"),
};

export function rewardStatus({ kind, status }: Reward): string {
  return kind === "points" && status === "redeemed" ? t("已到账", "Added") : REWARD_STATUS[status];
}

export function Code({ reward }: { reward: Reward }) {
  const until = dateAndTime(reward.expires_at_ms);
  return (
    <>
      <QrCode text={reward.code} label={t("核销二维码", "QR code to redeem")} />
      <code class="code">{reward.code}</code>
      <small>{t(`向店员出示，${until} 前有效`, `Show this to our staff by ${until}.`)}</small>
    </>
  );
}

/** The shopper's latest reward of each kind from one campaign. */
export function CampaignVoucher({ campaign, source }: { campaign: string; source: Reward["source"] }) {
  const [hasCode, setHasCode] = useState(false);
  const all =
    useLoad(() => client.call("reward.list"), [useTicks(hasCode ? REDEMPTION_POLL_MS : undefined)]).data?.items ?? [];
  const earned = all.filter((reward) => reward.campaign === campaign && reward.source === source);
  const latest = earned.filter((reward) => reward === earned.find(({ kind }) => kind === reward.kind));
  useEffect(() => setHasCode(latest.some(({ status }) => status === "available")));
  return (
    <>
      {latest.map((reward) => (
        <div class="voucher" key={reward.reward}>
          <h2 class="accent">{describeOffer(reward)}</h2>
          {reward.status === "available" ? <Code reward={reward} /> : <span class="tag">{rewardStatus(reward)}</span>}
        </div>
      ))}
    </>
  );
}
