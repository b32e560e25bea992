import type { Message } from '@trunkline/core';
import { CHECKPOINT_VERSION, type Checkpoint, encodeCheckpoint } from './checkpoint.ts';

/** The last messages change while a reply is heard or a tool runs, so they stay out of the head. */
const OPEN_MESSAGES = 2;
/** A shorter head would save less than it costs to keep track of. */
const MIN_HEAD_LENGTH = 1000;

/** A checkpoint's text is `head + tail`. The head holds the older messages, and is the same in many checkpoints. */
export interface CheckpointParts {
  readonly head: string;
  readonly tail: string;
}

/** The strings of an unchanged message are the same objects as before, so comparing them reads no text. */
function isSameMessage(one: Message, other: Message | undefined): boolean {
  if (one.role !== other?.role || one.content !== other.content) return false;
  if (one.role === 'tool') return other.role === 'tool' && one.toolCallId === other.toolCallId;
  if (one.role !== 'assistant' || other.role !== 'assistant') return true;
  if (!one.toolCalls || !other.toolCalls) return one.toolCalls === other.toolCalls;
  const calls = other.toolCalls;
  return (
    one.toolCalls.length === calls.length &&
    one.toolCalls.every(
      ({ id, name, arguments: text }, at) =>
        id === calls[at]?.id && name === calls[at].name && text === calls[at].arguments,
    )
  );
}

/** Encodes one call's checkpoints, so that a long history is serialised, sent and stored only now and then. */
export class CheckpointEncoder {
  #head = '';
  #headMessages: readonly Message[] = [];
  /** How much history has been sent in tails since the head was made. */
  #tailsLength = 0;

  encode(checkpoint: Checkpoint): CheckpointParts {
    const { history, ...snapshot } = checkpoint.snapshot;
    // A new head is made once the tails have cost as much as it will, so neither cost can grow far beyond the other.
    const isDue = this.#tailsLength > Math.max(MIN_HEAD_LENGTH, this.#head.length);
    if (isDue || !this.#headMessages.every((message, at) => isSameMessage(message, history[at])))
      this.#makeHead(history);
    if (this.#head === '') {
      const tail = encodeCheckpoint(checkpoint);
      this.#tailsLength = tail.length;
      return { head: '', tail };
    }
    const later = history
      .slice(this.#headMessages.length)
      .map((message) => `,${JSON.stringify(message)}`)
      .join('');
    this.#tailsLength += later.length;
    const rest = JSON.stringify({ snapshot, gateway: checkpoint.gateway }).slice('{"snapshot":{'.length);
    return { head: this.#head, tail: `${later}],${rest}` };
  }

  #makeHead(history: readonly Message[]): void {
    // The session may change a message in place, so the messages are copied.
    const messages = history.slice(0, -OPEN_MESSAGES).map((message) => ({ ...message }));
    const head = JSON.stringify({ version: CHECKPOINT_VERSION, snapshot: { history: messages } }).slice(
      0,
      -']}}'.length,
    );
    const isLong = head.length >= MIN_HEAD_LENGTH;
    this.#head = isLong ? head : '';
    this.#headMessages = isLong ? messages : [];
    this.#tailsLength = 0;
  }
}
