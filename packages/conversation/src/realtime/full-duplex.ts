import { durationMs, isAudible, type PackedFormat } from '@trunkline/audio';
import type { AudioSink, StsLink } from '@trunkline/core';
import type { Microphone } from '../relay/microphone.ts';
import type { Passage } from '../relay/passage.ts';
import type { Manner } from './model-handler.ts';
import type { Floor } from './output.ts';

/** A longer pause ends a reply. */
const PAUSE_MS = 800;
/** How long words wait for their audio, which a model makes later. */
const AUDIO_LAG_MS = 2000;
/** Such a model talks through "mm-hm" by itself, so only speech that is longer than any of those is a barge-in. */
const BARGE_IN_MS = 700;
/** Speech that ended longer ago than this is not what the model answers. */
const ANSWER_MS = 5000;

/** Cuts a full-duplex model's one long stream into replies, and decides when the caller has overruled it. */
export class Duplex implements Manner {
  readonly #floor: Floor;
  readonly #microphone: Microphone;
  readonly #link: StsLink;
  readonly #conversion: AudioSink;
  #passage: Passage | undefined;
  #beganAt = Number.POSITIVE_INFINITY;
  /** When all the audio so far will have played, and when the passage ends unless more speech comes. */
  #queuedUntil = 0;
  #endsAt = 0;
  /** The caller has barged in, and is still speaking. */
  #overruled = false;
  #answeredAt = Number.NEGATIVE_INFINITY;

  constructor(
    floor: Floor,
    microphone: Microphone,
    link: StsLink,
    format: PackedFormat,
    onError: (error: Error) => void,
  ) {
    const { audio, line } = floor.parts.host;
    this.#floor = floor;
    this.#microphone = microphone;
    this.#link = link;
    this.#conversion = audio.convert(format, line.output, (piece) => this.#play(piece), true, onError);
  }

  expecting(): boolean {
    return true;
  }

  audio(audio: Uint8Array): void {
    this.#conversion.write(audio);
  }

  text(text: string): void {
    if (this.#overruled) return;
    this.#open().write(text);
    this.#endsAt = Math.max(this.#endsAt, this.#now + (this.#passage?.begun ? PAUSE_MS : AUDIO_LAG_MS));
  }

  /** The model also says this at the normal end of a reply, most of which has then still to play. */
  listening(): void {
    if (this.#passage && this.#microphone.isLoud(this.#now) && !this.#floor.guarded) this.flush();
  }

  tick(now: number): void {
    const floor = this.#floor;
    const { voice } = this.#microphone;
    const { mouth, agent } = floor.parts;
    if (voice.speaking) floor.silence.callerActed(now);
    this.#overruled &&= this.#microphone.isLoud(now);
    this.#beganAt = mouth.audible ? Math.min(this.#beganAt, now) : Number.POSITIVE_INFINITY;
    const overlapMs = voice.speaking ? Math.min(voice.voicedMs, now - this.#beganAt) : 0;
    if (overlapMs >= Math.max(BARGE_IN_MS, agent.bargeIn.minSpeechMs) && !floor.guarded) {
      this.#overruled = true;
      this.flush();
    } else if (this.#passage && now > this.#endsAt) this.#finish();
  }

  close(): void {
    this.#conversion.close();
    this.#finish();
  }

  get #now(): number {
    return this.#floor.parts.host.clock.now();
  }

  #play(audio: Uint8Array): void {
    const { output } = this.#floor.parts.host.line;
    const loud = isAudible(output, audio);
    // Silence between replies is dropped, so a delay that a stall has built up does not last.
    if (this.#overruled || !(loud || this.#passage?.begun)) return;
    const first = !this.#passage?.begun;
    this.#queuedUntil = Math.max(this.#queuedUntil, this.#now) + durationMs(output, audio.length);
    if (loud) this.#endsAt = Math.max(first ? 0 : this.#endsAt, this.#queuedUntil + PAUSE_MS);
    this.#open().play(audio);
  }

  #open(): Passage {
    if (this.#passage) return this.#passage;
    const now = this.#now;
    const { endedAt } = this.#microphone.voice;
    const answers = endedAt > this.#answeredAt && now - endedAt < ANSWER_MS && !this.#microphone.voice.speaking;
    this.#answeredAt = now;
    this.#microphone.settle();
    this.#passage = this.#floor.passage(answers ? { text: '', speechEndedAt: endedAt } : undefined);
    return this.#passage;
  }

  #finish(): void {
    this.#passage?.finish();
    this.#passage = undefined;
    this.#floor.yield();
  }

  flush(): void {
    this.#passage = undefined;
    this.#queuedUntil = this.#endsAt = 0;
    this.#link.interrupt(this.#floor.drop());
  }
}
