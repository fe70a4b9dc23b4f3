import { client } from "../../shared/connection";
import { useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { Countdown } from "../../shared/time";
import { type Campaign, type GroupBoard, nameOrGuest, placesToFill } from "../../shared/wire";
import { Avatar, Facts, Hero, Item, List } from "../parts";
import { go, Link } from "../route";
import { Closed, Rules } from "../rules";
import { type GroupRules, payFor, TakeSeat } from "./seating";

export function GroupOffer({ campaign, rules, board }: { campaign: Campaign; rules: GroupRules; board: GroupBoard }) {
  const seats = useLoad(() => client.call("group.mine")).data?.items;
  const mine = seats?.find(
    (seat) => seat.campaign === campaign.campaign && seat.status === "open" && /held|paid/.test(seat.seat_status),
  );
  return (
    <>
      <Hero title={campaign.title} />
      <section class="card">
        <b class="figure center">
          {rules.price_fen > 0 ? money(rules.price_fen) : t("免费", "Free")}
          {rules.list_price_fen ? <s>{money(rules.list_price_fen)}</s> : null}
        </b>
        <Facts
          facts={[
            [rules.counts === "units" ? t("成团件数", "Items needed") : t("成团人数", "People needed"), rules.size],
            [t("剩余库存", "In stock"), board.remaining],
            [t("正在拼团", "Open groups"), board.open_groups],
          ]}
        />
        {campaign.status === "open" && board.remaining > 0 ? (
          <TakeSeat
            campaign={campaign}
            label={t("我要开团", "Start a group")}
            priceFen={rules.leader_price_fen ?? rules.price_fen}
            maxUnits={Math.min(rules.max_per_user, board.remaining, rules.counts === "units" ? rules.size : Infinity)}
            take={async (choices, key) => {
              const seat = await client.call("group.open", { campaign: campaign.campaign, key, ...choices });
              go({ group: seat.group });
              await payFor(seat);
            }}
          />
        ) : (
          <Closed campaign={campaign} isSoldOut={board.remaining === 0} />
        )}
        {mine && (
          <Link class="button soft" to={{ group: mine.group }}>
            {t("查看我的团", "See my group")}
          </Link>
        )}
      </section>
      {campaign.status === "open" && (
        <section class="card">
          <h2>{t("直接参团", "Or join one")}</h2>
          <List
            list={{ data: board.groups }}
            empty={t("还没有人开团，来做第一个吧", "No group is open. Be the first.")}
          >
            {({ group, leader, size, filled, expires_at_ms }) => (
              <Item
                key={group}
                to={{ group }}
                lead={<Avatar name={leader} />}
                title={nameOrGuest(leader)}
                detail={<Countdown untilMs={expires_at_ms} />}
                end={<b class="accent">{placesToFill(size - filled, rules)}</b>}
              />
            )}
          </List>
        </section>
      )}
      <Rules campaign={campaign} />
    </>
  );
}
