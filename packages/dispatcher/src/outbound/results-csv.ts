import type { RowResult } from '@trunkline/campaigns';
import { stringify } from 'csv-stringify/sync';

const HEADER = ['line', 'phone', 'outcome', 'attempts', 'end_reason', 'dialled_at', 'call_id'];
/** Strings are quoted, so that a spreadsheet that splits at semicolons cannot find a formula inside one. */
const AS_TEXT = { escape_formulas: true, quoted_string: true, record_delimiter: 'windows' } as const;

export async function* resultsCsv(
  columns: readonly string[],
  pages: AsyncIterable<RowResult[]>,
): AsyncGenerator<Buffer> {
  yield Buffer.from(stringify([[...HEADER, ...columns]], { ...AS_TEXT, bom: true }));
  for await (const page of pages) {
    const rows = page.map(({ line, to, outcome, attempts = 0, endReason, dialledAt, callId, parameters }) => [
      ...[line, to, outcome, attempts, endReason, dialledAt && new Date(dialledAt).toISOString(), callId],
      ...columns.map((column) => (Object.hasOwn(parameters, column) ? parameters[column] : '')),
    ]);
    yield Buffer.from(stringify(rows, AS_TEXT));
  }
}
