import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Table } from '../parts.tsx';

/** The height of a row, which must match the style sheet. */
const ROW_PX = 44;
/** Rows kept beyond each edge of the screen, so that a fast scroll and the Tab key always find one. */
const SPARE_ROWS = 12;

interface VirtualTableProps<Row> {
  columns: string[];
  rows: readonly Row[];
  children(row: Row): ComponentChildren;
}

/** Puts only the rows near the screen in the document, however many there are. */
export function VirtualTable<Row>({ columns, rows, children }: VirtualTableProps<Row>) {
  const box = useRef<HTMLDivElement>(null);
  const [rowsAbove, setRowsAbove] = useState(0);
  const [rowsInView, setRowsInView] = useState(0);

  useLayoutEffect(() => {
    const measure = () => {
      setRowsAbove(Math.floor(-(box.current?.getBoundingClientRect().top ?? 0) / ROW_PX));
      setRowsInView(Math.ceil(innerHeight / ROW_PX));
    };
    measure();
    const listening = new AbortController();
    for (const event of ['scroll', 'resize']) addEventListener(event, measure, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  const first = Math.max(0, Math.min(rowsAbove - SPARE_ROWS, rows.length - rowsInView));
  const shown = rows.slice(first, first + rowsInView + 2 * SPARE_ROWS);
  return (
    <div class="long-table" ref={box}>
      <Table columns={columns}>
        <tr class="spacer" style={{ height: `${first * ROW_PX}px` }} />
        {shown.map(children)}
        <tr class="spacer" style={{ height: `${(rows.length - first - shown.length) * ROW_PX}px` }} />
      </Table>
    </div>
  );
}
