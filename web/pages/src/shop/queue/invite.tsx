import { useState } from "preact/hooks";
import type { ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { useAction, useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { explain } from "../../shared/refusals";
import { Link } from "../../shared/route";
import { nameOrGuest } from "../../shared/wire";
import { ActionButton, Hero, Notice, Pending, Refusal } from "../parts";
import { useViewOf } from "../track";

const REFUSALS = {
  bad_invite: t("邀请链接无效，请好友重新分享", "This invite is not valid. Ask your friend for a new one."),
  self_boost: t("不能给自己助力，把链接发给好友吧", "This is your own invite. Send it to a friend."),
  already_boosted: t("你已经为这位好友助力过了", "You have already boosted this friend."),
  limit_reached: t("你或这位好友的助力次数已达上限", "You or your friend have reached the limit on boosts."),
  not_waiting: t("好友已不在队列中", "Your friend is no longer in the queue."),
  not_eligible: t("本次活动不能助力", "This offer has no boosts."),
};

export function InvitePage({ invite }: { invite: string }) {
  const { data, error } = useLoad(() => client.call("invite.get", { invite }));
  const [moved, setMoved] = useState<ResultOf<"queue.boost">>();
  const action = useAction();
  useViewOf(data?.campaign);
  if (!data) return <Pending error={error} wording={{ ...REFUSALS, bad_request: REFUSALS.bad_invite }} />;
  const owner = nameOrGuest(data.owner);
  return (
    <>
      <Hero title={data.title} />
      <section class="card">
        {moved ? (
          <>
            <Notice
              key="boosted"
              icon="check"
              title={t("助力成功！", "Boosted!")}
              text={t(`${owner} 的最新排名`, `${owner} is now at rank`)}
            />
            <b class="figure center">
              {moved.to_rank}
              {moved.from_rank > moved.to_rank && <s>{moved.from_rank}</s>}
            </b>
          </>
        ) : data.can_boost ? (
          <>
            <Notice
              icon="up"
              title={t(`${owner} 邀请你助力`, `${owner} asks you for a boost`)}
              text={t("点一下，帮好友往前排。", "One tap moves your friend up the queue.")}
            />
            <Refusal error={action.error} wording={REFUSALS} />
            <ActionButton action={action} act={() => client.call("queue.boost", { invite }).then(setMoved)}>
              {t("帮好友助力", "Boost my friend")}
            </ActionButton>
          </>
        ) : (
          <Notice icon="info" title={explain(data.reason, REFUSALS)} />
        )}
        <Link class="button soft" to={{ campaign: data.campaign }}>
          {data.reason === "self_boost" ? t("查看我的排名", "See my rank") : t("我也要参加", "Take part too")}
        </Link>
      </section>
    </>
  );
}
