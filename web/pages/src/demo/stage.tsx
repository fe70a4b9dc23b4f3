import { useEffect, useRef, useState } from "preact/hooks";

import { formatQuery } from "../shared/address";
import { LanguageSwitch, t } from "../shared/language";
import { forgetToken } from "../shared/token";

// The ids are those of `src/cli/demo/shop.rs`.
const STORE = "demo";
const LINK_POLL_MS = 300;

const HAND_OVER = t("把 A 的链接发给 B", "Send A's link to B");
const SEND_STEP = t(`点下方的「${HAND_OVER}」。`, "Send its link to phone B, with the button below.");

const QUEUE = {
  name: t("排队免单", "Queue"),
  query: { campaign: "free-tea" },
  steps: [
    t("在手机 A 上排队。", "Join the queue on phone A."),
    SEND_STEP,
    t(
      "在手机 B 上助力，看 A 的排名和大屏变化，直到 A 排到。",
      "Boost on phone B. Watch A's rank and the board, until A wins.",
    ),
  ],
};

const FEATURES = [
  QUEUE,
  {
    name: t("拼团", "Group buy"),
    query: { campaign: "peaches" },
    steps: [
      t("在手机 A 上开团并模拟支付。", "Start a group on phone A, and pay with play money."),
      SEND_STEP,
      t("在手机 B 上参团，模拟顾客会补满其余位置。", "Join on phone B. Simulated shoppers take the other seats."),
    ],
  },
  {
    name: t("红包", "Red packet"),
    query: { view: "send" },
    steps: [
      t("在手机 A 上发一个红包，比如 20 元 8 个。", "Send a packet on phone A: say ¥20 in 8 shares."),
      SEND_STEP,
      t("在手机 B 上拆红包，再到钱包提现。", "Open it on phone B, then withdraw from the wallet."),
    ],
  },
];

/** A guest who has won cannot queue again. */
function startOver() {
  for (const phone of ["a", "b"]) forgetToken("shop", phone);
  location.reload();
}

export function Stage({ boardToken }: { boardToken: string }) {
  const [feature, setFeature] = useState<(typeof FEATURES)[number]>(QUEUE);
  const [hasLink, setHasLink] = useState(false);
  const [phoneA, phoneB] = [useRef<HTMLIFrameElement>(null), useRef<HTMLIFrameElement>(null)];
  const linkOnA = () => phoneA.current?.contentDocument?.querySelector<HTMLElement>("[data-link]")?.dataset.link;
  useEffect(() => {
    const timer = setInterval(() => setHasLink(Boolean(linkOnA())), LINK_POLL_MS);
    return () => clearInterval(timer);
  }, []);
  const handOver = () => {
    const link = linkOnA();
    // The link may name this machine's address on the network, which is another origin.
    if (link) phoneB.current?.contentWindow?.location.assign(`./${new URL(link).search}`);
  };
  return (
    <>
      <header class="row">
        <h1>Rallycast</h1>
        {FEATURES.map((one) => (
          <button key={one.name} class="pill" aria-pressed={one === feature} onClick={() => setFeature(one)}>
            {one.name}
          </button>
        ))}
        <LanguageSwitch />
      </header>
      <main>
        <div class="television">
          <iframe name="board" title={t("门店大屏", "Board")} src={`board?sound=off#token=${boardToken}`} />
          <ol class="guide">
            {feature.steps.map((step) => (
              <li key={step}>{step}</li>
            ))}
          </ol>
          <button class="pill primary" disabled={!hasLink} onClick={handOver}>
            {HAND_OVER}
          </button>
          <button class="pill" onClick={startOver}>
            {t("换两位新顾客", "Start over as new guests")}
          </button>
        </div>
        <figure class="phone">
          <iframe
            ref={phoneA}
            name="a"
            title={t("手机 A", "Phone A")}
            src={`./${formatQuery({ store: STORE, ...feature.query })}`}
          />
          <figcaption>{t("手机 A：你", "Phone A: you")}</figcaption>
        </figure>
        <figure class="phone">
          <iframe ref={phoneB} name="b" title={t("手机 B", "Phone B")} src={`./${formatQuery({ store: STORE })}`} />
          <figcaption>{t("手机 B：你的好友", "Phone B: your friend")}</figcaption>
        </figure>
      </main>
    </>
  );
}
