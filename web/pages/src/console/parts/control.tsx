import { useState } from "preact/hooks";

import { t } from "../../shared/language";
import type { Field } from "./fields";

interface Props {
  field: Field;
  text: string;
  fault?: string;
  change: (text: string) => void;
}

let controlCount = 0;

function readBase64(file: File | undefined, done: (base64: string) => void): void {
  const reader = new FileReader();
  reader.onloadend = () => done(typeof reader.result === "string" ? reader.result.replace(/^[^,]*,?/, "") : "");
  if (file) reader.readAsDataURL(file);
  else done("");
}

function Checkboxes({ field: { input }, text, change }: Props) {
  const chosen = text.split("\n").filter(Boolean);
  // A backend may have named a store that is not on offer here, and it must not be dropped unseen.
  const [strangers] = useState(chosen.map((value): [string, string] => [value, value]));
  const options = [...new Map([...strangers, ...Object.entries(input.options ?? {})])];
  const toggle = (value: string) => (chosen.includes(value) ? chosen.filter((it) => it !== value) : [...chosen, value]);
  return (
    <>
      {options.length === 0 && <small>{t("还没有门店", "There are no stores yet.")}</small>}
      {options.map(([value, label]) => (
        <label key={value}>
          <input type="checkbox" checked={chosen.includes(value)} onChange={() => change(toggle(value).join("\n"))} />
          {label}
        </label>
      ))}
    </>
  );
}

function Entry(props: Props & { id: string }) {
  const { id, field, text, fault, change } = props;
  const { control, options = {}, keyboard } = field.input;
  const common = {
    id,
    disabled: field.isFixed,
    "aria-invalid": !!fault,
    "aria-describedby": `${id}-note`,
    ...field.attributes,
  };
  const typed = {
    ...common,
    value: text,
    onInput: (event: { currentTarget: { value: string } }) => change(event.currentTarget.value),
  };
  switch (control) {
    case "checkboxes":
      return (
        <div class="checkboxes" role="group" aria-label={field.label} tabIndex={-1} {...common}>
          <Checkboxes {...props} />
        </div>
      );
    case "select":
      return (
        <select {...typed}>
          {field.blank !== undefined && <option value="">{field.blank}</option>}
          {Object.entries(options).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      );
    case "textarea":
      return <textarea rows={2} placeholder={field.blank} {...typed} />;
    case "file":
      return <input type="file" {...common} onChange={(event) => readBase64(event.currentTarget.files?.[0], change)} />;
    default:
      return <input type={control} inputMode={keyboard} placeholder={field.blank} autocomplete="off" {...typed} />;
  }
}

/** One field: its label, its entry, and its fault or else its hint. */
export function Control(props: Props) {
  const [id] = useState(() => `control-${++controlCount}`);
  const { label, input, hint } = props.field;
  return (
    <div class={`field of-${input.control}`}>
      <label for={id}>{label}</label>
      <div class="entry">
        <Entry id={id} {...props} />
        {input.unit && <span>{input.unit}</span>}
      </div>
      <small id={`${id}-note`} class={props.fault ? "fault" : undefined}>
        {props.fault ?? hint}
      </small>
    </div>
  );
}
