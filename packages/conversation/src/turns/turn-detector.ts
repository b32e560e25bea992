import type { JsonObject, Transcript } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { AudioInput } from '../input/audio-input.ts';
import { languageOf, languagesOf } from '../languages/index.ts';
import type { Playout } from '../playout/playout.ts';
import type { CallerTurn } from '../reply/timings.ts';
import type { CallContext } from '../session/context.ts';
import { CallerPace, configuredSilenceMs } from './caller-pace.ts';
import { CONFIDENCE } from './confidence.ts';
import { EndOfTurn } from './end-of-turn.ts';
import type { Expectation, Question } from './expectation.ts';
import { answersQuestion, consistsOf, isHello, isYesOrNo, standsOut, withoutEcho } from './overlap.ts';
import { PauseWatcher } from './pause-watcher.ts';
import { greetingIsPlaying, openQuestion } from './questions.ts';
import { MAX_TURN_CHARACTERS, TurnWords } from './turn-words.ts';

/**
 * How long a final transcript is awaited: from a service that streams words, from one whose words stopped before the
 * speech did, and from one that does not stream. A service whose words stopped early may have hung, and its
 * backup is not asked until 1 s has passed.
 */
const FINAL_WAIT_MS = { streaming: 1000, behind: 1600, batch: 3000 };
/** A service that ends turns is given this long after its own time-out, for its message to arrive. */
const SERVICE_GRACE_MS = 500;
/** A sound that brings no new words for this long is background. */
const WORDLESS_MS = 2500;
/** Echo can be transcribed this long after the agent fell silent. */
const ECHO_TAIL_MS = 2000;
/** A transcript that comes this long after the VAD last heard speech does not belong to that speech. */
const VAD_MATCH_MS = 4000;
/** An LLM needs about this long for its first sentence. */
const HEAD_START_MS = 500;
/** Below this confidence a turn mostly goes on, so a reply to it is not started until its silence is nearly up. */
const LIKELY_FROM = -0.5;

/** A speculative reply may start once a turn is `likely` to be over, and may speak only once it is `over`. */
export type TurnVerdict = 'open' | 'likely' | 'over';

/** Decides what the caller's sounds amount to: nothing, a back-channel, or a turn, and when that is over. */
export class TurnDetector {
  readonly words = new TurnWords();
  readonly #context: CallContext;
  readonly #input: AudioInput;
  readonly #playout: Playout;
  readonly #agentIsGenerating: () => boolean;
  readonly #endOfTurn: EndOfTurn;
  readonly #pace: CallerPace;
  readonly #pauses: PauseWatcher;
  /** What the agent was saying when the turn's first words came. */
  #setting: { readonly question: Question | undefined; readonly overGreeting: boolean } | undefined;
  /** The expectation whose words STT has been given. */
  #hinted: Expectation | undefined;
  #startedAt: number | undefined;
  /** When the turn's first speech was on the line, if the VAD has heard any. */
  #spokenFrom: number | undefined;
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
  #silenceBeforeMoveMs: number | undefined;

  constructor(context: CallContext, agentIsGenerating: () => boolean, asksForSecret: () => boolean) {
    this.#context = context;
    this.#agentIsGenerating = agentIsGenerating;
    this.#input = context.input;
    this.#playout = context.playout;
    this.#endOfTurn = new EndOfTurn(context, asksForSecret);
    this.#pace = new CallerPace(context.memory);
    this.#pauses = new PauseWatcher(this.#pace);
  }

  /** The caller has said something that needs an answer. */
  get needsAnswer(): boolean {
    return this.words.text !== '' && !this.#backChannel;
  }

  /** The caller is making a sound, or made one whose transcript is still awaited. */
  awaitsTranscript(now: number): boolean {
    return this.#input.voice.speaking || !this.#transcribed(now);
  }

  voiceChanged(now: number): void {
    const { speaking, endedAt } = this.#input.voice;
    if (!speaking) {
      this.#pauses.callerStopped(endedAt);
      return;
    }
    this.#pauses.callerStarted(endedAt, endedAt < this.#playout.silentFrom);
    this.#endOfTurn.reset();
    this.#silenceBeforeMoveMs = undefined;
    this.#endedByService = false;
    this.#spokenFrom ??= this.#input.spoken.from;
    if (this.#startedAt === undefined) this.#begin(now);
  }

  transcript(
    { text, alternatives, final, endOfSpeech, endsTurnWithinMs }: Transcript,
    agent: Agent,
    now: number,
  ): void {
    const { words } = this;
    const before = words.text;
    const fresh = this.#withoutEcho(words.withoutAnswered(text, final), now);
    // The alternatives would still hold what was cut from the transcript.
    words.add(fresh, final, fresh === text.trim() ? alternatives : []);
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
      this.#silenceBeforeMoveMs = undefined;
    }
    this.#setting ??= { question: openQuestion(this.#context), overGreeting: greetingIsPlaying(this.#context) };
    this.#backChannel = this.#needsNoAnswer(agent, !final);
    if (fresh !== '' && !this.#backChannel) this.#pauses.wordsFollowed();
  }

  /** Takes up words that the caller said before a move. */
  restore(text: string, silentMs: number, now: number): void {
    this.words.add(text, true);
    this.#setting = { question: openQuestion(this.#context), overGreeting: false };
    this.#silenceBeforeMoveMs = silentMs;
    this.#startedAt = this.#wordsAt = this.#transcribedAt = now;
  }

  /** How long the caller has been silent in this turn; undefined while they speak. */
  silentMs(now: number): number | undefined {
    const { voice } = this.#input;
    if (voice.speaking) return undefined;
    // The audio that waited in the socket during a move is silence already spent, once the VAD has judged it.
    if (this.#silenceBeforeMoveMs !== undefined)
      return this.#silenceBeforeMoveMs + Math.max(voice.positionMs, now - this.#wordsAt);
    return now - (this.#heardByVad(now) ? voice.endedAt : this.#wordsAt);
  }

  /** Moves the turn on with the clock. Call this before `verdict`, which changes nothing. */
  update(agent: Agent, now: number): void {
    const { expectation } = this.#context;
    if (expectation !== this.#hinted) this.#input.expect(expectation?.words ?? []);
    this.#hinted = expectation;
    if (this.#playout.audible) this.#pauses.agentSpeaks(now);
    if (this.#startedAt === undefined) return;
    const { voice } = this.#input;
    const tooLong = this.#tooLong(agent, now);
    if (voice.speaking) {
      const wordlessMs = Math.min(now - this.#wordsAt, voice.endMs - voice.startMs);
      if (!tooLong && !(this.#input.streamsWords && wordlessMs > WORDLESS_MS)) return;
      voice.ignoreSound();
    }
    if (!this.needsAnswer) {
      if (!this.#transcribed(now)) return;
      // Words that might have become a hello are judged as they stand if no final transcript comes.
      if (this.#setting?.overGreeting && this.words.text) this.#backChannel = this.#needsNoAnswer(agent, false);
      if (this.needsAnswer) return;
      this.#pauses.forget();
      this.#reset(now);
    } else if (!tooLong && !this.#endedByService) {
      const asked = expectation ?? this.#setting?.question;
      this.#endOfTurn.update(this.words.text, asked, this.silentMs(now) ?? 0, this.#transcribed(now));
    }
  }

  verdict(agent: Agent, now: number): TurnVerdict {
    if (this.#startedAt === undefined || this.#input.voice.speaking || !this.needsAnswer) return 'open';
    if (this.#tooLong(agent, now)) return 'over';
    const silentMs = this.silentMs(now) ?? 0;
    const confidence = this.#endedByService ? CONFIDENCE.whole : this.#endOfTurn.confidence;
    const neededMs = this.#pace.silenceNeededMs(confidence, agent);
    if (this.#transcribed(now) && silentMs >= neededMs) return 'over';
    const likelyMs = confidence < LIKELY_FROM ? neededMs - HEAD_START_MS : 0;
    return this.#input.upToDate && silentMs >= likelyMs ? 'likely' : 'open';
  }

  /** Ends the turn, and returns it. */
  take(now: number): CallerTurn {
    const speechEndedAt = this.#heardByVad(now) ? this.#input.voice.endedAt : undefined;
    if (this.words.interim) this.#input.settle();
    this.#input.echo.forgetCaller();
    this.#pace.turnEnded();
    const turn = {
      alternatives: this.words.readings,
      spokenFrom: Math.min(this.#startedAt ?? now, this.#spokenFrom ?? now),
      spokenTo: speechEndedAt === undefined ? undefined : this.#input.spoken.to,
      speechEndedAt,
      transcribedAt: this.#transcribedAt,
      actFrom: this.#actFrom(now),
    };
    return { ...turn, text: this.#reset(now) };
  }

  /** What has been learned of the caller, for the checkpoint. */
  memory(): JsonObject {
    return this.#pace.memory();
  }

  close(): void {
    this.#endOfTurn.reset();
  }

  /** The words are a hello over the greeting, or a back-channel that answers no question. */
  #needsNoAnswer(agent: Agent, interim: boolean): boolean {
    const { call, expectation } = this.#context;
    const { text } = this.words;
    const { question, overGreeting } = this.#setting ?? {};
    if (!overGreeting && !this.#overlapped) return false;
    // A word or two do not change the call's language, so they may be in any of the agent's.
    const languages = languagesOf(agent);
    const asked = question && { ...question, kind: (expectation ?? question).kind };
    if (asked && languages.some((language) => answersQuestion(text, asked, language))) return false;
    const pickedUp = call.direction === 'outbound';
    if (overGreeting && languages.some((language) => isHello(text, language, { interim, pickedUp }))) return true;
    const backChannels = languages.map(({ turnTaking }) => turnTaking.backChannels);
    return this.#overlapped && consistsOf(text, [...backChannels, agent.bargeIn.backChannels], interim);
  }

  /** A short answer is taken at once, but "Yes, but make it eight" begins the same way, so its tools wait a little. */
  #actFrom(now: number): number {
    const { agent } = this.#context;
    if (this.#endedByService || !isYesOrNo(this.words.text, languageOf(agent.language))) return now;
    return now - (this.silentMs(now) ?? 0) + configuredSilenceMs('unsure', agent);
  }

  #tooLong({ turnTaking }: Agent, now: number): boolean {
    return now - (this.#startedAt ?? now) > turnTaking.maxTurnMs || this.words.text.length >= MAX_TURN_CHARACTERS;
  }

  #begin(now: number): void {
    this.#startedAt = now;
    this.#overlapped = this.#playout.hasMoreToSay(now, this.#agentIsGenerating());
    this.#input.startTurn();
    this.#input.echo.suspectCaller();
  }

  #reset(now: number): string {
    this.#startedAt = this.#spokenFrom = this.#silenceBeforeMoveMs = this.#heldMs = this.#setting = undefined;
    this.#backChannel = this.#endedByService = false;
    if (this.words.text !== '') this.#takenAt = now;
    this.#endOfTurn.reset();
    return this.words.take();
  }

  #transcribed(now: number): boolean {
    const input = this.#input;
    // A paused reply does not wait for the service to end a back-channel.
    const heldMs = this.needsAnswer ? this.#heldMs : undefined;
    if (heldMs === undefined && input.settled && !this.words.interim) return true;
    const behind = this.needsAnswer && this.words.interim !== '' && !input.upToDate;
    const waitMs = input.streamsWords ? FINAL_WAIT_MS[behind ? 'behind' : 'streaming'] : FINAL_WAIT_MS.batch;
    return now - Math.max(input.voice.endedAt, this.#wordsAt) > Math.max(waitMs, (heldMs ?? 0) + SERVICE_GRACE_MS);
  }

  /** The VAD, and not only STT, heard the caller speak in this turn. */
  #heardByVad(now: number): boolean {
    const { endedAt } = this.#input.voice;
    return (
      endedAt > this.#takenAt && (now - endedAt < VAD_MATCH_MS || this.#heldMs !== undefined || this.#endedByService)
    );
  }

  #withoutEcho(text: string, now: number): string {
    if (text === '' || now - this.#playout.silentFrom > ECHO_TAIL_MS) return text;
    const { echoing, revealed } = this.#input.echo;
    if (this.#heardByVad(now) && !revealed) return echoing ? withoutEcho(text, this.#playout.recentText, 2) : text;
    if (echoing) return standsOut(text, this.#playout.recentText) ? text : '';
    return withoutEcho(text, this.#playout.recentText, now < this.#playout.silentFrom ? 1 : 3);
  }
}
