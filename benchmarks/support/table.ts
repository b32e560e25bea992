/** Prints the head of a Markdown table, and returns what prints each row. */
export function startTable(...columns: string[]): (...cells: (string | number | undefined)[]) => void {
  console.log(`\n| ${columns.join(' | ')} |\n|${'---|'.repeat(columns.length)}`);
  return (...cells) => console.log(`| ${cells.map((cell) => cell ?? '–').join(' | ')} |`);
}
