import type { RequestOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { Link } from "../../shared/route";
import { describeOffer } from "../../shared/wire";
import { byStatus, byStore } from "../parts/filters";
import { useFilters } from "../parts/form";
import { Card, Screen, Tag } from "../parts/layout";
import { Paged } from "../parts/table";
import { isAdmin } from "../session";
import type { ScreenProps } from "../shell";
import { describeStores } from "../shop";
import { WORDS } from "../words";
import { CampaignPage, describeHours } from "./campaign";
import { CopyCampaign, NewCampaign } from "./editor";

export function Campaigns({ title, query: { id, tab, copy, series } }: ScreenProps) {
  if (id) return <CampaignPage id={id} tab={tab} />;
  if (isAdmin() && copy) return <CopyCampaign original={copy} />;
  if (isAdmin() && tab === "new") return <NewCampaign />;
  return <List title={title} series={series} />;
}

function List({ title, series }: { title: string; series?: string }) {
  const [filter, filters] = useFilters<RequestOf<"campaign.list">>([
    byStatus("open", "scheduled", "paused", "ended"),
    byStore(),
  ]);
  const create = isAdmin() && (
    <Link class="button primary" to={{ view: "campaigns", tab: "new" }}>
      {t("新建活动", "New campaign")}
    </Link>
  );
  return (
    <Screen
      title={title}
      note={series && t(`每日活动 ${series} 的各场次`, `The days of the series ${series}`)}
      actions={create}
    >
      <Card>
        {filters}
        <Paged
          load={(after?: number) => client.call("campaign.list", { ...filter, series, after })}
          filter={filter}
          columns={[
            [
              WORDS.title,
              ({ campaign, title }) => <Link to={{ view: "campaigns", id: campaign }}>{title}</Link>,
              "prose",
            ],
            [WORDS.status, ({ status }) => <Tag status={status} />],
            [WORDS.kind, ({ group }) => (group ? t("拼团", "Group buy") : t("排队", "Queue"))],
            [WORDS.stores, ({ stores }) => describeStores(stores), "prose"],
            [WORDS.time, describeHours, "prose"],
            [WORDS.reward, ({ reward }) => reward && describeOffer(reward), "prose"],
          ]}
        />
      </Card>
    </Screen>
  );
}
