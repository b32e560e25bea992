/**
 * The matches of a global pattern that never matches an empty text. `matchAll` copies its pattern at each use, which
 * for a long pattern costs more than searching a sentence.
 */
export function matchesOf(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match?.[0]; match = pattern.exec(text)) matches.push(match);
  pattern.lastIndex = 0;
  return matches;
}
