import "./shop.css";

import type { ComponentChild } from "preact";

import type { Query } from "../shared/address";
import { Brand, mount } from "../shared/brand";
import { config } from "../shared/config";
import { ConnectionBanner } from "../shared/connection";
import { Icon, type IconName } from "../shared/icon";
import { LanguageSwitch, t } from "../shared/language";
import { Link, useQuery } from "../shared/route";
import { CampaignPage } from "./campaign";
import { currentStore } from "./current-store";
import { GroupPage } from "./group/group";
import { News } from "./news";
import { PacketsPage } from "./packet/lists";
import { PacketPage } from "./packet/packet";
import { SendPage } from "./packet/send";
import { InvitePage } from "./queue/invite";
import { RewardsPage } from "./reward/centre";
import { SignedOut, startSession } from "./sign-in";
import { StorePage } from "./store";
import { WalletPage } from "./wallet";

type Tab = "offers" | "packets" | "wallet" | "rewards";

const TABS: { view: Tab; icon: IconName; label: string; needsCashier?: true }[] = [
  { view: "offers", icon: "shop", label: t("活动", "Offers") },
  { view: "packets", icon: "packet", label: t("红包", "Packets"), needsCashier: true },
  { view: "wallet", icon: "wallet", label: t("钱包", "Wallet"), needsCashier: true },
  { view: "rewards", icon: "gift", label: t("我的", "Rewards") },
];

function pageFor({ campaign, invite, group, packet, view }: Query): [Tab, ComponentChild] {
  const store = currentStore();
  if (campaign) return ["offers", <CampaignPage id={campaign} />];
  if (invite) return ["offers", <InvitePage invite={invite} />];
  if (group) return ["offers", <GroupPage id={group} />];
  if (packet) return ["packets", <PacketPage id={packet} />];
  if (view === "send") return ["packets", <SendPage />];
  if (view === "packets") return [view, <PacketsPage />];
  if (view === "wallet") return [view, <WalletPage />];
  if (view === "rewards") return [view, <RewardsPage />];
  return ["offers", <StorePage store={store} />];
}

function Shop() {
  const query = useQuery();
  const [tab, page] = pageFor(query);
  return (
    <>
      <ConnectionBanner />
      <main key={JSON.stringify(query)}>{page}</main>
      <News />
      <nav>
        {TABS.filter(({ needsCashier }) => !needsCashier || config.money).map(({ view, icon, label }) => (
          <Link key={view} to={{ view }} isCurrent={view === tab}>
            <Icon name={icon} />
            {label}
          </Link>
        ))}
      </nav>
    </>
  );
}

function show(body: ComponentChild) {
  mount(
    <>
      <header class="row">
        <Brand />
        <LanguageSwitch />
      </header>
      {body}
    </>,
  );
}

if (startSession(() => show(<SignedOut />))) show(<Shop />);
