import { byteLengthOf, pcm16 } from '@trunkline/audio';
import type { AudioWork, Conversion, Line, MutedSpan } from '@trunkline/core';
import { MutingQueue } from './muting-queue.ts';
import { type FileOwner, StereoFile } from './stereo-file.ts';
import { Track } from './track.ts';

const WRITE_EVERY_MS = 2000;
/** Audio is written this long after its time, so that frames which the network delayed can still take their place. */
const SETTLE_MS = 1500;
const JITTER_MS = 300;
/** If late audio has not caught up in this time, the line had stopped sending, and no burst is coming. */
const CATCH_UP_MS = 200;
/** A longer chunk is a replay of what the caller said before a move, which the previous worker has recorded. */
const MAX_HEARD_MS = 1000;

/** Times count from the call's start. */
export interface RecordedCall extends FileOwner {
  nowMs(): number;
  mutedSpans(): readonly MutedSpan[];
}

/** Records a call with the caller on the left and the agent, as the caller heard it, on the right. */
export class Recorder {
  readonly #call: RecordedCall;
  readonly #queue: MutingQueue;
  readonly #maxHeardBytes: number;
  readonly #file: StereoFile;
  readonly #caller: Track;
  readonly #agent: Track;
  readonly #agentConversion: Conversion;
  #writtenMs: number;
  #lateSinceMs: number | undefined;

  constructor(path: string, line: Line, audio: AudioWork, call: RecordedCall) {
    const format = pcm16(line.input.sampleRate);
    const onError = (error: unknown) => call.failed(error);
    this.#call = call;
    this.#writtenMs = Math.floor(call.nowMs());
    this.#maxHeardBytes = byteLengthOf(line.input, MAX_HEARD_MS);
    // Only resampling is worth a trip to the audio thread. The queue decodes the rest as it interleaves.
    const agentFormat = line.output.sampleRate === format.sampleRate ? line.output : format;
    this.#queue = new MutingQueue(format, [line.input, agentFormat], this.#writtenMs);
    this.#file = new StereoFile(path, format, call);
    this.#caller = new Track(line.input, this.#writtenMs);
    this.#agent = new Track(line.output, this.#writtenMs);
    this.#agentConversion = audio.convert(line.output, agentFormat, (bytes) => this.#add(1, bytes), false, onError);
  }

  /** No audio is being written, because writes fail or the disk is nearly full. */
  get paused(): boolean {
    return this.#file.failing || !this.#call.hasSpace();
  }

  heard(audio: Uint8Array): void {
    if (audio.length > this.#maxHeardBytes) return;
    const now = this.#call.nowMs();
    if (!this.#caller.endsBefore(now - JITTER_MS)) this.#lateSinceMs = undefined;
    else this.#lateSinceMs ??= now;
    if (now - (this.#lateSinceMs ?? now) > CATCH_UP_MS) this.#caller.seek(now);
    if (this.#caller.endsBefore(now + JITTER_MS)) this.#caller.add(audio);
  }

  played(audio: Uint8Array): void {
    const now = this.#call.nowMs();
    if (this.#agent.endsBefore(now)) this.#agent.seek(now);
    this.#agent.add(audio);
  }

  cleared(): void {
    this.#agent.seek(this.#call.nowMs());
  }

  tick(): void {
    const settledMs = this.#call.nowMs() - SETTLE_MS;
    // Pieces of one length can reuse each other's memory.
    while (settledMs - this.#writtenMs >= WRITE_EVERY_MS) this.#writeUpTo(this.#writtenMs + WRITE_EVERY_MS);
  }

  async close(): Promise<void> {
    this.#writeUpTo(this.#call.nowMs());
    await new Promise<void>((done) => this.#agentConversion.finish(done));
    this.#flush(true);
    await this.#file.close();
  }

  #add(channel: 0 | 1, audio: Uint8Array): void {
    if (this.#queue.add(channel, audio)) this.#flush(false);
  }

  #flush(all: boolean): void {
    for (const piece of this.#queue.take(this.#call.mutedSpans(), all)) this.#file.write(piece);
  }

  #writeUpTo(ms: number): void {
    this.#writtenMs = ms;
    this.#add(0, this.#caller.take(ms));
    this.#agentConversion.write(this.#agent.take(ms));
  }
}
