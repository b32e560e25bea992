/** Each wrong draft token costs about a tenth of a run, so a weak match gets a short draft. */
const DRAFTS = [
  { matched: 2, length: 4 },
  { matched: 1, length: 1 },
] as const;

/**
 * Prompt look-up decoding. Replies repeat the question and the instructions, so the draft is what followed the latest
 * tokens the last time that they occurred.
 */
export function draftTokens(tokens: readonly number[]): number[] {
  for (const { matched, length } of DRAFTS) {
    const tail = tokens.slice(-matched);
    for (let end = tokens.length - 1; end >= matched; end--) {
      if (tail.every((token, index) => tokens[end - matched + index] === token)) return tokens.slice(end, end + length);
    }
  }
  return [];
}

const OPENINGS = { kept: 64, tokens: 5, drafted: 2 };

/**
 * Drafts a reply's first tokens from earlier replies. An agent begins its replies in few ways, and a caller waits for
 * these tokens.
 */
export class OpeningDrafts {
  #newestFirst: number[][] = [];

  add(reply: readonly number[]): void {
    this.#newestFirst = [reply.slice(0, OPENINGS.tokens), ...this.#newestFirst.slice(0, OPENINGS.kept - 1)];
  }

  /** Returns the next tokens of the latest reply that began like this one. */
  draftTokens(reply: readonly number[]): number[] | undefined {
    return this.#newestFirst
      .find((opening) => opening.length > reply.length && reply.every((token, index) => token === opening[index]))
      ?.slice(reply.length, reply.length + OPENINGS.drafted);
  }
}
