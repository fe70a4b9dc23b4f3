// The parts of a spec, as the sections of a form.

import { t } from "../../shared/language";
import type { Field, Texts } from "../parts/fields";
import type { Section } from "../parts/form";
import { id, instant, lines, oneOf, onOrOff, someStores, span, text, whole, yuan } from "../parts/inputs";
import { server } from "../shop";
import { OFFER_KIND, WORDS } from "../words";

const MAX_COUNT = 100_000_000;
export const NO_LIMIT = t("不限", "No limit");
const NONE = t("无", "None");

const is =
  (path: string, ...values: string[]) =>
  (texts: Texts) =>
    values.includes(texts[path] ?? "");

export const TITLE: Field = { path: "title", label: WORDS.title, input: text(128) };

export const SMALL_PRINT: Field[] = [
  { path: "rules_text", label: t("活动规则说明", "Rules for shoppers"), input: text(8000, "textarea"), blank: NONE },
  {
    path: "goods",
    label: t("适用商品", "Goods"),
    input: lines,
    blank: t("全部商品；或每行一个编号", "All goods, or one id a line"),
  },
];

export function idField(path: string, maxChars: number, isEdit: boolean): Field {
  const codes = isEdit ? {} : { conflict: t("此编号已被使用", "This id is taken.") };
  return {
    path,
    label: WORDS.id,
    hint: t("用于链接，之后不能修改", "It is part of links, and cannot change."),
    input: id(maxChars),
    isFixed: isEdit,
    codes,
  };
}

export function basics(isEdit: boolean): Section {
  const hint = t(`门店时区 ${server.time_zone}`, `The shop’s time: ${server.time_zone}`);
  return {
    title: t("基本信息", "Basics"),
    fields: [
      TITLE,
      idField("campaign", 64, isEdit),
      {
        path: "stores",
        label: WORDS.stores,
        input: someStores(),
        blank: "",
        hint: t("不选表示全部门店", "Tick none for every store."),
      },
      {
        path: "starts_at_ms",
        label: t("开始时间", "Starts"),
        input: instant,
        blank: "",
        hint: `${t("留空则立即开始。", "Blank for now. ")}${hint}`,
        refused: t("活动开始后不能修改", "This cannot change once the campaign has started."),
      },
      {
        path: "ends_at_ms",
        label: t("结束时间", "Ends"),
        input: instant,
        blank: "",
        hint: `${t("可留空。", "It may be blank. ")}${hint}`,
        refused: t(
          "须晚于现在和开始时间；“结束时开奖”必须填写",
          "This must be after now and after the start. Winning at the close needs it.",
        ),
      },
      ...SMALL_PRINT,
    ],
  };
}

/** With `blank`, there may be no offer at all. */
export function offerFields(name: string, label: string, blank?: string): Field[] {
  const kindIs = (...kinds: string[]) => is(`${name}.kind`, ...kinds);
  const isCoupon = kindIs("free_order", "amount_off", "percent_off");
  const upTo = t("最高抵扣", "Up to");
  const fields: Field[] = [
    { path: "kind", label, input: oneOf(OFFER_KIND), blank },
    { path: "amount_fen", label: t("立减金额", "Amount off"), input: yuan, when: kindIs("amount_off") },
    {
      path: "percent",
      label: t("减免比例", "Percent off"),
      hint: t("填 20 即八折", undefined),
      input: whole(1, 99, "%"),
      when: kindIs("percent_off"),
    },
    { path: "points", label: OFFER_KIND.points, input: whole(1, 1e9), when: kindIs("points") },
    { path: "up_to_fen", label: upTo, input: yuan, when: kindIs("free_order") },
    { path: "up_to_fen", label: upTo, input: yuan, blank: NO_LIMIT, when: kindIs("percent_off") },
    {
      path: "min_spend_fen",
      label: t("使用门槛", "On orders from"),
      input: yuan,
      blank: NO_LIMIT,
      when: kindIs("amount_off", "percent_off"),
    },
    { path: "valid_s", label: t("有效期", "Valid for"), input: span("days", 3650), blank: "30", when: isCoupon },
    {
      path: "expires_at_ms",
      label: t("或有效至", "Or valid until"),
      input: instant,
      blank: "",
      when: isCoupon,
      check: (texts) =>
        !!texts[`${name}.valid_s`] &&
        !!texts[`${name}.expires_at_ms`] &&
        t("有效期与此项只能填一个", "Give this or the days, not both."),
    },
    {
      path: "stores",
      label: t("可用门店", "Usable at"),
      input: someStores(),
      blank: "",
      hint: t("不选则不另作限制", "Tick none to add no limit."),
      when: isCoupon,
    },
    {
      path: "goods",
      label: t("可用商品", "Usable on"),
      input: lines,
      blank: t("不另作限制；或每行一个编号", "No further limit, or one id a line"),
      when: isCoupon,
    },
  ];
  return fields.map((field) => ({ ...field, path: `${name}.${field.path}` }));
}

const RELEASE_MODE = {
  manual: t("店员叫号", "Staff call them"),
  auto: t("自动放号", "Automatically"),
  at_close: t("结束时开奖", "At the close"),
};

const hasBoosts = is("$boost", "places", "seconds");
const BOOST_KIND_IS_FIXED = t(
  "有人排队后，不能改为或取消“按时间”助力",
  "Once there are tickets, boosts cannot change to or from time.",
);

const QUEUE: Field[] = [
  {
    path: "queue.quota",
    label: t("中奖名额", "Winners in all"),
    input: whole(1, MAX_COUNT),
    refused: t("不能少于已中奖人数", "More than this have won already."),
  },
  { path: "queue.release.mode", label: t("放号方式", "How tickets win"), input: oneOf(RELEASE_MODE) },
  {
    path: "queue.release.per_minute",
    label: t("每分钟放号", "Winners a minute"),
    input: whole(1, 600_000),
    blank: NO_LIMIT,
    when: is("queue.release.mode", "auto"),
    check: (texts) =>
      !["per_minute", "min_wait_s", "min_boosts"].some((name) =>
        (texts[`queue.release.${name}`] ?? "0").replace(/^0$/, ""),
      ) && t("请填写速度、最短等待或最少助力", "Give a pace, a least wait or a least number of boosts."),
  },
  {
    path: "queue.release.min_wait_s",
    label: t("最短等待", "Least wait"),
    input: span("minutes", 43_200, 0),
    blank: NONE,
  },
  {
    path: "queue.min_spend_fen",
    label: t("参与需消费", "Spend needed to join"),
    hint: t(
      "填写后，只能由收银系统凭订单为顾客排队",
      "With this, only your till can join a shopper, with their order.",
    ),
    input: yuan,
    blank: NONE,
  },
  {
    path: "queue.idle_timeout_s",
    label: t("离开多久移出队列", "Drop the absent after"),
    input: span("minutes", 1440),
    blank: t("不移出", "Never"),
  },
  { path: "queue.notify_rank", label: t("排到第几位时提醒", "Remind from place"), input: whole(0, 20), blank: "3" },
];

const BOOSTS: Field[] = [
  {
    path: "$boost",
    label: t("好友助力", "A friend’s boost"),
    input: oneOf({ places: t("按名次前进", "Gains places"), seconds: t("按时间提前", "Gains time") }),
    blank: t("不开启", "No boosts"),
  },
  {
    path: "queue.boost.places",
    label: t("每次前进名次", "Places a boost"),
    input: whole(1, MAX_COUNT),
    when: is("$boost", "places"),
    refused: BOOST_KIND_IS_FIXED,
  },
  {
    path: "queue.boost.seconds",
    label: t("每次提前", "Time a boost"),
    input: span("seconds", 86_400),
    when: is("$boost", "seconds"),
    refused: BOOST_KIND_IS_FIXED,
  },
  {
    path: "queue.boost.max_per_ticket",
    label: t("每个号最多被助力", "Most boosts on a ticket"),
    input: whole(1, 60_000),
    blank: "10",
    when: hasBoosts,
  },
  {
    path: "queue.boost.max_per_helper",
    label: t("每人最多助力", "Most boosts by a helper"),
    input: whole(1, 1e6),
    blank: "3",
    when: hasBoosts,
  },
  {
    path: "queue.release.min_boosts",
    label: t("中奖最少助力", "Boosts needed to win"),
    input: whole(0, 60_000),
    blank: NONE,
    when: hasBoosts,
    refused: t("不能超过每个号最多被助力的次数", "This is more than a ticket can get."),
  },
  {
    path: "helper_points",
    label: t("助力者得积分", "Points for a helper"),
    input: whole(1, 1e6),
    blank: NONE,
    when: hasBoosts,
  },
];

function cap(path: string, label: string, byDefault: number): Field {
  return {
    path: `risk.${path}`,
    label,
    input: whole(0, 1000),
    blank: String(byDefault),
    hint: t("0 为关闭", "0 turns it off."),
  };
}

const JOIN_RISK: Field[] = [
  cap("joins.device", t("每台设备可参与账号数", "Accounts that join on a device"), 1),
  cap("joins.phone", t("每个手机号可参与账号数", "Accounts that join on a phone number"), 1),
  cap("joins.address", t("每个 IP 可参与账号数", "Accounts that join from an address"), 0),
];

const BOOST_RISK: Field[] = [
  cap("boosts.device", t("每台设备可助力账号数", "Helpers on a device"), 2),
  cap("boosts.phone", t("每个手机号可助力账号数", "Helpers on a phone number"), 1),
  cap("boosts.address", t("每个 IP 可助力账号数", "Helpers from an address"), 0),
  cap("burst_boosts", t("集中助力预警：次数", "Flag a burst of this many boosts"), 8),
  {
    path: "risk.burst_s",
    label: t("集中助力预警：时间内", "A burst is within"),
    input: span("seconds", 86_400),
    blank: "10",
  },
  cap("crowded_device", t("一机多号预警：账号数", "Alert at this many accounts on a device"), 4),
  {
    path: "risk.rings",
    label: t("互相助力预警", "Flag rings of helpers"),
    input: onOrOff,
    blank: t("默认（开启）", "Default (on)"),
  },
];

const RISK_TITLE = t("风控", "Risk control");

export function queueSections(): Section[] {
  return [
    { title: t("排队规则", "The queue"), fields: QUEUE },
    { title: t("助力", "Boosts"), fields: BOOSTS },
    { title: WORDS.reward, fields: offerFields("reward", t("中奖奖励", "Winners get"), NONE) },
    {
      title: t("安慰奖", "Consolation"),
      isFolded: true,
      fields: offerFields("consolation", t("未中奖者获得", "Those who miss get"), NONE),
    },
    { title: RISK_TITLE, isFolded: true, fields: [...JOIN_RISK, ...BOOST_RISK] },
  ];
}

export function groupSections(isEdit: boolean): Section[] {
  const fields: Field[] = [
    { path: "size", label: t("成团规模", "Group size"), input: whole(2, 1000) },
    {
      path: "counts",
      label: t("规模按", "The size counts"),
      input: oneOf({ people: t("人数", "People"), units: t("件数", "Units") }),
      isFixed: isEdit,
    },
    {
      path: "min_size",
      label: t("到期最低成团规模", "Least size at expiry"),
      input: whole(2, 1000),
      blank: t("必须满员", "It must fill"),
      refused: t("不能大于成团规模", "This is above the group size."),
    },
    { path: "price_fen", label: t("拼团价", "Group price"), input: yuan },
    { path: "list_price_fen", label: t("原价", "Usual price"), input: yuan, blank: NONE },
    {
      path: "leader_price_fen",
      label: t("开团价", "The opener’s price"),
      input: yuan,
      blank: t("同拼团价", "The same"),
    },
    {
      path: "stock",
      label: t("库存", "Stock"),
      input: whole(1, MAX_COUNT),
      refused: t("不能少于已售和已占用的数量", "More than this are held or sold already."),
    },
    { path: "max_per_user", label: t("每人限购", "Most units a person"), input: whole(1, 1e6), blank: "1" },
    { path: "expires_in_s", label: t("成团时限", "A group expires after"), input: span("hours", 720) },
    { path: "hold_s", label: t("付款时限", "Time to pay"), input: span("minutes", 1440), blank: "5" },
    {
      path: "checkout",
      label: t("收款方式", "Who takes the money"),
      hint: server.cashier ? undefined : t("尚未开通在线支付", "This server has no cashier for paying online."),
      input: oneOf({
        cashier: t("在线支付", "The cashier, online"),
        merchant: t("商家自己的收银系统", "Your own checkout"),
      }),
      isFixed: isEdit,
    },
  ];
  return [
    { title: t("拼团规则", "The groups"), fields: fields.map((field) => ({ ...field, path: `group.${field.path}` })) },
    { title: WORDS.reward, fields: offerFields("reward", t("成团额外奖励", "Members also get"), NONE) },
    { title: RISK_TITLE, isFolded: true, fields: JOIN_RISK },
  ];
}
