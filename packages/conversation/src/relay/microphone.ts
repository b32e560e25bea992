import { byteLengthOf, durationMs, silence } from '@trunkline/audio';
import type { AudioSink, SessionHost } from '@trunkline/core';
import { PagedBuffer } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { EchoDetector } from '../input/echo.ts';
import { VoiceActivity } from '../input/voice-activity.ts';

const PRE_ROLL_MS = 400;
/** Speech that the model has not taken up. Past this, the oldest is dropped. */
const BACKLOG_MS = 10_000;
/** Some lines send nothing in silence, and a model that is sent nothing stands still. */
const GAP_MS = 200;
const TICK_MS = 20;
/** The microphone counts as loud through a pause this short. */
const LOUD_MS = 300;

/** The caller's side of a relayed call: whether they speak, and what a new connection would have to hear again. */
export class Microphone {
  readonly voice = new VoiceActivity();
  readonly echo = new EchoDetector();
  /** Where the audio goes, once there is a connection. */
  sink: AudioSink | undefined;
  readonly #host: SessionHost;
  readonly #vad: AudioSink;
  readonly #tape = new PagedBuffer();
  readonly #silence: Uint8Array;
  #unansweredMs: number | undefined;
  #heardAt: number;
  #withheld = false;

  constructor(host: SessionHost, agent: Agent, onError: (error: Error) => void) {
    const { voice, echo } = this;
    this.#host = host;
    this.#heardAt = host.clock.now();
    this.#silence = silence(host.line.input, TICK_MS);
    this.#vad = host.audio.detectVoice(
      host.line.input,
      (probability, level) => {
        const at = host.clock.now();
        const caller = echo.callerProbability(level, probability, at, voice.speaking);
        voice.window(caller, level, agent.turnTaking.speechThreshold, at);
        if (voice.speaking) this.#unansweredMs ??= voice.startMs;
      },
      onError,
    );
  }

  /** The caller has spoken, and the model has not taken that up. */
  get unanswered(): boolean {
    return this.#unansweredMs !== undefined;
  }

  /** With the caller's voice, as opposed to noise or the agent's echo. */
  isLoud(now: number): boolean {
    return now - this.voice.endedAt < LOUD_MS;
  }

  hear(audio: Uint8Array): void {
    this.#heardAt = this.#host.clock.now();
    this.#pass(audio);
  }

  tick(now: number): void {
    const { input } = this.#host.line;
    if (now - this.#heardAt > GAP_MS) this.#pass(this.#silence);
    const fromMs = (this.#unansweredMs ?? this.voice.positionMs) - PRE_ROLL_MS;
    this.#tape.dropBefore(Math.max(byteLengthOf(input, fromMs), this.#tape.end - byteLengthOf(input, BACKLOG_MS)));
  }

  /** The model has taken up all the speech that is over. */
  settle(): void {
    this.#unansweredMs = this.voice.speaking ? this.voice.startMs : undefined;
  }

  /** While audio is withheld, the model hears silence. Afterwards it gets the speech that was not discarded. */
  withhold(withheld: boolean): void {
    if (this.#withheld && !withheld && this.unanswered) this.sink?.write(this.unheard());
    this.#withheld = withheld;
  }

  /** The speech so far needs no answer. */
  discard(): void {
    this.voice.ignoreSound();
    this.settle();
  }

  unheard(): Uint8Array {
    return this.#tape.read();
  }

  close(): void {
    this.#vad.close();
  }

  #pass(audio: Uint8Array): void {
    this.#tape.append(audio);
    this.#vad.write(audio);
    const { input } = this.#host.line;
    this.sink?.write(this.#withheld ? silence(input, durationMs(input, audio.length)) : audio);
  }
}
