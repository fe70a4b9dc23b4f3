import type { ComponentChild } from "preact";

import { client } from "../../shared/connection";
import { type Loaded, useLoad, useTopic } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { Link } from "../../shared/route";
import { type Campaign, describeOffer } from "../../shared/wire";
import { ask } from "../parts/dialog";
import { Await, Button, Screen, Tag } from "../parts/layout";
import { Poster } from "../poster";
import { Report } from "../report/report";
import { RewardSearch } from "../rewards";
import { isAdmin, owns } from "../session";
import { describeStores } from "../shop";
import { WORDS } from "../words";
import { localMinute } from "../zone";
import { EditCampaign } from "./editor";
import { Monitor, type MonitorState } from "./monitor";

export function describeHours({ starts_at_ms, ends_at_ms }: Campaign): string {
  const [start, end] = [starts_at_ms, ends_at_ms].map((atMs) => atMs && localMinute(atMs));
  if (start) return end ? `${start} – ${end}` : t(`${start} 起`, `From ${start}`);
  return end ? t(`至 ${end}`, `Until ${end}`) : t("不限时间", "No end set");
}

function CampaignPoster({ campaign: spec }: { campaign: Campaign }) {
  const { campaign, title, reward, group, stores, starts_at_ms, ends_at_ms } = spec;
  const price = group?.price_fen
    ? t(`拼团价 ${money(group.price_fen, true)}`, `${money(group.price_fen, true)} in a group`)
    : undefined;
  return (
    <Poster
      query={{ campaign, store: stores?.length === 1 ? stores[0] : undefined }}
      title={title}
      promise={price ?? (reward ? describeOffer(reward) : undefined)}
      details={[
        stores ? describeStores(stores) : undefined,
        (starts_at_ms ?? ends_at_ms) ? describeHours(spec) : undefined,
      ]}
    />
  );
}

function Controls({ campaign: { campaign, status, stores } }: { campaign: Campaign }) {
  const end = () =>
    ask({
      title: t("结束活动", "End the campaign"),
      text: t(
        "结束后不能恢复。“结束时开奖”的活动立即开奖，其余排队者均为未中奖；进行中的团按到期处理。",
        "This is final. A queue that wins at the close does so now, and whoever still waits misses. Open groups expire now.",
      ),
      op: "campaign.end",
      given: { campaign },
      weight: "destructive",
    });
  return (
    <>
      {isAdmin() && (
        <Link class="button" to={{ view: "campaigns", copy: campaign }}>
          {t("复制", "Copy")}
        </Link>
      )}
      {owns(stores) && status !== "ended" && (
        <>
          <Button act={() => client.call(status === "paused" ? "campaign.resume" : "campaign.pause", { campaign })}>
            {status === "paused" ? t("继续", "Resume") : t("暂停", "Pause")}
          </Button>
          <Button look="danger" act={end}>
            {t("结束", "End")}
          </Button>
        </>
      )}
    </>
  );
}

export function CampaignPage({ id, tab }: { id: string; tab?: string }) {
  const monitor = useTopic(`monitor:${id}`) as Loaded<MonitorState>;
  const loaded = useLoad(() => client.call("campaign.get", { campaign: id }), [monitor.data?.board.status]);
  return (
    <Await loaded={loaded}>
      {(campaign) => {
        const tabs: [string, string, ComponentChild][] = [
          [
            "monitor",
            t("实时监控", "Live monitor"),
            <Await loaded={monitor}>{(state) => <Monitor campaign={campaign} state={state} />}</Await>,
          ],
          ["poster", t("海报", "Poster"), <CampaignPoster campaign={campaign} />],
          ["rewards", t("已发奖励", "Rewards given"), <RewardSearch campaign={id} />],
          ["report", t("效果", "Results"), <Report campaign={campaign} />],
        ];
        if (isAdmin() && campaign.status !== "ended")
          tabs.push(["edit", WORDS.edit, <EditCampaign campaign={campaign} />]);
        const [current, , content] = tabs.find(([name]) => name === tab) ?? tabs[0] ?? [];
        return (
          <Screen
            title={[campaign.title, " ", <Tag status={campaign.status} />]}
            note={[id, describeStores(campaign.stores), describeHours(campaign)].join(" · ")}
            actions={<Controls campaign={campaign} />}
          >
            <nav class="tabs">
              {tabs.map(([name, label]) => (
                <Link key={name} to={{ view: "campaigns", id, tab: name }} isCurrent={name === current}>
                  {label}
                </Link>
              ))}
            </nav>
            {content}
          </Screen>
        );
      }}
    </Await>
  );
}
