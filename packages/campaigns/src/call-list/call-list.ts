import { messageOf } from '@trunkline/core/errors';
import { IANAZone } from 'luxon';
import { type CampaignRow, callParameters, MAX_CAMPAIGN_ROWS, MAX_PARAMETER_BYTES } from '../campaign.ts';
import { readCountry, readPhoneNumber } from './phone-numbers.ts';
import { columnName, readSheet, type SheetRow } from './sheet.ts';

const PHONE_COLUMNS = ['phone', 'phone_number', 'phonenumber', 'telephone', 'tel', 'mobile', 'number', 'to'];
const ZONE_COLUMNS = ['timezone', 'time_zone'];
const PROBLEMS_SHOWN = 10;

export interface ListOptions {
  readonly country?: string | undefined;
  readonly phoneColumn?: string | undefined;
  /** Present if calling hours apply, so that each row needs a time zone. */
  readonly zones?: { readonly fallback: string | undefined } | undefined;
  readonly skipInvalid?: boolean | undefined;
}

export interface CallList {
  readonly columns: string[];
  readonly rows: CampaignRow[];
  /** The reason for each skipped line. */
  readonly problems: string[];
}

function readZone(zone: string | undefined): string {
  if (!zone) throw new Error('calling hours need a time zone. Fill in a timezone column, or give --time-zone.');
  // An abbreviation may be read as another place's: BST is Bangladesh, and EST has no summer time.
  if (zone.toUpperCase() === 'UTC' || (zone.includes('/') && IANAZone.create(zone).isValid)) return zone;
  throw new Error(`"${zone}" is not a time zone such as America/New_York.`);
}

function phoneColumnOf({ line }: SheetRow, names: readonly string[], candidates: readonly string[]): number {
  const twice = names.find((name, index) => name && names.indexOf(name) !== index);
  if (twice) throw new Error(`line ${line}: two columns are named "${twice}". Rename one.`);
  const found = names.filter((name) => candidates.includes(name));
  if (found.length !== 1)
    throw new Error(
      `line ${line}: which column is to be dialled: ${(found.length > 0 ? found : names).join(' or ')}? Give --phone-column.`,
    );
  return names.indexOf(found[0] ?? '');
}

export function parseCallList(text: string, options: ListOptions): CallList {
  const country = readCountry(options.country);
  const candidates = options.phoneColumn ? [columnName(options.phoneColumn)] : PHONE_COLUMNS;
  const sheet = readSheet(text, candidates);
  if (!sheet)
    throw new Error(`no header near the top names a "${candidates[0]}" column. Add one, or give --phone-column.`);
  if (sheet.rows.length > MAX_CAMPAIGN_ROWS) throw new Error(`it has over ${MAX_CAMPAIGN_ROWS} rows. Split it.`);
  const names = sheet.header.cells.map(columnName);
  const phone = phoneColumnOf(sheet.header, names, candidates);
  const zone = names.findIndex((name) => ZONE_COLUMNS.includes(name));
  const kept = [...names.entries()].filter(([index, name]) => name && index !== phone);

  function readRow({ line, cells }: SheetRow): CampaignRow {
    if (cells.slice(names.length).some(Boolean))
      throw new Error(
        `it has ${cells.length} cells, and the header ${names.length}. Put quotes around a cell that holds the separator.`,
      );
    const to = readPhoneNumber(cells[phone] ?? '', country);
    const parameters = Object.fromEntries(kept.map(([index, name]) => [name, cells[index] ?? '']));
    if (!callParameters.safeParse(parameters).success)
      throw new Error(
        `its columns total over ${MAX_PARAMETER_BYTES} bytes. Remove those that the agent does not need.`,
      );
    return {
      line,
      to,
      parameters,
      ...(options.zones && { timeZone: readZone(cells[zone] || options.zones.fallback) }),
    };
  }

  const list: CallList = { columns: kept.map(([, name]) => name), rows: [], problems: [] };
  for (const row of sheet.rows) {
    try {
      list.rows.push(readRow(row));
    } catch (error) {
      list.problems.push(`line ${row.line}: ${messageOf(error)}`);
    }
  }
  const { problems, rows } = list;
  if (problems.length > 0 && (!options.skipInvalid || rows.length === 0)) {
    const summary = `${problems.length} of ${sheet.rows.length} rows cannot be used. Correct them, or add --skip-invalid.`;
    throw new Error([summary, ...problems.slice(0, PROBLEMS_SHOWN)].join('\n  '));
  }
  if (rows.length === 0) throw new Error(`there are no rows below the header in line ${sheet.header.line}.`);
  return list;
}
