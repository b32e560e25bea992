import type { SessionHost, Transcript } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { AudioInput } from '../input/audio-input.ts';
import { languageOf } from '../languages/index.ts';
import type { Mouth } from '../playout/playout.ts';
import { EndOfTurn, silenceNeededMs } from './end-of-turn.ts';
import { isBackChannel, standsOut, withoutEcho } from './overlap.ts';
import { MAX_TURN_CHARACTERS, TurnWords } from './turn-words.ts';

/** How long a final transcript is awaited: from a service that streams words, and from one that does not. */
const FINAL_WAIT_MS = { streaming: 1000, batch: 3000 };
/** A service that ends turns is given this long after its own time-out, for its message to arrive. */
const SERVICE_GRACE_MS = 500;
/** A sound that brings no new words for this long is background. */
const WORDLESS_MS = 2500;
/** Echo can be transcribed this long after the agent fell silent. */
const ECHO_TAIL_MS = 2000;
/** A transcript that comes this long after the VAD last heard speech is not of that speech. */
const ATTEST_MS = 4000;
/** About what an LLM needs for its first sentence. */
const HEAD_START_MS = 500;

/** `likely` is worth starting a reply on; only `over` is worth speaking it. */
export type TurnVerdict = 'open' | 'likely' | 'over';

export interface CallerTurn {
  readonly text: string;
  readonly speechStartedAt?: number | undefined;
  readonly speechEndedAt?: number | undefined;
  readonly transcribedAt?: number;
}

/** Decides what the caller's sounds amount to: nothing, a sign of attention, or a turn, and when that is over. */
export class TurnTaking {
  readonly words = new TurnWords();
  readonly #ear: AudioInput;
  readonly #mouth: Mouth;
  readonly #endOfTurn: EndOfTurn;
  #startedAt: number | undefined;
  #wordsAt = Number.NEGATIVE_INFINITY;
  #transcribedAt = 0;
  #takenAt = Number.NEGATIVE_INFINITY;
  /** The turn began while the agent had more to say. */
  #overlapped = false;
  #backChannel = false;
  /** For how long after the speech the service may hold this turn open. Undefined once it has ended the turn. */
  #heldMs: number | undefined;
  /** The service decides when a turn ends, and has ended this one. */
  #endedByService = false;
  /** The silence before a move, until the caller is heard again. */
  #carriedMs: number | undefined;

  constructor(host: SessionHost, ear: AudioInput, mouth: Mouth) {
    this.#ear = ear;
    this.#mouth = mouth;
    this.#endOfTurn = new EndOfTurn(host, ear);
  }

  /** The caller has said something that needs an answer. */
  get claimed(): boolean {
    return this.words.text !== '' && !this.#backChannel;
  }

  /** The caller is making a sound, or made one whose transcript is still awaited. */
  pending(now: number): boolean {
    return this.#ear.voice.speaking || !this.#transcribed(now);
  }

  voiceChanged(now: number): void {
    if (!this.#ear.voice.speaking) return;
    this.#endOfTurn.reset();
    this.#carriedMs = undefined;
    this.#endedByService = false;
    if (this.#startedAt === undefined) this.#begin(now);
  }

  transcript({ text, final, endOfSpeech, endsTurnWithinMs }: Transcript, agent: Agent, now: number): void {
    const { words } = this;
    const before = words.text;
    const fresh = this.#withoutEcho(words.fresh(text, final), now);
    words.add(fresh, final);
    if (final) this.#transcribedAt = now;
    if (words.text === '') return;
    // Between turns such a service goes on sending empty transcripts, which hold nothing open.
    if (final && endOfSpeech) {
      this.#endedByService ||= this.#heldMs !== undefined;
      this.#heldMs = undefined;
    } else if (fresh !== '') {
      this.#endedByService = false;
      this.#heldMs = endsTurnWithinMs;
    }
    if (this.#startedAt === undefined) this.#begin(now);
    if (words.text !== before) {
      this.#wordsAt = this.#transcribedAt = now;
      this.#carriedMs = undefined;
    }
    this.#backChannel =
      this.#overlapped &&
      isBackChannel(words.text, [...languageOf(agent.language).backChannels, ...agent.bargeIn.backChannels], !final);
  }

  /** Takes up words that the caller said before a move. */
  restore(text: string, silentMs: number, now: number): void {
    this.words.add(text, true);
    this.#carriedMs = silentMs;
    this.#startedAt = this.#wordsAt = this.#transcribedAt = now;
  }

  /** How long the caller has been silent in this turn; undefined while they speak. */
  silentMs(now: number): number | undefined {
    const { voice } = this.#ear;
    if (voice.speaking) return undefined;
    // The audio that waited in the socket during a move is silence already spent, once the VAD has judged it.
    if (this.#carriedMs !== undefined) return this.#carriedMs + Math.max(voice.positionMs, now - this.#wordsAt);
    return now - (this.#attested(now) ? voice.endedAt : this.#wordsAt);
  }

  verdict(agent: Agent, now: number): TurnVerdict {
    if (this.#startedAt === undefined) return 'open';
    const { voice } = this.#ear;
    const tooLong = now - this.#startedAt > agent.turnTaking.maxTurnMs || this.words.text.length >= MAX_TURN_CHARACTERS;
    if (voice.speaking) {
      const wordlessMs = Math.min(now - this.#wordsAt, voice.endMs - voice.startMs);
      if (!tooLong && !(this.#ear.streamsWords && wordlessMs > WORDLESS_MS)) return 'open';
      voice.ignoreSound();
    }
    const transcribed = this.#transcribed(now);
    if (!this.claimed) {
      if (transcribed) this.#reset(now);
      return 'open';
    }
    if (tooLong) return 'over';
    const silentMs = this.silentMs(now) ?? 0;
    const completeness = this.#endedByService ? 'finished' : this.#endOfTurn.judge(this.words.text, silentMs, agent);
    if (transcribed && silentMs >= silenceNeededMs(completeness, agent)) return 'over';
    // An unfinished turn mostly goes on, so a reply to it is not started until its silence is nearly up.
    const likelyMs = completeness === 'unfinished' ? silenceNeededMs(completeness, agent) - HEAD_START_MS : 0;
    return this.#ear.upToDate && silentMs >= likelyMs ? 'likely' : 'open';
  }

  take(now: number): CallerTurn {
    const speechEndedAt = this.#attested(now) ? this.#ear.voice.endedAt : undefined;
    if (this.words.interim) this.#ear.settle();
    this.#ear.echo.forgetCaller();
    const speechStartedAt = this.#startedAt;
    return { text: this.#reset(now), speechStartedAt, speechEndedAt, transcribedAt: this.#transcribedAt };
  }

  close(): void {
    this.#endOfTurn.reset();
  }

  #begin(now: number): void {
    this.#startedAt = now;
    this.#overlapped = this.#mouth.holdsFloor(now);
    this.#ear.startTurn();
    this.#ear.echo.suspectCaller();
  }

  #reset(now: number): string {
    this.#startedAt = this.#carriedMs = this.#heldMs = undefined;
    this.#backChannel = this.#endedByService = false;
    if (this.words.text !== '') this.#takenAt = now;
    this.#endOfTurn.reset();
    return this.words.take();
  }

  #transcribed(now: number): boolean {
    const ear = this.#ear;
    // A paused reply does not wait for the service to end a sign of attention.
    const heldMs = this.claimed ? this.#heldMs : undefined;
    if (heldMs === undefined && ear.settled && !this.words.interim) return true;
    const waitMs = ear.streamsWords ? FINAL_WAIT_MS.streaming : FINAL_WAIT_MS.batch;
    return now - Math.max(ear.voice.endedAt, this.#wordsAt) > Math.max(waitMs, (heldMs ?? 0) + SERVICE_GRACE_MS);
  }

  /** The VAD, and not only STT, heard the caller speak in this turn. */
  #attested(now: number): boolean {
    const { endedAt } = this.#ear.voice;
    return endedAt > this.#takenAt && (now - endedAt < ATTEST_MS || this.#heldMs !== undefined || this.#endedByService);
  }

  #withoutEcho(text: string, now: number): string {
    if (text === '' || now - this.#mouth.silentFrom > ECHO_TAIL_MS) return text;
    const { echoing, revealed } = this.#ear.echo;
    if (this.#attested(now) && !revealed) return echoing ? withoutEcho(text, this.#mouth.recentText, 2) : text;
    if (echoing) return standsOut(text, this.#mouth.recentText) ? text : '';
    return withoutEcho(text, this.#mouth.recentText, now < this.#mouth.silentFrom ? 1 : 3);
  }
}
