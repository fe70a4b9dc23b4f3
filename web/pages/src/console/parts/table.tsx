import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";

import { type Page, useLoad } from "../../shared/data";
import { t } from "../../shared/language";
import { WORDS } from "../words";
import { Await, Button } from "./layout";

/** A heading, a cell, and how the cell is set. */
export type Column<Row> = [string, (row: Row) => ComponentChild, ("number" | "id" | "prose" | "buttons")?];

export function removeColumn<Row>(remove: (row: Row) => unknown): Column<Row> {
  const button = (row: Row) => (
    <Button look="danger" act={() => remove(row)}>
      {WORDS.remove}
    </Button>
  );
  return ["", button, "buttons"];
}

interface Look<Row> {
  columns: (Column<Row> | false)[];
  /** Keeps a row's buttons with it as rows come and go. */
  idOf?: (row: Row) => string | number | null;
  empty?: string;
}

export function Table<Row>({ rows, columns, idOf, empty }: Look<Row> & { rows: Row[] }) {
  if (!rows.length) return <p class="empty">{empty ?? t("暂无记录", "Nothing here yet.")}</p>;
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="scroller">
      <table>
        <thead>
          <tr>
            {shown.map(([heading, , look]) => (
              <th class={look}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={idOf?.(row) ?? index}>
              {shown.map(([heading, cell, look]) => (
                <td class={look} data-heading={heading}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagedProps<Row, Cursor> extends Look<Row> {
  /** Takes undefined for the first page. */
  load: (after: NoInfer<Cursor> | undefined) => Promise<Page<Row, Cursor>>;
  /** When it changes, the table starts again at its first page. */
  filter?: unknown;
  /** When it changes, the present page is read again. */
  ticks?: number;
}

export function Paged<Row, Cursor>(props: PagedProps<Row, Cursor>) {
  return <Pages key={JSON.stringify(props.filter)} {...props} />;
}

function Pages<Row, Cursor>({ load, ticks, ...look }: PagedProps<Row, Cursor>) {
  const [trail, setTrail] = useState<Cursor[]>([]);
  const loaded = useLoad(async () => ({ trail, ...(await load(trail.at(-1))) }), [trail, ticks]);
  return (
    <Await loaded={loaded}>
      {({ trail, items, next }) => (
        <>
          <Table rows={items} {...look} />
          {(trail.length > 0 || next !== null) && (
            <div class="actions pager">
              <button class="button" disabled={!trail.length} onClick={() => setTrail(trail.slice(0, -1))}>
                {t("上一页", "Previous")}
              </button>
              {trail.length + 1}
              <button
                class="button"
                disabled={next === null}
                onClick={() => next !== null && setTrail([...trail, next])}
              >
                {t("下一页", "Next")}
              </button>
            </div>
          )}
        </>
      )}
    </Await>
  );
}
