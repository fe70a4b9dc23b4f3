// The kinds of value that a form takes: how each is shown as text, and read back.

import { t } from "../../shared/language";
import { parseFen, yuan as showYuan } from "../../shared/money";
import { storeNames } from "../shop";
import { instantMs, localMinute } from "../zone";

/** What `read` throws; its message is for the person typing. */
export class Invalid extends Error {}

export interface Input {
  control: "text" | "password" | "date" | "time" | "datetime-local" | "file" | "textarea" | "select" | "checkboxes";
  /** Labels by value. */
  options?: Record<string, string>;
  unit?: string;
  keyboard?: "numeric" | "decimal";
  show: (value: unknown) => string;
  /** Never given blank text. */
  read: (text: string) => unknown;
}

const MAX_FILE_MB = 11;

function expect(isValid: boolean, chinese: string, english: string): asserts isValid {
  if (!isValid) throw new Invalid(t(chinese, english));
}

function withLength(text: string, min: number, max: number): string {
  const chars = Array.from(text).length;
  expect(chars >= min, `至少 ${min} 个字符`, `Use at least ${min} characters.`);
  expect(chars <= max, `最多 ${max} 个字符`, `Use at most ${max} characters.`);
  return text;
}

const plain = (control: Input["control"]): Input => ({ control, show: String, read: (text) => text });

export const day = plain("date");
export const pasted = plain("textarea");
/** Its text is the file in base64. */
export const file: Input = {
  ...plain("file"),
  read(base64) {
    expect(
      base64.length * 0.75 <= MAX_FILE_MB * 1e6,
      `文件不能超过 ${MAX_FILE_MB} MB`,
      `The file is over ${MAX_FILE_MB} MB.`,
    );
    return base64;
  },
};

export const timeOfDay: Input = { ...plain("time"), show: (time) => String(time).replace(/(:\d\d):00$/, "$1") };

export function text(maxChars: number, control: Input["control"] = "text"): Input {
  return { ...plain(control), read: (text) => withLength(text.trim(), 1, maxChars) };
}

export function password(minChars: number): Input {
  return { ...plain("password"), read: (text) => withLength(text, minChars, 128) };
}

export function id(maxChars = 64): Input {
  return {
    ...plain("text"),
    read(text) {
      expect(/^[\w-]+$/.test(text.trim()), "只能使用字母、数字、- 和 _", "Use only letters, digits, - and _.");
      return withLength(text.trim(), 1, maxChars);
    },
  };
}

export function whole(min: number, max: number, unit?: string): Input {
  return {
    ...plain("text"),
    unit,
    keyboard: "numeric",
    read(text) {
      const digits = text.normalize("NFKC").trim();
      const isValid = /^\d+$/.test(digits) && Number(digits) >= min && Number(digits) <= max;
      expect(isValid, `请输入 ${min} 到 ${max} 的整数`, `Enter a whole number from ${min} to ${max}.`);
      return Number(digits);
    },
  };
}

const UNITS = {
  seconds: [1, t("秒", "seconds")],
  minutes: [60, t("分钟", "minutes")],
  hours: [3600, t("小时", "hours")],
  days: [86_400, t("天", "days")],
} as const;

/** Seconds on the wire. It takes fractions, as a backend may have set any number of seconds. */
export function span(shownIn: keyof typeof UNITS, max: number, minS = 1): Input {
  const [unitS, unit] = UNITS[shownIn];
  return {
    control: "text",
    unit,
    keyboard: "decimal",
    show: (seconds) => String(Number((Number(seconds) / unitS).toFixed(6))),
    read(text) {
      const seconds = Math.round(Number(text.normalize("NFKC").replace("。", ".")) * unitS);
      expect(
        seconds >= minS && seconds <= max * unitS,
        `请输入不超过 ${max} 的正数`,
        `Enter a positive number up to ${max}.`,
      );
      return seconds;
    },
  };
}

/** Fen on the wire. */
export const yuan: Input = {
  control: "text",
  unit: t("元", "yuan"),
  keyboard: "decimal",
  show: (fen) => showYuan(Number(fen)).replace(/\.00$/, ""),
  read(text) {
    const fen = /^0+(\.0*)?$/.test(text.trim()) ? 0 : parseFen(text);
    expect(
      fen !== undefined,
      "请输入金额，最多两位小数，如 9.90",
      "Enter an amount such as 9.90, with at most two decimals.",
    );
    return fen;
  },
};

export const instant: Input = {
  control: "datetime-local",
  show: (atMs) => localMinute(Number(atMs)).replace(" ", "T"),
  read(text) {
    expect(/^2\d{3}-/.test(text), "年份有误", "Check the year.");
    return instantMs(text);
  },
};

export function oneOf(options: Record<string, string>): Input {
  return { ...plain("select"), options };
}

export const onOrOff: Input = {
  ...oneOf({ true: t("开启", "On"), false: t("关闭", "Off") }),
  read: (text) => text === "true",
};

/** One item a line. */
export const lines: Input = {
  control: "textarea",
  show: (items) => (items as string[]).join("\n"),
  read: (text) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
};

export function someStores(): Input {
  return { ...lines, control: "checkboxes", options: storeNames };
}
