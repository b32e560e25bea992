import type { ChatMessage } from '../client/messages.ts';

/** SmolLM2's `<|im_start|>` and `<|im_end|>`. */
const MESSAGE_START = 1;
export const MESSAGE_END = 2;

/** Messages are dropped this many at a time, so that the start of the prompt stays cached for several turns. */
const DROP_STEP = 8;

/**
 * Lays messages out in ChatML. A conversation that is too long loses its oldest messages after the instructions.
 * `encode` must know no control tokens, so that no text can open a message of its own.
 */
export function chatPrompt(messages: readonly ChatMessage[], encode: (text: string) => number[], maxTokens: number) {
  const newline = encode('\n');
  const frame = ({ role, content }: ChatMessage) => [
    MESSAGE_START,
    ...encode(`${role}\n${content}`),
    MESSAGE_END,
    ...newline,
  ];
  const instructionCount = messages[0]?.role === 'system' ? 1 : 0;
  const head = messages.slice(0, instructionCount).flatMap(frame);
  const turns = messages.slice(instructionCount).map(frame);
  const tail = [MESSAGE_START, ...encode('assistant\n')];

  let length = turns.reduce((sum, turn) => sum + turn.length, head.length + tail.length);
  let dropped = 0;
  for (; dropped < turns.length - 1 && (length > maxTokens || dropped % DROP_STEP !== 0); dropped++) {
    length -= turns[dropped]?.length ?? 0;
  }
  if (length > maxTokens) {
    throw new RangeError(
      `The instructions and the last message take ${length} tokens, and the local model has room for ${maxTokens}. Shorten the instructions, or use a larger model.`,
    );
  }
  return [...head, ...turns.slice(dropped).flat(), ...tail];
}
