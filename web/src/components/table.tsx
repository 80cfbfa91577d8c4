import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count, type Maybe } from "../format/numbers";
import { useFitting } from "./fitting";

export interface Column<Row> {
  title: string;
  hint?: string;
  cell: (row: Row) => ComponentChildren;
  /** Figures go to the right. Prose wraps, and a bar takes the width that is left. */
  kind?: "figure" | "prose" | "bar";
  /** It is left out where it does not fit, so what it shows must be a click away. */
  minor?: boolean;
  /** Evenly spaced marks of an axis, shown in place of the title. */
  scale?: string[];
  /** Lets the reader order the rows by this, the largest first. */
  rank?: (row: Row) => Maybe;
}

/** A column of numbers, in which zeros and unknowns stand back. */
export function figure<Row>(title: string, of: (row: Row) => Maybe, format = count, hint?: string): Column<Row> {
  const cell = (row: Row) => (of(row) ? format(of(row)) : <span class="faint">{format(of(row))}</span>);
  return { title, hint, cell, kind: "figure", rank: of };
}

export const minor = <Row,>(column: Column<Row>): Column<Row> => ({ ...column, minor: true });

interface TableProps<Row> {
  label: string;
  /** A column may be left out by a condition. The first one names the row. */
  columns: (Column<Row> | false)[];
  rows: readonly Row[];
  keyOf: (row: Row, place: number) => string | number;
  total?: Row;
  /** The rows are a part of a longer list, in an order of its own. */
  fixedOrder?: boolean;
  pageSize?: number;
}

export function Table<Row>({ label, rows, keyOf, total, fixedOrder, pageSize = 100, ...props }: TableProps<Row>) {
  const columns = props.columns.filter((column) => column !== false);
  const box = useFitting();
  const [rankedBy, setRankedBy] = useState<string>();
  const [asked, setOffset] = useState(0);
  const offset = asked < rows.length ? asked : 0;
  const rank = columns.find(({ title }) => title === rankedBy)?.rank;
  const ordered = rank ? [...rows].sort((a, b) => (rank(b) ?? -1) - (rank(a) ?? -1)) : rows;

  function heading({ title, hint, kind, minor, scale, rank }: Column<Row>) {
    const ranked = title === rankedBy;
    const marks = scale?.map((mark) => <span key={mark}>{mark}</span>);
    function toggle() {
      setRankedBy(ranked ? undefined : title);
      setOffset(0);
    }
    return (
      <th
        key={title}
        scope="col"
        class={kind}
        data-minor={minor}
        title={hint}
        aria-sort={ranked ? "descending" : undefined}
      >
        {rank && !fixedOrder ? (
          <button type="button" onClick={toggle}>
            {title}
          </button>
        ) : marks ? (
          <span class="scale">{marks}</span>
        ) : (
          title
        )}
      </th>
    );
  }
  const cells = (row: Row) =>
    columns.map(({ title, kind, minor, cell }) => (
      <td key={title} class={kind} data-minor={minor} data-title={title}>
        {cell(row)}
      </td>
    ));
  return (
    <>
      <div ref={box} class="table">
        <table aria-label={label}>
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {ordered.slice(offset, offset + pageSize).map((row, place) => (
              <tr key={keyOf(row, place)}>{cells(row)}</tr>
            ))}
          </tbody>
          {total && (
            <tfoot>
              <tr>{cells(total)}</tr>
            </tfoot>
          )}
        </table>
      </div>
      <Pager offset={offset} size={pageSize} total={rows.length} go={setOffset} />
    </>
  );
}

interface TurnsProps {
  back?: () => void;
  on?: () => void;
  children: ComponentChildren;
}

/** The buttons keep the focus at either end of the list, which disabled ones would lose. */
export function PageTurns({ back, on, children }: TurnsProps) {
  if (!back && !on) return null;
  return (
    <footer class="tools">
      <span class="muted">{children}</span>
      <button type="button" aria-disabled={!back} onClick={back}>
        Previous
      </button>
      <button type="button" aria-disabled={!on} onClick={on}>
        Next
      </button>
    </footer>
  );
}

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  go: (offset: number) => void;
}

export function Pager({ offset, size, total, go }: PagerProps) {
  const lastPage = Math.max(0, Math.ceil(total / size) - 1) * size;
  return (
    <PageTurns
      back={offset > 0 ? () => go(Math.min(Math.max(0, offset - size), lastPage)) : undefined}
      on={offset + size < total ? () => go(offset + size) : undefined}
    >
      {offset < total ? `${count(offset + 1)} to ${count(Math.min(offset + size, total))}` : "None"} of {count(total)}
    </PageTurns>
  );
}
