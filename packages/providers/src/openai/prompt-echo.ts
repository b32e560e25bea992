/** Nobody says more letters than this in a second. */
const MAX_LETTERS_PER_SECOND = 25;
/** An utterance comes with at least this much silence around it. */
const PADDING_MS = 400;
/** OpenAI's models return the prompt inside the frame that they were given it in. */
const FRAME = /^\s*context:\s*###/i;

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
const lettersOf = (text: string) => wordsOf(text).join('');

/**
 * Given a cough, a transcription model may return its prompt or a part of it. But the prompt holds the very words that
 * callers are expected to say, so a transcript made of them is dropped only if it cannot have been spoken: the audio is
 * too short for it, or the model hears far less in it without the prompt.
 */
export async function withoutPromptEcho(
  text: string,
  { prompt, audioMs }: { prompt: string; audioMs: number },
  transcribeUnprompted: () => Promise<string>,
): Promise<string> {
  const letters = lettersOf(text.replace(FRAME, ''));
  const promptLetters = lettersOf(prompt);
  if (!letters || !promptLetters) return text.replace(FRAME, '');
  const promptWords = new Set(wordsOf(prompt));
  const onlyPrompt =
    FRAME.test(text) || promptLetters.includes(letters) || wordsOf(text).every((word) => promptWords.has(word));
  // Real speech may have the whole prompt after it. A short prompt inside a sentence was simply said.
  const endsInPrompt = promptLetters.length > MAX_LETTERS_PER_SECOND && letters.endsWith(promptLetters);
  if (!onlyPrompt && !endsInPrompt) return text;
  const mostLetters = (Math.max(audioMs - PADDING_MS, PADDING_MS) / 1000) * MAX_LETTERS_PER_SECOND;
  if (onlyPrompt && letters.length > mostLetters) return '';
  const unprompted = await transcribeUnprompted();
  // Where both heard about as much, the prompted transcript has the better spelling.
  return endsInPrompt || lettersOf(unprompted).length * 3 < letters.length ? unprompted : text;
}
