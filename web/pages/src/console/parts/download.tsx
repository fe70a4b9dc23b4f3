import { RallycastError } from "rallycast-client";

import { serverUrl } from "../../shared/config";
import { t } from "../../shared/language";
import { session } from "../session";
import { Button } from "./layout";

/** Long enough for the browser to have started saving. */
const BLOB_LIFE_MS = 60_000;

interface Export {
  what: "report" | "statement" | "tickets" | "rewards";
  campaign?: string;
  store?: string;
  from?: string;
  to?: string;
  by?: string;
}

export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFE_MS);
}

/** The whole file is read before it is saved, so one that was cut short is never taken for whole. */
async function download(request: Export, format: string): Promise<void> {
  const response = await fetch(`${serverUrl}v1/export`, {
    method: "POST",
    headers: { authorization: `Bearer ${session.token}`, "content-type": "application/json" },
    body: JSON.stringify({ ...request, format, language: t("zh", "en") }),
  });
  if (!response.ok) throw new RallycastError(((await response.json()) as { error: RallycastError }).error);
  const { what, campaign, store, from, to } = request;
  saveFile(`${[what, campaign, store, from, to].filter(Boolean).join("_")}.${format}`, await response.blob());
}

export function ExportButtons(request: Export) {
  return (
    <>
      <Button act={() => download(request, "xlsx")}>{t("导出 Excel", "Export xlsx")}</Button>
      <Button act={() => download(request, "csv")}>{t("导出 CSV", "Export CSV")}</Button>
    </>
  );
}
