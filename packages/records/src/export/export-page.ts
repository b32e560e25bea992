import type { CallRecord } from '../record.ts';
import { type ExportPage, type ExportQuery, MAX_PAGE } from '../service.ts';
import type { RecordStore } from '../store/record-store.ts';
import { recordCsv } from './record-csv.ts';

/**
 * Writes one page of an export. The jobs process does this, so that the dispatcher, which admits calls, only passes the
 * text on.
 */
export async function readExportPage(
  store: RecordStore,
  { format, columns, ...filter }: ExportQuery,
): Promise<ExportPage> {
  const query = { ...filter, limit: MAX_PAGE };
  if (format === 'jsonl') {
    const { items, next } = await store.listWhole(query);
    return { text: items.map((record) => `${JSON.stringify(record)}\n`).join(''), next };
  }
  const { header, lines, needsWholeRecords } = recordCsv(columns);
  // An overview is far quicker to read, since it is small and not compressed.
  const { items, next } = await (needsWholeRecords ? store.listWhole(query) : store.calls.list(query));
  return { text: (query.cursor ? '' : header) + lines(items as CallRecord[]), next };
}
