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

const OPENINGS = { kept: 64, tokens: 5, guessed: 2 };

/** An agent begins its replies in few ways, and these are the tokens that a caller waits for. */
export class Openings {
  #newestFirst: number[][] = [];

  add(reply: readonly number[]): void {
    this.#newestFirst = [reply.slice(0, OPENINGS.tokens), ...this.#newestFirst.slice(0, OPENINGS.kept - 1)];
  }

  /** How the latest reply that began like this one went on. */
  guessNext(reply: readonly number[]): number[] | undefined {
    return this.#newestFirst
      .find((opening) => opening.length > reply.length && reply.every((token, index) => token === opening[index]))
      ?.slice(reply.length, reply.length + OPENINGS.guessed);
  }
}
