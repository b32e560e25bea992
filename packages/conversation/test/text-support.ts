import { languageOf } from '../src/languages/index.ts';
import { Chunker } from '../src/text/chunker.ts';
import { HiddenTextFilter } from '../src/text/hidden-text.ts';

/** Cuts a text as models do: each mark and each short run of digits is a token of its own. */
export const tokensOf = (text) => text.match(/ ?[\p{L}\p{M}]{1,6}|\d{1,3}| ?\S|\s/gu) ?? [];

/** The pieces that a model's tokens become. Those before a lone closing tag are taken back. */
export function stream(tokens, language = 'en') {
  const pieces = [];
  const start = () => new Chunker(languageOf(language), (piece) => pieces.push(piece));
  let chunker = start();
  const filter = new HiddenTextFilter({
    toolNames: new Set(['book', 'escalate']),
    wasReasoning() {
      pieces.length = 0;
      chunker = start();
    },
  });
  const write = (text) => chunker.write(text);
  for (const token of tokens) write(filter.write(token));
  write(filter.end());
  chunker.end();
  return pieces;
}
