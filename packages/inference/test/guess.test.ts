import { guessNext } from '../src/chat/guess.ts';

test.each([
  ['nothing that was not seen', [1, 2, 3], []],
  ['one token after a single match', [1, 2, 3, 4, 9, 2], [3]],
  ['four after a pair', [1, 2, 3, 4, 5, 6, 7, 1, 2], [3, 4, 5, 6]],
  ['what followed the latest match', [1, 2, 3, 1, 2, 4, 1, 2], [4, 1, 2]],
])('guesses %s', (_name, tokens, guess) => {
  expect(guessNext(tokens)).toEqual(guess);
});
