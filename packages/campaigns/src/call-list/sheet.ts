import { CsvError, parse } from 'csv-parse/sync';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_HEADER_LINE = 20;

export interface SheetRow {
  /** The line of the file on which the row starts. */
  readonly line: number;
  readonly cells: string[];
}

export interface Sheet {
  readonly header: SheetRow;
  readonly rows: SheetRow[];
}

/** "First Name" becomes first_name, which a placeholder can name. */
export function columnName(title: string): string {
  return title.normalize().trim().toLowerCase().replace(/\s+/g, '_');
}

function rowsOf(text: string, delimiter: string): SheetRow[] {
  const rows: SheetRow[] = [];
  const textLines = text.split('\n');
  const options = { delimiter, record_delimiter: '\n', relax_column_count: true, ltrim: true };
  let line = 1;
  try {
    parse(text, {
      ...options,
      relax_quotes: true,
      on_record(record: string[], { lines }) {
        // A stray quotation mark is harmless within a line, but one that is left open would swallow rows.
        if (lines > line) parse(textLines.slice(line - 1, lines).join('\n'), options);
        const cells = record.map((cell) => cell.trim());
        if (cells.some(Boolean)) rows.push({ line, cells });
        line = lines + 1;
        return null;
      },
    });
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    const problem = cause.code.includes('QUOTE') ? 'a quotation mark is never closed.' : cause.message;
    throw new Error(`line ${line}: ${problem}`, { cause });
  }
  return rows;
}

/**
 * The header is the first line that has one of `keyColumns`. Lines above the header are skipped, and the header decides
 * the delimiter.
 */
export function readSheet(file: string, keyColumns: readonly string[]): Sheet | undefined {
  const text = file.replace(/\r\n?/g, '\n');
  const lines = text.split('\n', MAX_HEADER_LINE);
  for (const [index, line] of lines.entries()) {
    const splits = (delimiter: string) => line.split(delimiter).map((title) => columnName(title.replaceAll('"', '')));
    const delimiter = DELIMITERS.find((each) => splits(each).some((name) => keyColumns.includes(name)));
    if (!delimiter) continue;
    const above = lines.slice(0, index).reduce((length, title) => length + title.length + 1, 0);
    const [header, ...rows] = rowsOf('\n'.repeat(index) + text.slice(above), delimiter);
    return header && { header, rows };
  }
  return undefined;
}
