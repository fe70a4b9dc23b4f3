import type { ComponentChild, ComponentChildren } from "preact";
import { RallycastError } from "rallycast-client";

import { type Loaded, useAction } from "../../shared/data";
import { t } from "../../shared/language";
import { explain, type Wording } from "../../shared/refusals";
import { STATUS, type Status } from "../words";

interface Titled {
  title?: ComponentChild;
  note?: ComponentChild;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

function Heading({ level: Level, title, note, actions }: Titled & { level: "h1" | "h2" }) {
  return (
    <header>
      <div>
        <Level>{title}</Level>
        {note && <p class="muted">{note}</p>}
      </div>
      <div class="actions">{actions}</div>
    </header>
  );
}

/** `primary` is the label and the deed of the screen's main button, for a screen with no other `actions`. */
export function Screen({ primary, ...props }: Titled & { primary?: [string, ButtonProps["act"]] | false }) {
  const button = primary && (
    <Button look="primary" act={primary[1]}>
      {primary[0]}
    </Button>
  );
  return (
    <>
      <Heading level="h1" actions={button} {...props} />
      {props.children}
    </>
  );
}

export function Card(props: Titled) {
  return (
    <section class="card">
      {props.title && <Heading level="h2" {...props} />}
      {props.children}
    </section>
  );
}

export function Tag({ status }: { status: Status }) {
  return <span class={`tag is-${status}`}>{STATUS[status]}</span>;
}

/** A label, a value, and perhaps what the value means. */
export type Fact = [string, ComponentChild, string?];

export function Facts({
  facts,
  look = "tiles",
}: {
  facts: (Fact | false | null | undefined)[];
  look?: "tiles" | "lines";
}) {
  return (
    <dl class={look}>
      {facts.map(
        (fact) =>
          fact && (
            <div key={fact[0]} title={fact[2]}>
              <dt>{fact[0]}</dt>
              <dd>{fact[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

const REFUSALS: Wording = {
  bad_request: t("填写的内容有误", "What was entered is not valid."),
  not_found: t("没有找到", "Nothing was found."),
  not_waiting: t("该号码已不在队列中", "That ticket is no longer waiting."),
  already_redeemed: t("该奖励已核销", "That reward has been redeemed."),
};

/** Without words of its own for a code, it adds the server's, which are in English. */
export function Refusal({ error, wording = {} }: { error: unknown; wording?: Wording }) {
  if (error === undefined) return null;
  const detail = error instanceof RallycastError && !wording[error.code] && error.message;
  return (
    <p class="notice bad" role="alert">
      {explain(error, { ...REFUSALS, ...wording })} {detail && <small lang="en">{detail}</small>}
    </p>
  );
}

/** Old data stays on show when a reload fails, under the error. */
export function Await<Data>({ loaded, children }: { loaded: Loaded<Data>; children: (data: Data) => ComponentChild }) {
  const isLoading = loaded.data === undefined && loaded.error === undefined;
  return (
    <>
      <Refusal error={loaded.error} />
      {isLoading && (
        <p class="empty" aria-busy="true">
          {t("加载中…", "Loading…")}
        </p>
      )}
      {loaded.data !== undefined && children(loaded.data)}
    </>
  );
}

interface ButtonProps {
  look?: "primary" | "danger";
  act: (key: string) => unknown;
  children: ComponentChildren;
}

/** Runs `act`, shows its refusal if there is one, and reloads the screen's data. */
export function Button({ look, act, children }: ButtonProps) {
  const action = useAction();
  return (
    <>
      <button
        type="button"
        class={`button ${look ?? ""}`}
        aria-disabled={action.isBusy}
        onClick={() => action.run(async (key) => await act(key))}
      >
        {children}
      </button>
      <Refusal error={action.error} />
    </>
  );
}
