import { formatQuery, parseQuery } from "./address";
import { config } from "./config";
import { recall, remember } from "./storage";

const chosen = parseQuery(location.search).lang ?? recall("language") ?? config.language;

export const isChinese = /^zh/i.test(chosen === "auto" ? navigator.language : chosen);
export const locale = isChinese ? "zh-CN" : "en";

/** Every text is written in both languages where it is used, so neither can be missing. */
export function t<Text>(chinese: Text, english: Text): Text {
  return isChinese ? chinese : english;
}

/** An English count with its noun. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

function switchLanguage() {
  remember("language", t("en", "zh"));
  const query = formatQuery({ ...parseQuery(location.search), lang: undefined });
  history.replaceState(null, "", query === "?" ? location.pathname : query);
  location.reload();
}

export function LanguageSwitch() {
  return (
    <button class="language" lang={t("en", "zh-CN")} onClick={switchLanguage}>
      {t("English", "中文")}
    </button>
  );
}
