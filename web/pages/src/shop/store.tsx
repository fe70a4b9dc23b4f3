import { client } from "../shared/connection";
import { useLoad, useTopic } from "../shared/data";
import { t } from "../shared/language";
import { CAMPAIGN_STATUS } from "../shared/wire";
import { Badge, Hero, Item, List, Notice } from "./parts";

const TITLE = t("今日活动", "Today's offers");

export function StorePage({ store }: { store?: string }) {
  if (store) return <Offers store={store} />;
  return (
    <>
      <Hero title={TITLE} />
      <section class="card">
        <Notice
          icon="shop"
          title={t("欢迎光临", "Welcome")}
          text={t("扫描店内的二维码即可参与活动。", "Scan the code in the shop to take part.")}
        />
      </section>
    </>
  );
}

function Offers({ store }: { store: string }) {
  const { data, error } = useTopic(`store:${store}`);
  const details = useLoad(() => client.call("store.get", { store })).data;
  return (
    <>
      <Hero title={details?.name ?? TITLE} text={details?.address} />
      <section class="card">
        <List
          list={{ data: data?.campaigns, error }}
          empty={t("现在没有活动，晚点再来看看吧", "No offers are running now. Come back later.")}
        >
          {({ campaign, title, kind, status }) => (
            <Item
              key={campaign}
              to={{ campaign }}
              lead={<Badge icon={kind === "queue" ? "ticket" : "people"} />}
              title={<b>{title}</b>}
              detail={kind === "queue" ? t("排队领奖励", "Queue for a reward") : t("和好友一起拼", "Buy together")}
              end={<span class="tag">{CAMPAIGN_STATUS[status]}</span>}
            />
          )}
        </List>
      </section>
    </>
  );
}
