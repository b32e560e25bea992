/** A wrong guess costs about a tenth of a run for each token, so a weak match gets a short one. */
const GUESSES = [
  { matched: 2, length: 4 },
  { matched: 1, length: 1 },
] as const;

/** Replies repeat the question and the instructions: what followed the latest tokens before may follow them again. */
export function guessNext(tokens: readonly number[]): number[] {
  for (const { matched, length } of GUESSES) {
    const tail = tokens.slice(-matched);
    for (let end = tokens.length - 1; end >= matched; end--) {
      if (tail.every((token, index) => tokens[end - matched + index] === token)) return tokens.slice(end, end + length);
    }
  }
  return [];
}
