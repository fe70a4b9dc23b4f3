import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Query } from "../shared/address";
import { Brand, brandName } from "../shared/brand";
import { ConnectionBanner } from "../shared/connection";
import { useLoad } from "../shared/data";
import { LanguageSwitch, t } from "../shared/language";
import { Link, useQuery } from "../shared/route";
import { Alerts } from "./alerts";
import { Batches } from "./batches";
import { Boards } from "./boards";
import { Campaigns } from "./campaign/campaigns";
import { Series } from "./campaign/series";
import { Counter } from "./counter";
import { Bills } from "./money/bills";
import { Books, Statement } from "./money/books";
import { MoneyHold } from "./money/hold";
import { Jobs, Webhooks } from "./money/jobs";
import { Packets, Payments, Transfers } from "./money/lists";
import { Await } from "./parts/layout";
import { Leaders } from "./people/leaders";
import { Log } from "./people/log";
import { RiskLists } from "./people/risk-lists";
import { Staff } from "./people/staff";
import { UserData } from "./people/user-data";
import { Reports } from "./report/report";
import { Rewards } from "./rewards";
import { isAdmin, session, signOut } from "./session";
import { loadShop, server } from "./shop";
import { Stores } from "./stores";
import { ROLE } from "./words";

export interface ScreenProps {
  title: string;
  query: Query;
}

type Entry = [view: string, title: string, screen: ComponentType<ScreenProps>, least: keyof typeof ROLE];

const MENU: [string, Entry[]][] = [
  [
    t("经营", "Run"),
    [
      ["campaigns", t("活动", "Campaigns"), Campaigns, "staff"],
      ["series", t("每日活动", "Daily series"), Series, "admin"],
      ["counter", t("核销", "Counter"), Counter, "staff"],
      ["alerts", t("风险预警", "Alerts"), Alerts, "staff"],
      ["rewards", t("奖励明细", "Rewards"), Rewards, "staff"],
      ["batches", t("批量发放", "Batch issue"), Batches, "admin"],
      ["reports", t("报表", "Reports"), Reports, "staff"],
    ],
  ],
  [
    t("资金", "Money"),
    [
      ["payments", t("收款", "Payments"), Payments, "admin"],
      ["transfers", t("退款与提现", "Refunds and payouts"), Transfers, "admin"],
      ["packets", t("进行中的红包", "Running packets"), Packets, "admin"],
      ["statement", t("对账单", "Statement"), Statement, "admin"],
      ["books", t("账目核对", "Check the books"), Books, "admin"],
      ["bills", t("微信账单", "WeChat Pay bills"), Bills, "admin"],
      ["jobs", t("搁置任务", "Parked jobs"), Jobs, "admin"],
      ["webhooks", t("Webhook 日志", "Webhook log"), Webhooks, "admin"],
    ],
  ],
  [
    t("管理", "Manage"),
    [
      ["stores", t("门店", "Stores"), Stores, "staff"],
      ["boards", t("大屏", "Boards"), Boards, "staff"],
      ["staff", t("员工", "Staff"), Staff, "admin"],
      ["leaders", t("团长", "Leaders"), Leaders, "admin"],
      ["risk", t("黑白名单", "Block and allow"), RiskLists, "admin"],
      ["user", t("用户数据", "User data"), UserData, "admin"],
      ["log", t("操作日志", "Staff log"), Log, "admin"],
    ],
  ],
];

export function Shell() {
  const query = useQuery();
  const shop = useLoad(loadShop);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const hasBills = shop.data && server.cashier === "wechat";
  const menu = MENU.map(([group, entries]) => ({
    group,
    entries: entries.filter(([view, , , least]) => (least === "staff" || isAdmin()) && (view !== "bills" || hasBills)),
  }));
  const allowed = menu.flatMap(({ entries }) => entries);
  const [current, title = "", Screen] = allowed.find(([view]) => view === query.view) ?? allowed[0] ?? [];
  useEffect(() => {
    document.title = `${title} · ${brandName}`;
  }, [title]);
  return (
    <div class="shell">
      <ConnectionBanner />
      <aside class={isMenuOpen ? "is-open" : undefined}>
        <header>
          <Brand />
          <button class="button" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
            {t("菜单", "Menu")}
          </button>
        </header>
        <nav onClick={() => setMenuOpen(false)}>
          {menu.map(({ group, entries }) => [
            entries.length > 0 && <small>{group}</small>,
            entries.map(([view, title]) => (
              <Link key={view} to={{ view }} isCurrent={view === current}>
                {title}
              </Link>
            )),
          ])}
        </nav>
        <footer>
          <small>
            {session.account.name} · {isAdmin() ? ROLE.admin : ROLE.staff}
          </small>
          <small>{shop.data && server.time_zone}</small>
          <LanguageSwitch /> · <button onClick={() => void signOut()}>{t("退出登录", "Sign out")}</button>
        </footer>
      </aside>
      <main key={JSON.stringify(query)}>
        {shop.data && isAdmin() && <MoneyHold />}
        <Await loaded={shop}>{() => Screen && <Screen title={title} query={query} />}</Await>
      </main>
    </div>
  );
}
