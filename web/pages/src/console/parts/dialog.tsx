import type { ComponentChild } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Op, RequestOf, ResultOf } from "rallycast-client";

import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { QrCode } from "../../shared/qr";
import type { Wording } from "../../shared/refusals";
import { openSheet } from "../../shared/sheet";
import type { Field } from "./fields";
import { Form } from "./form";
import { text } from "./inputs";

/** The server's own limit for its heavy operations. */
export const SLOW_CALL = { timeoutMs: 600_000 };

export const REASON: Field = {
  path: "reason",
  label: t("操作原因", "Reason"),
  hint: t("将记入操作日志", "It goes into the staff log."),
  input: text(256),
};

interface Question<O extends Op> {
  title: string;
  text?: ComponentChild;
  /** The title, unless given. */
  button?: string;
  op: O;
  /** The part of the request that is not asked for. It may depend on the submission's key. */
  given?: Partial<RequestOf<O>> | ((key: string) => Partial<RequestOf<O>>);
  fields?: Field[];
  initial?: object;
  /** Both ask for a reason. */
  weight?: "explained" | "destructive";
  wording?: Wording;
  /** For an operation that may take minutes. */
  isSlow?: boolean;
  /** Has the last word on the request. */
  prepare?: (request: RequestOf<O>) => Promise<RequestOf<O>>;
}

/** Confirms an operation and asks for its fields. Yields its result, or undefined if it was cancelled. */
export function ask<O extends Op>({
  title,
  op,
  given,
  fields = [],
  weight,
  ...question
}: Question<O>): Promise<ResultOf<O> | undefined> {
  const call = client.call.bind(client) as (op: O, fields: object, options: object) => Promise<ResultOf<O>>;
  const options = question.isSlow ? SLOW_CALL : {};
  return openSheet<ResultOf<O>>(title, (close) => (
    <>
      {question.text && <div>{question.text}</div>}
      <Form<object>
        fields={weight ? [...fields, REASON] : fields}
        initial={question.initial}
        wording={question.wording}
        button={question.button ?? title}
        isDangerous={weight === "destructive"}
        submit={async (values, { key }) => {
          const request = { ...(typeof given === "function" ? given(key) : given), ...values } as RequestOf<O>;
          close(await call(op, (await question.prepare?.(request)) ?? request, options));
        }}
      >
        <button type="button" class="button" onClick={() => close()}>
          {t("取消", "Cancel")}
        </button>
      </Form>
    </>
  ));
}

export function show(title: string, content: ComponentChild): Promise<unknown> {
  return openSheet(title, (close) => (
    <>
      {content}
      <div class="actions">
        <button class="button" onClick={() => close()}>
          {t("关闭", "Close")}
        </button>
      </div>
    </>
  ));
}

/** A link to hand to a person or a screen. */
export function Handover({ link, advice }: { link: string; advice: string }) {
  const field = useRef<HTMLInputElement>(null);
  const [isCopied, setCopied] = useState(false);
  const copy = () => {
    field.current?.select();
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- plain HTTP has no clipboard API
    setCopied(document.execCommand("copy"));
  };
  return (
    <>
      <p>{advice}</p>
      <QrCode text={link} label={t("二维码", "QR code")} />
      <div class="entry">
        <input ref={field} readOnly value={link} aria-label={t("链接", "Link")} />
        <button class="button" onClick={copy}>
          {isCopied ? t("已复制", "Copied") : t("复制", "Copy")}
        </button>
      </div>
    </>
  );
}
