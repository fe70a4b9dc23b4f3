import type { ComponentChild, ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { useAction } from "../../shared/data";
import type { Wording } from "../../shared/refusals";
import { Control } from "./control";
import { blame, changesBetween, type Field, type Json, shown, type Texts, toTexts, toValues } from "./fields";
import { Refusal } from "./layout";

export interface Section {
  title?: string;
  isFolded?: boolean;
  fields: Field[];
}

export interface Submission {
  /** The same for as long as the outcome is unknown. */
  key: string;
  /** What was edited, as a merge patch. The rest keeps its exact value, even where the form rounds it. */
  changes: Json;
}

interface Props<Values> {
  fields?: Field[];
  sections?: Section[];
  initial?: object;
  button: string;
  isDangerous?: boolean;
  wording?: Wording;
  submit: (values: Values, submission: Submission) => Promise<unknown>;
  onEdit?: () => void;
  /** More buttons. */
  children?: ComponentChildren;
}

function controls(fields: Field[], texts: Texts, faults: Texts, change: (path: string, text: string) => void) {
  return shown(fields, texts).map((field) => (
    <Control
      key={field.path}
      field={field}
      text={texts[field.path] ?? ""}
      fault={faults[field.path]}
      change={(text) => change(field.path, text)}
    />
  ));
}

/** `Values` is what the fields' paths add up to. The server checks it again. */
export function Form<Values>({ fields = [], sections = [{ fields }], initial = {}, ...props }: Props<Values>) {
  const all = sections.flatMap((section) => section.fields);
  const [first] = useState(() => toTexts(all, initial));
  const [texts, setTexts] = useState(first);
  const [faults, setFaults] = useState<Texts>({});
  const [refusal, setRefusal] = useState<{ error?: unknown }>();
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);

  useEffect(() => {
    const invalid = form.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    invalid?.closest("details")?.setAttribute("open", "");
    invalid?.focus();
  }, [refusal]);

  const refuse = (found: Texts, error?: unknown) => {
    setFaults(found);
    setRefusal(Object.keys(found).length ? {} : { error });
  };
  const submit = (event: Event) => {
    event.preventDefault();
    const { values, faults } = toValues(all, texts);
    refuse(faults);
    if (Object.keys(faults).length) return;
    const changes = changesBetween(toValues(all, first).values, values);
    action.run((key) =>
      props.submit(values as Values, { key, changes }).catch((error: unknown) => {
        refuse(blame(shown(all, texts), error), error);
        throw error;
      }),
    );
  };
  const change = (path: string, text: string) => {
    setTexts((old) => ({ ...old, [path]: text }));
    setFaults((old) => ({ ...old, [path]: undefined }));
    props.onEdit?.();
  };

  return (
    <form ref={form} noValidate onSubmit={submit}>
      {sections.map(({ title, isFolded, fields }) => {
        const body = <div class="fields">{controls(fields, texts, faults, change)}</div>;
        if (!title) return body;
        return (
          <details key={title} class="card" open={!isFolded}>
            <summary>{title}</summary>
            {body}
          </details>
        );
      })}
      <Refusal error={refusal?.error} wording={props.wording} />
      <div class="actions">
        <button class={props.isDangerous ? "button primary danger" : "button primary"} disabled={action.isBusy}>
          {props.button}
        </button>
        {props.children}
      </div>
    </form>
  );
}

/** Fields that apply as they are typed. The values are undefined while any is at fault. */
export function useFilters<Values extends object>(
  fields: Field[],
  initial: Partial<Values> = {},
): [Values | undefined, ComponentChild] {
  const [texts, setTexts] = useState(() => toTexts(fields, initial));
  const { values, faults } = toValues(fields, texts);
  const change = (path: string, text: string) => setTexts({ ...texts, [path]: text });
  return [
    Object.keys(faults).length ? undefined : (values as Values),
    <div class="filters">{controls(fields, texts, faults, change)}</div>,
  ];
}
