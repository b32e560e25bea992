import type { AudioSink, Call, PendingOutput, SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { VoiceActivity } from '../input/voice-activity.ts';
import { fillLine } from '../llm/prompt.ts';
import { BeepDetector } from './beep-detector.ts';

/** A person's "hello" is shorter than this, and then they wait. */
const SHORT_GREETING_MS = 1800;
const PAUSE_AFTER_SHORT_MS = 700;
/** How long a beep may take to come, after a long greeting or none. */
const PAUSE_AFTER_LONG_MS = 2500;
const MAX_DETECTION_MS = 90_000;

export type AnsweredBy = 'person' | 'voicemail';

/** Answering machine detection. Only a beep counts as voicemail, so that the agent never hangs up on a person in doubt. */
export class VoicemailDetector {
  readonly agent: Agent;
  readonly #voice = new VoiceActivity();
  readonly #beeps: BeepDetector;
  readonly #vad: AudioSink;
  readonly #startedAt: number;
  #greetingFromMs: number | undefined;
  #beeped = false;

  constructor({ line, audio, clock }: SessionHost, agent: Agent) {
    this.agent = agent;
    this.#startedAt = clock.now();
    this.#beeps = new BeepDetector(line.input);
    this.#vad = audio.detectVoice(line.input, (probability, level) => {
      if (this.#voice.window(probability, level, agent.turnTaking.speechThreshold, clock.now()))
        this.#greetingFromMs ??= this.#voice.startMs;
    });
  }

  hear(audio: Uint8Array): void {
    this.#vad.write(audio);
    this.#beeped ||= this.#beeps.hear(audio);
  }

  /** Returns undefined while it is too early to say. */
  verdict(now: number): AnsweredBy | undefined {
    if (this.#beeped) return 'voicemail';
    if (now - this.#startedAt > MAX_DETECTION_MS) return 'person';
    const { endMs, endedAt } = this.#voice;
    const short = this.#greetingFromMs !== undefined && endMs - this.#greetingFromMs < SHORT_GREETING_MS;
    const pauseMs = now - Math.max(endedAt, this.#startedAt);
    return !this.#beeps.beeping && pauseMs >= (short ? PAUSE_AFTER_SHORT_MS : PAUSE_AFTER_LONG_MS)
      ? 'person'
      : undefined;
  }

  close(): void {
    this.#vad.close();
  }
}

/** Returns the message for voicemail, with the hang-up that follows it. */
export function voicemailMessage(agent: Agent, call: Call): PendingOutput {
  const message = agent.voicemail?.message;
  const lines = message ? [{ text: fillLine(agent, call, message).text, interruptible: false }] : [];
  return { lines, answer: false, ending: { reason: 'voicemail' } };
}
