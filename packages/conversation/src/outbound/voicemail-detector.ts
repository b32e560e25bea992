import { durationMs } from '@trunkline/audio';
import type { AudioSink, Call, PendingOutput, SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { VoiceActivity } from '../input/voice-activity.ts';
import { fillLine } from '../llm/prompt.ts';
import { BeepDetector } from './beep-detector.ts';

/** A person's "hello" is shorter than this, and then they wait. */
const SHORT_GREETING_MS = 1800;
const PAUSE_AFTER_SHORT_MS = 700;
/** How long a beep may take to come, after a long greeting or none. */
export const BEEP_WITHIN_MS = 2500;
/** A screener waits for an answer for only a few seconds. */
const PAUSE_AFTER_SCREENER_MS = 1200;
/**
 * A mailbox falls silent after its beep, and a screener speaks after its chime. A tone that nobody has announced is
 * more likely a chime, so the silence after it must be longer.
 */
export const SILENCE_AFTER_BEEP_MS = { announced: 600, unannounced: 2000 };
/** The VAD may take a tone for speech, from the tone's start until this long after its end. */
export const TONE_TAIL_MS = 200;
export const MAX_DETECTION_MS = 90_000;

export type AnsweredBy = 'person' | 'screener' | 'voicemail';

/** Answering machine detection. Only a beep counts as voicemail, so that the agent never hangs up on a person in doubt. */
export class VoicemailDetector {
  readonly agent: Agent;
  /** A tone came before any speech, so what follows it may be a call screener's question. */
  chimed = false;
  readonly #host: SessionHost;
  readonly #voice = new VoiceActivity();
  readonly #beeps: BeepDetector;
  readonly #vad: AudioSink;
  readonly #startedAt: number;
  #heardMs = 0;
  /** When the speech since the latest tone began. */
  #speechFrom: number | undefined;
  #beep: { endedAt: number; silenceMs: number } | undefined;

  constructor(host: SessionHost, agent: Agent) {
    const { line, audio, clock } = host;
    this.agent = agent;
    this.#host = host;
    this.#startedAt = clock.now();
    this.#beeps = new BeepDetector(line.input);
    this.#vad = audio.detectVoice(line.input, (probability, level) => {
      const at = clock.now() - this.#vadLagMs;
      this.#voice.window(probability, level, agent.turnTaking.speechThreshold, at);
      if (!this.#voice.speaking || (this.#beep && at - this.#beep.endedAt < TONE_TAIL_MS)) return;
      this.#speechFrom ??= at;
      this.#beep = undefined;
    });
  }

  /** The speech so far is too long for a person's "hello". */
  get longGreeting(): boolean {
    return this.#speechFrom !== undefined && this.#voice.endedAt - this.#speechFrom >= SHORT_GREETING_MS;
  }

  /** What is heard now may be a screener's question, so it is kept for STT. */
  get keepsAudio(): boolean {
    return this.chimed && this.#host.clock.now() - (this.#beep?.endedAt ?? 0) >= TONE_TAIL_MS;
  }

  hear(audio: Uint8Array): void {
    this.#heardMs += durationMs(this.#host.line.input, audio.length);
    this.#vad.write(audio);
    const beepMs = this.#beeps.hear(audio);
    if (beepMs === 0) return;
    const now = this.#host.clock.now();
    const announced = this.#speechFrom !== undefined && this.#speechFrom < now - beepMs - TONE_TAIL_MS;
    this.chimed ||= !announced;
    this.#speechFrom = undefined;
    this.#beep = { endedAt: now, silenceMs: SILENCE_AFTER_BEEP_MS[announced ? 'announced' : 'unannounced'] };
  }

  /** Returns undefined while it is too early to say. */
  verdict(now: number): AnsweredBy | undefined {
    if (now - this.#startedAt > MAX_DETECTION_MS) return 'person';
    if (this.#beeps.beeping) return undefined;
    const judgedAt = now - this.#vadLagMs;
    if (this.#beep) return judgedAt - this.#beep.endedAt >= this.#beep.silenceMs ? 'voicemail' : undefined;
    const pauseMs = judgedAt - Math.max(this.#voice.endedAt, this.#startedAt);
    if (this.chimed && this.longGreeting) return pauseMs >= PAUSE_AFTER_SCREENER_MS ? 'screener' : undefined;
    const short = this.#speechFrom !== undefined && !this.longGreeting;
    return pauseMs >= (short ? PAUSE_AFTER_SHORT_MS : BEEP_WITHIN_MS) ? 'person' : undefined;
  }

  close(): void {
    this.#vad.close();
  }

  /** Beeps are found as the audio arrives, but the VAD runs in another thread, whose results may come much later. */
  get #vadLagMs(): number {
    return this.#voice.lagMs(this.#heardMs);
  }
}

/** Returns the message for voicemail, with the hang-up that follows it. */
export function voicemailMessage(agent: Agent, call: Call): PendingOutput {
  const message = agent.voicemail?.message;
  const lines = message ? [{ text: fillLine(agent, call, message).text, interruptible: false }] : [];
  return { lines, answer: false, ending: { reason: 'voicemail' } };
}

/** A screener's question is answered after the greeting, so it must not interrupt the greeting. */
export function screenedAgent(agent: Agent): Agent {
  const { greeting } = agent;
  if (!greeting) return agent;
  return {
    ...agent,
    greeting: { text: typeof greeting === 'string' ? greeting : greeting.text, interruptible: false },
  };
}
