import { useEffect, useRef, useState } from "preact/hooks";
import type { RequestOf } from "rallycast-client";

import { client } from "../shared/connection";
import type { Loaded } from "../shared/data";
import { t } from "../shared/language";
import { money } from "../shared/money";
import { openSheet } from "../shared/sheet";
import { recall, remember } from "../shared/storage";
import { describeOffer, type Reward } from "../shared/wire";
import { Camera, canScan } from "./camera";
import type { Field, Texts } from "./parts/fields";
import { Form } from "./parts/form";
import { oneOf, text, yuan } from "./parts/inputs";
import { Button, Card, Facts, Refusal, Screen, Tag } from "./parts/layout";
import { askToReverse, mayReverse } from "./rewards";
import type { ScreenProps } from "./shell";
import { describeStores, storeName, storeNames } from "./shop";
import { STATUS, WORDS } from "./words";
import { localMinute } from "./zone";

const COUNTER_STORE = "console.counter_store";
const NO_SUCH_CODE = t("没有这个券码，请核对", "There is no such code. Check it.");

function redemptionFields({ kind, min_spend_fen }: Reward): Field[] {
  const blank = min_spend_fen ? undefined : t("选填", "Optional");
  const when = () => kind !== "pickup";
  const needs = (own: string, other: string) => (texts: Texts) =>
    !texts[own] && !!texts[other] && t("订单号和金额须一起填写", "An order needs both its id and its amount.");
  return [
    {
      path: "store",
      label: t("核销门店", "At the store"),
      input: oneOf(storeNames),
      when: () => Object.keys(storeNames).length > 0,
      codes: { wrong_store: t("此券不能在这家门店使用", "This reward is not for that store.") },
    },
    {
      path: "order.amount_fen",
      label: t("订单金额", "Order amount"),
      input: yuan,
      blank,
      when,
      check: needs("order.amount_fen", "order.id"),
      codes: { not_eligible: t("未达到使用门槛", "This is below the reward’s least spend.") },
    },
    {
      path: "order.id",
      label: t("订单号", "Order id"),
      input: text(128),
      blank,
      when,
      check: needs("order.id", "order.amount_fen"),
    },
  ];
}

/** `isFresh` tells a redemption made just now from an earlier one, which must not be honoured twice. */
function Voucher({
  reward,
  isFresh,
  changed,
}: {
  reward: Reward;
  isFresh: boolean;
  changed: (reward: Reward) => void;
}) {
  const { code, status, redemption } = reward;
  const redeem = async (fields: RequestOf<"reward.redeem">, { key }: { key: string }) => {
    changed(await client.call("reward.redeem", { ...fields, code, key }));
    remember(COUNTER_STORE, fields.store ?? "");
  };
  const reverse = async () => {
    const reversed = await askToReverse(reward);
    if (reversed) changed(reversed);
  };
  const lastStore = recall(COUNTER_STORE);
  return (
    <Card title={describeOffer(reward)} note={reward.title} actions={<Tag status={status} />}>
      {status !== "available" && (
        <p class={`notice verdict ${isFresh ? "good" : "bad"}`} role="status">
          {isFresh
            ? t("核销成功", "Redeemed just now")
            : t(`不能使用：${STATUS[status]}`, `Do not accept: ${status === "redeemed" ? "used before" : status}`)}
        </p>
      )}
      <Facts
        look="lines"
        facts={[
          typeof redemption?.discount_fen === "number" && [
            t("本单减免", "Take off"),
            <b>{money(redemption.discount_fen)}</b>,
          ],
          [t("券码", "Code"), code],
          redemption
            ? [t("核销于", "Redeemed"), `${localMinute(redemption.at_ms)} ${storeName(redemption.store)}`]
            : [t("有效至", "Valid until"), localMinute(reward.expires_at_ms)],
          [WORDS.stores, describeStores(reward.stores)],
          reward.goods && [t("适用商品", "Goods"), reward.goods.join(", ")],
        ]}
      />
      {status === "available" && (
        <Form
          fields={redemptionFields(reward)}
          initial={{ store: lastStore && Object.hasOwn(storeNames, lastStore) ? lastStore : undefined }}
          wording={{ expired: t("此券已过期或已作废", "This reward has expired or is void.") }}
          button={t("确认核销", "Redeem")}
          submit={redeem}
        />
      )}
      {mayReverse(reward) && <Button act={reverse}>{t("撤销核销", "Undo")}</Button>}
    </Card>
  );
}

export function Counter({ title }: ScreenProps) {
  const field = useRef<HTMLInputElement>(null);
  const lastLookUp = useRef(0);
  const [found, setFound] = useState<Loaded<Reward> & { isFresh?: boolean }>({});

  useEffect(() => {
    // A scanner types wherever the focus is, and its Enter would press the button that was last used.
    const catchScanner = ({ key, target, ctrlKey, metaKey }: KeyboardEvent) => {
      const isTyping = target instanceof Element && target.closest("input, [role=dialog]");
      if (/^\w$/.test(key) && !isTyping && !ctrlKey && !metaKey) field.current?.focus();
    };
    field.current?.focus();
    addEventListener("keydown", catchScanner);
    return () => removeEventListener("keydown", catchScanner);
  }, []);

  const lookUp = (code: string) => {
    const turn = ++lastLookUp.current;
    setFound({});
    client.call("reward.find", { code }).then(
      (data) => turn === lastLookUp.current && setFound({ data }),
      (error: unknown) => turn === lastLookUp.current && setFound({ error }),
    );
  };
  const submit = (event: Event) => {
    event.preventDefault();
    if (!field.current?.value.trim()) return;
    lookUp(field.current.value.trim());
    field.current.value = "";
  };
  const scan = async () => {
    const code = await openSheet<string>(t("对准顾客的二维码", "Point at the shopper’s code"), (close) => (
      <>
        <Camera found={close} />
        <Button act={() => close()}>{t("取消", "Cancel")}</Button>
      </>
    ));
    if (code) lookUp(code);
  };
  const changed = (data: Reward) => setFound({ data, isFresh: data.status === "redeemed" });

  return (
    <div class="counter">
      <Screen
        title={title}
        note={t("输入券码，或用扫码枪扫描", "Type the code, or use a scanner.")}
        actions={canScan && <Button act={scan}>{t("用相机扫码", "Use the camera")}</Button>}
      >
        <form class="entry" onSubmit={submit}>
          <input
            ref={field}
            aria-label={t("券码", "Code")}
            placeholder="XXXX-XXXX-XXXX"
            autocomplete="off"
            autocapitalize="characters"
            spellcheck={false}
          />
          <button class="button">{t("查询", "Look up")}</button>
        </form>
        <Refusal error={found.error} wording={{ not_found: NO_SUCH_CODE, bad_request: NO_SUCH_CODE }} />
        {found.data && (
          <Voucher key={found.data.reward} reward={found.data} isFresh={!!found.isFresh} changed={changed} />
        )}
      </Screen>
    </div>
  );
}
