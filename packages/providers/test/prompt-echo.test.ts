import { withoutPromptEcho } from '../src/openai/prompt-echo.ts';

const PROMPT = 'Elm Street Bistro, Nguyen, bibimbap, tteokbokki.';

test.each([
  ['the whole prompt on a cough', PROMPT, 900, undefined, ''],
  ['the prompt in its frame', `context: ###\n${PROMPT}\n###`, 900, undefined, ''],
  ['a part of it on a cough', 'Nguyen, bibimbap.', 1500, '', ''],
  ['one word of it on a cough', 'Nguyen', 900, '', ''],
  ['the whole prompt in place of a word', PROMPT, 4000, 'Yes.', 'Yes.'],
  ['the prompt after real words', `A table for two. ${PROMPT}`, 2000, 'A table for two.', 'A table for two.'],
  ['a name from the prompt that was said', 'Nguyen.', 1100, 'Win.', 'Nguyen.'],
  ['dishes that were said', 'Bibimbap, tteokbokki.', 2200, 'Bee bim bop, tock bocky.', 'Bibimbap, tteokbokki.'],
  ['a sentence with a word from the prompt', 'My name is Nguyen.', 1500, undefined, 'My name is Nguyen.'],
  ['silence', '', 900, undefined, ''],
])('%s', async (_name, text, audioMs, unprompted, expected) => {
  const askAgain = async () => unprompted ?? Promise.reject(new Error('A second request was not needed'));
  expect(await withoutPromptEcho(text, { prompt: PROMPT, audioMs }, askAgain)).toBe(expected);
});
