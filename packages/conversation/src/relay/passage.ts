import { byteLengthOf } from '@trunkline/audio';
import type { Parts } from '../dialogue/parts.ts';
import { Sentence } from '../playout/segment.ts';
import type { Speech } from '../reply/reply-speech.ts';

/** Several minutes of speech. What a model sends past these is dropped. */
const MAX_CHARACTERS = 8000;
const MAX_UNPLAYED_MS = 300_000;

/** A stretch of the model's own speech. It waits in the mouth as a sentence does, and grows while it plays. */
export class Passage extends Sentence {
  declare text: string;
  declare spoken: string;
  /** How much audio the model sent for it, converted yet or not. */
  receivedMs = 0;
  readonly #parts: Parts;
  readonly #speech: Speech;
  readonly #wrote: (text: string) => void;

  constructor(parts: Parts, speech: Speech) {
    const { heard, wrote } = speech.reserve();
    super({ text: '', agent: parts.agent, interruptible: true, cacheable: false, continues: false, heard });
    this.#parts = parts;
    this.#speech = speech;
    this.#wrote = wrote;
    this.synthesis = 'running';
    parts.mouth.add(this);
  }

  write(text: string): void {
    if (this.text.length > MAX_CHARACTERS) return;
    this.text = this.spoken = (this.text + text).trimStart();
    this.#speech.preview(this.text);
  }

  /** Takes audio in the line's format. */
  play(audio: Uint8Array): void {
    const { host, mouth } = this.#parts;
    if (this.audio.end - this.sentBytes > byteLengthOf(host.line.output, MAX_UNPLAYED_MS)) return;
    // It is never played twice, so a model that talks without end holds no more than it has yet to say.
    this.audio.dropBefore(this.sentBytes);
    this.audio.append(audio);
    mouth.resume(host.clock.now());
  }

  finish(): void {
    this.text = this.spoken = this.audio.end > 0 ? this.text.trim() : '';
    this.#wrote(this.text);
    this.synthesis = 'done';
    this.#parts.mouth.resume(this.#parts.host.clock.now());
  }
}
