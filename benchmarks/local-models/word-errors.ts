const SMALL = (
  'zero one two three four five six seven eight nine ten ' +
  'eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'
).split(' ');
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');

function spell(digits: string): string {
  const value = Number(digits);
  if (digits.length > 2) return [...digits].map(spell).join(' ');
  return SMALL[value] ?? `${TENS[Math.floor(value / 10) - 2]} ${value % 10 ? SMALL[value % 10] : ''}`;
}

/** Lower case, without punctuation, and with numbers spelled out. */
export function words(text: string): string[] {
  const spelled = text.toLowerCase().replace(/\d+/g, (digits) => ` ${spell(digits)} `);
  return spelled.replaceAll("'", '').match(/[a-z]+/g) ?? [];
}

/** The fewest insertions, deletions and substitutions that turn `heard` into `said`. */
export function wordErrors(said: readonly string[], heard: readonly string[]): number {
  let previous = Array.from({ length: heard.length + 1 }, (_, i) => i);
  for (const [i, word] of said.entries()) {
    const row = [i + 1];
    for (const [j, guess] of heard.entries()) {
      const substitution = (previous[j] as number) + (word === guess ? 0 : 1);
      row.push(Math.min(substitution, (previous[j + 1] as number) + 1, (row[j] as number) + 1));
    }
    previous = row;
  }
  return previous.at(-1) as number;
}
