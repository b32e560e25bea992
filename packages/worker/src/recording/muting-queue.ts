import { type AudioFormat, ByteQueue, byteLengthOf, bytesPerSample } from '@trunkline/audio';
import type { MutedSpan } from '@trunkline/core';
import type { Piece } from './stereo-file.ts';
import { interleave, STEREO_FRAME_BYTES } from './stereo-frames.ts';

const CHANNELS = [0, 1] as const;
/** Past this much audio in memory, which is 4 minutes of a phone call, the oldest undecided piece is silenced. */
const MAX_HELD_BYTES = 8 * 1024 * 1024;

/** The formats in which the caller's and the agent's audio come. Both have the file's sample rate. */
export type ChannelFormats = readonly [AudioFormat, AudioFormat];

/** Interleaves the two channels, and holds each piece in memory until it is known which parts must be silenced. */
export class MutingQueue {
  readonly #format: AudioFormat;
  readonly #formats: ChannelFormats;
  readonly #channels = [new ByteQueue(), new ByteQueue()] as const;
  #held: Piece[] = [];
  #position: number;

  constructor(format: AudioFormat, formats: ChannelFormats, fromMs: number) {
    this.#format = format;
    this.#formats = formats;
    this.#position = this.#positionOf(fromMs);
  }

  /** Channel 0 is the caller's. Returns whether the audio has completed a piece. */
  add(channel: 0 | 1, audio: Uint8Array): boolean {
    this.#channels[channel].push(audio);
    const count = Math.min(
      ...CHANNELS.map((each) => this.#channels[each].length / bytesPerSample(this.#formats[each])),
    );
    if (count === 0) return false;
    const take = (each: 0 | 1) => {
      const format = this.#formats[each];
      return { format, audio: this.#channels[each].take(count * bytesPerSample(format)) };
    };
    const frames = interleave(count, take(0), take(1));
    this.#held.push({ frames, position: this.#position });
    this.#position += frames.length;
    return true;
  }

  /** Removes the pieces that no undecided span touches or, with `all`, every piece. Audio within a span is silenced. */
  take(spans: readonly MutedSpan[], all: boolean): Piece[] {
    let excess = this.#held.reduce((bytes, { frames }) => bytes + frames.length, -MAX_HELD_BYTES);
    const taken: Piece[] = [];
    const held: Piece[] = [];
    for (const piece of this.#held) {
      const touching = spans
        .map((span) => ({ ...span, ...this.#bytesOf(span, piece) }))
        .filter(({ from, to }) => from < to);
      if (!all && excess <= 0 && touching.some(({ decided }) => !decided)) {
        held.push(piece);
        continue;
      }
      for (const { speaker, from, to } of touching) {
        if (speaker === 'agent') piece.frames.fill(0, from, to);
        else for (let at = from; at < to; at += STEREO_FRAME_BYTES) piece.frames[at] = piece.frames[at + 1] = 0;
      }
      excess -= piece.frames.length;
      taken.push(piece);
    }
    this.#held = held;
    return taken;
  }

  #bytesOf({ from, to }: MutedSpan, { frames, position }: Piece): { from: number; to: number } {
    const within = (ms: number) => Math.min(frames.length, Math.max(0, this.#positionOf(ms) - position));
    return { from: within(from), to: within(to) };
  }

  #positionOf(ms: number): number {
    return 2 * byteLengthOf(this.#format, Math.max(0, ms));
  }
}
