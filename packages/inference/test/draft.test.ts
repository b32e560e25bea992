import { draftTokens, OpeningDrafts } from '../src/chat/draft.ts';

test.each([
  ['nothing that was not seen', [1, 2, 3], []],
  ['one token after a single match', [1, 2, 3, 4, 9, 2], [3]],
  ['four after a pair', [1, 2, 3, 4, 5, 6, 7, 1, 2], [3, 4, 5, 6]],
  ['what followed the latest match', [1, 2, 3, 1, 2, 4, 1, 2], [4, 1, 2]],
])('guesses %s', (_name, tokens, guess) => {
  expect(draftTokens(tokens)).toEqual(guess);
});

test('a reply is drafted to open as the latest like it did, and no further', () => {
  const openings = new OpeningDrafts();
  openings.add([1, 2, 3, 4, 5, 6, 7]);
  openings.add([1, 8, 9, 10]);
  expect(openings.draftTokens([1])).toEqual([8, 9]);
  expect(openings.draftTokens([1, 2])).toEqual([3, 4]);
  expect(openings.draftTokens([2])).toBeUndefined();
  expect(openings.draftTokens([1, 2, 3, 4, 5])).toBeUndefined();
});
