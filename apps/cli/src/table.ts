/** Columns as wide as their widest cell; numbers to the right. */
export function table(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => String(row[column]).length)),
  );
  const pad = (cell: string | number, column: number) =>
    typeof rows[0]?.[column] === 'number'
      ? String(cell).padStart(widths[column] ?? 0)
      : String(cell).padEnd(widths[column] ?? 0);
  return [header, ...rows].map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
