import { durationMs, type PackedFormat } from '@trunkline/audio';
import type { Conversion, StsLink, ToolCall } from '@trunkline/core';
import type { Microphone } from '../relay/microphone.ts';
import type { Passage } from '../relay/passage.ts';
import type { LiveReply } from '../reply/reply.ts';
import { spanOf } from '../reply/timings.ts';
import type { CallerEntry } from '../session/history.ts';
import type { Manner } from './model-handler.ts';
import type { Floor } from './output.ts';

/** A transcript that is this late is not waited for. */
const TRANSCRIPT_MS = 10_000;

/** The model may report a short word only this long after its end. */
const NOTICE_MS = 1000;

export interface TurnsListener {
  runTools(calls: readonly ToolCall[], reply: LiveReply): void;
  /** Something happened that a checkpoint should hold. */
  changed(): void;
  /** The model's audio cannot be converted. */
  failed(error: Error): void;
}

interface Utterance {
  readonly entry: CallerEntry;
  readonly startedAt: number;
  readonly endedAt: number;
}

/** Follows a model that finds the caller's turns itself, and answers each with audio faster than it plays. */
export class Turns implements Manner {
  callerSpeaking = false;
  readonly #floor: Floor;
  readonly #microphone: Microphone;
  readonly #link: StsLink;
  readonly #format: PackedFormat;
  readonly #listener: TurnsListener;
  /** Each holds its place in the history until its words come. */
  readonly #untranscribed = new Map<string, Utterance>();
  #current: { readonly passage: Passage; readonly conversion: Conversion; readonly reply: LiveReply } | undefined;
  #startedAt = 0;

  constructor(floor: Floor, microphone: Microphone, link: StsLink, format: PackedFormat, listener: TurnsListener) {
    this.#floor = floor;
    this.#microphone = microphone;
    this.#link = link;
    this.#format = format;
    this.#listener = listener;
  }

  get busy(): boolean {
    return this.callerSpeaking || this.#untranscribed.size > 0;
  }

  expecting(): boolean {
    return this.callerSpeaking || this.#microphone.voice.speaking || this.#floor.reply?.writing === true;
  }

  tick(now: number): void {
    if (this.#untranscribed.size === 0) return;
    for (const [id, { endedAt }] of this.#untranscribed)
      if (now - endedAt > TRANSCRIPT_MS) this.transcript(id, '', true);
  }

  callerStarted(): void {
    this.callerSpeaking = true;
    this.#startedAt = this.#floor.parts.host.clock.now();
    if (!this.#floor.reply) return;
    // Where the caller may not interrupt, the model has stopped all the same, and will not say that it has.
    if (this.#floor.guarded) this.#endPassage(() => this.#floor.yield());
    else this.flush();
  }

  flush(): void {
    this.#current?.conversion.close();
    this.#current = undefined;
    this.#link.interrupt(this.#floor.drop());
  }

  callerFinished(turnId: string): void {
    const { history, host } = this.#floor.parts;
    const now = host.clock.now();
    const heardAt = this.#microphone.voice.endedAt;
    // The model says so only after the silence that it waits for, so the end of speech is known better here.
    const speechEndedAt = heardAt > this.#startedAt - NOTICE_MS ? heardAt : undefined;
    this.callerSpeaking = false;
    const utterance = { entry: history.addCaller(''), startedAt: this.#startedAt, endedAt: speechEndedAt ?? now };
    this.#untranscribed.set(turnId, utterance);
    this.#floor.take({ text: '', speechEndedAt });
  }

  transcript(turnId: string, words: string, final: boolean): void {
    const { host, hooks } = this.#floor.parts;
    const utterance = this.#untranscribed.get(turnId);
    if (!utterance) return;
    const text = hooks.transcript(words.trim());
    const now = host.clock.now();
    if (text) host.line.caption?.({ speaker: 'caller', text, final });
    if (!final) return;
    this.#untranscribed.delete(turnId);
    if (!this.busy) this.#microphone.settle();
    if (!text) return;
    utterance.entry.content = text;
    host.report({ type: 'caller_said', text, ...spanOf(utterance.startedAt, utterance.endedAt, now) });
    this.#floor.silence.callerActed(now);
    this.#listener.changed();
  }

  text(text: string): void {
    this.#open().passage.write(text);
  }

  audio(audio: Uint8Array): void {
    const { passage, conversion, reply } = this.#open();
    passage.receivedMs += durationMs(this.#format, audio.length);
    reply.allow(0);
    conversion.write(audio);
  }

  responded(toolCalls: readonly ToolCall[]): void {
    const reply = this.#floor.take();
    this.#endPassage(() => {
      if (toolCalls.length > 0) this.#listener.runTools(toolCalls, reply);
      else if (this.#floor.reply === reply && !this.#current) this.#floor.yield();
    });
  }

  close(): void {
    this.#current?.conversion.close();
    this.#current?.passage.finish();
    this.#current = undefined;
  }

  #open() {
    if (this.#current) return this.#current;
    const { audio, line } = this.#floor.parts.host;
    const reply = this.#floor.take();
    const passage = this.#floor.passage();
    const conversion = audio.convert(
      this.#format,
      line.output,
      (piece) => passage.play(piece),
      true,
      this.#listener.failed,
    );
    this.#current = { passage, conversion, reply };
    return this.#current;
  }

  #endPassage(then: () => void): void {
    const current = this.#current;
    this.#current = undefined;
    if (!current) then();
    current?.conversion.finish(() => {
      if (!current.reply.signal.aborted) current.passage.finish();
      then();
    });
  }
}
