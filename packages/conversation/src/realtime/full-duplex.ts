import { durationMs, isAudible, type PackedFormat } from '@trunkline/audio';
import type { AudioSink, StsConnection } from '@trunkline/core';
import type { AudioInput } from '../input/audio-input.ts';
import type { ModelHandler } from './model-handler.ts';
import type { RealtimeOutput, SegmentWriter } from './output.ts';

/** A longer pause ends a reply. */
const PAUSE_MS = 800;
/** A model sends its words before their audio, and a reply waits this long for that audio. */
const AUDIO_LAG_MS = 2000;
/** Such a model talks through "mm-hm" by itself, so only speech that is longer than any of those is a barge-in. */
const BARGE_IN_MS = 700;
/** Speech that ended longer ago than this is not what the model answers. */
const ANSWER_MS = 5000;

/** Cuts a full-duplex model's one long stream into replies, and decides when the caller has barged in. */
export class FullDuplexHandler implements ModelHandler {
  readonly #output: RealtimeOutput;
  readonly #input: AudioInput;
  readonly #link: StsConnection;
  readonly #conversion: AudioSink;
  #writer: SegmentWriter | undefined;
  #beganAt = Number.POSITIVE_INFINITY;
  /** When all the audio so far will have played, and when the segment ends unless more speech comes. */
  #queuedUntil = 0;
  #endsAt = 0;
  /** The caller has barged in, and is still speaking. */
  #bargedIn = false;
  #answeredAt = Number.NEGATIVE_INFINITY;

  constructor(output: RealtimeOutput, link: StsConnection, format: PackedFormat, onError: (error: Error) => void) {
    const { audio, line } = output.context.host;
    this.#output = output;
    this.#input = output.context.input;
    this.#link = link;
    this.#conversion = audio.convert(format, line.output, (piece) => this.#play(piece), true, onError);
  }

  expectsMessage(): boolean {
    return true;
  }

  audio(audio: Uint8Array): void {
    this.#conversion.write(audio);
  }

  text(text: string): void {
    if (this.#bargedIn) return;
    this.#open().writeText(text);
    this.#endsAt = Math.max(this.#endsAt, this.#now + (this.#writer?.segment.started ? PAUSE_MS : AUDIO_LAG_MS));
  }

  /** The model has stopped to listen. It also does so at the normal end of a reply, so this needs a loud caller to interrupt. */
  listening(): void {
    if (this.#writer && this.#input.isLoud(this.#now) && !this.#output.uninterruptible) this.interrupt();
  }

  tick(now: number): void {
    const output = this.#output;
    const { voice } = this.#input;
    const { playout, agent } = output.context;
    if (voice.speaking) output.session.silence.restart(now);
    this.#bargedIn &&= this.#input.isLoud(now);
    this.#beganAt = playout.audible ? Math.min(this.#beganAt, now) : Number.POSITIVE_INFINITY;
    const overlapMs = voice.speaking ? Math.min(voice.voicedMs, now - this.#beganAt) : 0;
    if (overlapMs >= Math.max(BARGE_IN_MS, agent.bargeIn.minSpeechMs) && !output.uninterruptible) {
      this.#bargedIn = true;
      this.interrupt();
    } else if (this.#writer && now > this.#endsAt) this.#finish();
  }

  close(): void {
    this.#conversion.close();
    this.#finish();
  }

  get #now(): number {
    return this.#output.context.host.clock.now();
  }

  #play(audio: Uint8Array): void {
    const { output } = this.#output.context.host.line;
    const loud = isAudible(output, audio);
    // Silence between replies is dropped, so a delay that a stall has built up does not last.
    if (this.#bargedIn || !(loud || this.#writer?.segment.started)) return;
    const first = !this.#writer?.segment.started;
    this.#queuedUntil = Math.max(this.#queuedUntil, this.#now) + durationMs(output, audio.length);
    if (loud) this.#endsAt = Math.max(first ? 0 : this.#endsAt, this.#queuedUntil + PAUSE_MS);
    this.#open().writeAudio(audio);
  }

  #open(): SegmentWriter {
    if (this.#writer) return this.#writer;
    const now = this.#now;
    const { endedAt } = this.#input.voice;
    const answers = endedAt > this.#answeredAt && now - endedAt < ANSWER_MS && !this.#input.voice.speaking;
    this.#answeredAt = now;
    this.#input.settle();
    this.#writer = this.#output.openSegment(answers ? { text: '', speechEndedAt: endedAt } : undefined);
    return this.#writer;
  }

  #finish(): void {
    this.#writer?.end();
    this.#writer = undefined;
    this.#output.completeReply();
  }

  interrupt(): void {
    this.#writer = undefined;
    this.#queuedUntil = this.#endsAt = 0;
    this.#link.interrupt(this.#output.dropReply());
  }
}
