/**
 * Options of csv-stringify with which a spreadsheet shows text as text. Strings are quoted, so that one that splits at
 * semicolons cannot find a formula inside one.
 */
export const SPREADSHEET_CSV = { escape_formulas: true, quoted_string: true, record_delimiter: 'windows' } as const;
