import { LABELS } from './dictation.ts';
import { digitRuns, replaceSpans } from './digit-runs.ts';

/** A shorter secret would hide everyday words such as "one". */
const SHORTEST_IN_WORDS = 3;

/** Hides each secret where it stands whole, in numerals or in number words, even in groups. */
export function maskSecretDigits(text: string, secrets: readonly string[]): string {
  if (secrets.length === 0) return text;
  const longest = Math.max(...secrets.map(({ length }) => length));
  const spans = [];
  for (const { groups } of digitRuns(text)) {
    for (let from = 0; from < groups.length; from++) {
      let digits = '';
      let last = -1;
      for (const [offset, group] of groups.slice(from, from + longest).entries()) {
        digits += group.digits;
        if (secrets.includes(digits) && (!group.spelled || digits.length >= SHORTEST_IN_WORDS)) last = from + offset;
      }
      if (last < 0) continue;
      spans.push({ start: groups[from]?.start ?? 0, end: groups[last]?.end ?? 0, label: LABELS.secret });
      from = last;
    }
  }
  return replaceSpans(text, spans);
}
