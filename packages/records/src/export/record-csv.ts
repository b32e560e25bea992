import { stringify } from 'csv-stringify/sync';
import type { CallRecord } from '../record.ts';
import { resultOf } from '../reports/call-result.ts';
import { RecordQueryError } from '../service.ts';
import { SPREADSHEET_CSV } from './spreadsheet.ts';

type Cell = (record: CallRecord) => unknown;

const field = (name: keyof CallRecord): [string, Cell] => [name, (record) => record[name]];
const time = (name: 'startedAt' | 'endedAt'): [string, Cell] => [
  name,
  (record) => new Date(record[name]).toISOString(),
];

const COLUMNS = new Map<string, Cell>([
  field('id'),
  time('startedAt'),
  time('endedAt'),
  field('durationMs'),
  field('tenant'),
  field('agent'),
  ['agents', ({ agents }) => agents.join(' > ')],
  field('gateway'),
  ['direction', ({ direction }) => direction ?? 'inbound'],
  ...(['from', 'to', 'endReason', 'transferTo', 'language'] as const).map(field),
  ['cost', ({ cost }) => cost?.total],
  ...(['summary', 'outcome', 'parameters'] as const).map(field),
  ['transcript', ({ transcript }) => transcript.map(({ speaker, text }) => `${speaker}: ${text}`).join('\n')],
  field('variant'),
  ['result', resultOf],
  [
    'scores',
    ({ scores }) => scores && Object.fromEntries(scores.map(({ criterion, verdict }) => [criterion, verdict])),
  ],
]);

/** Every other column can be filled from a record's overview. */
const WHOLE_RECORD_COLUMNS = ['transcript', 'result'];

function cellOf(column: string): Cell {
  const [, kind, name] = /^(parameters|outcome)\.(.+)$/s.exec(column) ?? [];
  const inner: Cell = (record) => new Map(Object.entries(record[kind as 'outcome'] ?? {})).get(name ?? '');
  const cell = name ? inner : COLUMNS.get(column);
  if (cell) return cell;
  throw new RecordQueryError(
    `There is no column "${column}". Use ${[...COLUMNS.keys()].join(', ')}, outcome.FIELD or parameters.NAME.`,
  );
}

/** `columns` are separated by commas. By default they are all there. */
export function recordCsv(columns: string | undefined) {
  const names = columns ? columns.split(',').map((name) => name.trim()) : [...COLUMNS.keys()];
  const cells = names.map(cellOf);
  // The library would write false as an empty cell, and take a negative number for a formula.
  const cast = { boolean: String, number: (value: number) => ({ value: String(value), escape_formulas: false }) };
  return {
    needsWholeRecords: names.some((name) => WHOLE_RECORD_COLUMNS.includes(name)),
    header: stringify([names], { ...SPREADSHEET_CSV, bom: true }),
    lines: (records: readonly CallRecord[]) =>
      stringify(
        records.map((record) => cells.map((cell) => cell(record))),
        { ...SPREADSHEET_CSV, cast },
      ),
  };
}
