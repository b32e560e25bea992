import { CsvError, parse } from 'csv-parse/sync';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_HEADER_LINE = 20;

export interface SheetRow {
  /** Where it starts in the file. */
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
  let line = 1;
  try {
    parse(text, {
      delimiter,
      record_delimiter: '\n',
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record(record: string[], { lines }) {
        const cells = record.map((cell) => cell.trim());
        if (cells.some(Boolean)) rows.push({ line, cells });
        line = lines + 1;
        return null;
      },
    });
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    const problem = cause.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quotation mark is never closed.' : cause.message;
    throw new Error(`line ${line}: ${problem}`, { cause });
  }
  return rows;
}

/** The header is the first line that has one of `keyColumns`. Titles above it are skipped, and it shows the delimiter. */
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
