import { useState } from "preact/hooks";

import { client } from "../../shared/connection";
import { useList, useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { money } from "../../shared/money";
import { Link } from "../../shared/route";
import { dateAndTime } from "../../shared/time";
import { nameOrGuest } from "../../shared/wire";
import { Avatar, Choice, Hero, Item, List } from "../parts";
import { DEFAULT_GREETING } from "./packet";

const STATUS = {
  unpaid: t("待支付", "Unpaid"),
  open: t("领取中", "Open"),
  emptied: t("已领完", "Emptied"),
  expired: t("已过期", "Expired"),
};

export function PacketsPage() {
  const [shown, show] = useState<"received" | "sent">("received");
  const isLeader = useLoad(() => client.call("leader.get")).data?.leader;
  return (
    <>
      <Hero title={t("我的红包", "Red packets")} />
      <section class="card">
        {isLeader && (
          <Choice
            value={shown}
            choose={show}
            options={[
              ["received", t("收到的", "Received")],
              ["sent", t("发出的", "Sent")],
            ]}
          />
        )}
        {shown === "sent" ? <Sent /> : <Received />}
      </section>
      {isLeader && (
        <div class="inset pinned">
          <Link class="button" to={{ view: "send" }}>
            {t("发红包", "Send a packet")}
          </Link>
        </div>
      )}
    </>
  );
}

function Received() {
  const packets = useList((after?: number) => client.call("packet.received", { after }));
  return (
    <List list={packets} empty={t("还没有收到红包", "You have not opened a packet yet.")}>
      {({ packet, sender, amount_fen, at_ms }) => (
        <Item
          key={packet}
          to={{ packet }}
          lead={<Avatar {...sender} />}
          title={nameOrGuest(sender.name)}
          detail={dateAndTime(at_ms)}
          end={<b>{money(amount_fen)}</b>}
        />
      )}
    </List>
  );
}

function Sent() {
  const packets = useList((after?: string) => client.call("packet.sent", { after }));
  return (
    <List list={packets} empty={t("还没有发过红包", "You have not sent a packet yet.")}>
      {({ packet, greeting, status, grabbed, count, total_fen, created_at_ms }) => (
        <Item
          key={packet}
          to={{ packet }}
          title={greeting || DEFAULT_GREETING}
          detail={`${dateAndTime(created_at_ms)} · ${STATUS[status]} ${grabbed}/${count}`}
          end={<b>{money(total_fen)}</b>}
        />
      )}
    </List>
  );
}
