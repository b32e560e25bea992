import type { Ending, PendingOutput } from '@trunkline/core';
import { messageOf, ProviderError } from '@trunkline/core';
import type { Parts } from '../dialogue/parts.ts';
import type { AudioInput } from '../input/audio-input.ts';
import type { VoiceActivity } from '../input/voice-activity.ts';
import type { DeadAirWatch } from '../playout/dead-air.ts';
import { LiveReply } from '../reply/reply.ts';
import { spanOf } from '../reply/timings.ts';
import type { FixedLine, ReplyGenerator } from '../session/context.ts';
import { lastResort, phrase } from '../session/phrases.ts';
import { SilenceWatch } from '../session/silence-timer.ts';
import { sameWords } from '../text/words.ts';
import type { CallerTurn, TurnTaking, TurnVerdict } from '../turns/turn-taking.ts';
import { judgeSpeech, type SpeechVerdict } from './keypad-speech.ts';
import { Guesses } from './speculation.ts';

export type State = 'listening' | 'thinking' | 'speaking' | 'interrupted' | 'ending';

/** An ending call that has said nothing for this long ends, whatever its reply still waits for. */
const ENDING_MS = 30_000;
/** Lines and keyed turns that wait for the floor. One more is refused, with an error event. */
const MAX_REQUESTS = 8;

/** While the caller speaks, their words so far are checkpointed no more often than this. */
const SAVE_WORDS_MS = 900;

export interface DialogueListener {
  answer: ReplyGenerator;
  /** Something happened that a checkpoint should hold. */
  changed(): void;
  replied(route: string): void;
  ended(ending: Ending): void;
}

/** A reply that no spoken turn led to. With a question, it interrupts. */
interface Request {
  readonly question: string;
  readonly answer: ReplyGenerator;
}

/** The state machine. Its parts only record what happens to them; every transition is made here, in `step`. */
export class Dialogue {
  state: State = 'listening';
  reply: LiveReply | undefined;
  readonly silence: SilenceWatch;
  readonly #parts: Parts;
  readonly #turns: TurnTaking;
  readonly #ear: AudioInput;
  readonly #voice: VoiceActivity;
  readonly #deadAir: DeadAirWatch;
  readonly #listener: DialogueListener;
  readonly #guesses: Guesses;
  readonly #requests: Request[] = [];
  #enteredAt: number;
  #failedReplies = 0;
  #lastTurnAt = Number.NEGATIVE_INFINITY;
  /** Since when a fault of STT has kept the caller's words from being heard. */
  #transcriptLateSince: number | undefined;
  #savedReply: LiveReply | undefined;
  #savedWords = '';
  #savedPause = false;
  #savedAt = Number.NEGATIVE_INFINITY;

  constructor(parts: Parts, turns: TurnTaking, ear: AudioInput, deadAir: DeadAirWatch, listener: DialogueListener) {
    this.#parts = parts;
    this.#turns = turns;
    this.#ear = ear;
    this.#voice = ear.voice;
    this.#deadAir = deadAir;
    this.#listener = listener;
    this.#guesses = new Guesses(parts, listener.answer);
    this.#enteredAt = parts.host.clock.now();
    this.silence = new SilenceWatch(this.#enteredAt);
  }

  get idle(): boolean {
    return this.state === 'listening' && this.#requests.length === 0 && this.#transcriptLateSince === undefined;
  }

  step(now: number): void {
    const { reply } = this;
    if (reply?.ending && this.state !== 'ending') {
      this.#resume(reply, now);
      this.#enter('ending', now);
      this.#listener.changed();
    }
    const speech = reply && this.#judgeSpeech(reply, now);
    const verdict = this.state === 'ending' ? 'open' : this.#turns.verdict(this.#parts.agent, now);
    reply?.tick(now);
    if (reply && this.state === 'ending') this.#end(reply, now);
    else {
      if (reply) this.#reply(reply, speech, now);
      if (!this.reply) this.#listen(verdict, now);
    }
    this.#deadAir.step(now, this.#owedSince(), this.#voice.speaking || this.state === 'interrupted');
  }

  request(request: Request): void {
    if (this.#requests.length < MAX_REQUESTS) this.#requests.push(request);
    else
      this.#parts.host.report({
        type: 'error',
        source: 'agent',
        message: `${MAX_REQUESTS} lines wait to be said; one more was refused`,
      });
  }

  /** Says what is owed: a greeting, or what was left before a move. */
  restore(
    { lines, answer, ending, heard }: Omit<PendingOutput, 'lines'> & { lines: readonly FixedLine[] },
    now: number,
  ): void {
    if (lines.length === 0 && !answer && !ending) return;
    const reply = this.#takeFloor(now, heard);
    for (const line of lines) reply.say(line);
    reply.answering = answer;
    if (ending) reply.end(ending);
    if (answer) reply.run(this.#listener.answer);
    else reply.finishWith();
  }

  /** Breaks off, says the line if there is one, and ends. */
  close(ending: Ending, line: FixedLine | undefined, now: number): void {
    this.dropReply(now);
    const reply = this.#takeFloor(now);
    reply.end(ending);
    reply.finishWith(line);
    this.#enter('ending', now);
    this.#listener.changed();
  }

  giveUp(now: number): void {
    const { line, ending } = lastResort(this.#parts.agent, this.#parts.host.line.canTransfer);
    this.close(ending, line, now);
  }

  dropReply(now: number): void {
    const { reply } = this;
    this.#guesses.discard();
    if (!reply) return;
    this.reply = undefined;
    reply.abort();
    reply.speech.end(now, reply.writing);
    this.silence.agentFinished(now);
    this.#enter('listening', now);
    this.#listener.replied(reply.route);
  }

  /** Stops thinking, and leaves the record of the reply to the process that goes on with it. */
  abandon(): void {
    this.#guesses.discard();
    this.reply?.abort();
  }

  #enter(state: State, now: number): void {
    this.state = state;
    this.#enteredAt = now;
  }

  /** When the caller began to wait for the agent; undefined if they wait for nothing. */
  #owedSince(): number | undefined {
    if (this.reply) return this.reply.owedSince;
    if (this.#transcriptLateSince === undefined || this.#voice.speaking) return undefined;
    return this.#voice.endedAt;
  }

  /** What the caller's words, if there are any, mean for the reply. Those that went with keys are discarded. */
  #judgeSpeech({ keyEntry }: LiveReply, now: number): SpeechVerdict | undefined {
    if (!this.#turns.claimed) return undefined;
    if (!keyEntry) return 'turn';
    const { agent, host } = this.#parts;
    const verdict = judgeSpeech(keyEntry, { turns: this.#turns, voice: this.#voice, agent }, now);
    if (verdict !== 'muttered') return verdict;
    this.#turns.take(now);
    this.#lastTurnAt = now;
    host.line.caption?.({ speaker: 'caller', text: '', final: false });
    return verdict;
  }

  #listen(verdict: TurnVerdict, now: number): void {
    const { text } = this.#turns.words;
    this.#guesses.check(text);
    if (verdict === 'over') this.#answerTurn(this.#turns.take(now), now);
    else if (verdict === 'likely') {
      this.#guesses.start(text);
      this.#saveWords(text, true, now);
    } else if (this.#requests[0]?.question) this.#serveRequest(now);
    else if (this.#turns.claimed) {
      if (now - this.#savedAt >= SAVE_WORDS_MS) this.#saveWords(text, false, now);
    } else if (this.#awaitTranscript(now) || this.#turns.pending(now)) return;
    else if (this.#requests.length > 0) this.#serveRequest(now);
    else this.#watchSilence(now);
  }

  /** Returns whether the caller has spoken, and STT is at fault for giving no words. */
  #awaitTranscript(now: number): boolean {
    const { agent } = this.#parts;
    const delay = this.#voice.endedAt > this.#lastTurnAt ? this.#ear.delay : undefined;
    if (delay) this.#transcriptLateSince ??= now;
    const since = this.#transcriptLateSince;
    if (since === undefined) return false;
    if (delay ? now - since <= agent.limits.replyMs : this.#turns.pending(now)) return true;
    this.#transcriptLateSince = undefined;
    // A caller who has been asked to wait must not be left in silence when no words come after all.
    if (!delay && !this.#deadAir.filled) return false;
    this.#fail('stt', delay ?? "STT found no words in the caller's speech", delay !== undefined, now);
    return true;
  }

  /** If the process died now, no more audio would bring these words back. */
  #saveWords(text: string, paused: boolean, now: number): void {
    const known = text === this.#savedWords || (this.#savedWords !== '' && sameWords(text, this.#savedWords));
    if (known && (this.#savedPause || !paused)) return;
    this.#savedWords = text;
    this.#savedPause = paused;
    this.#savedAt = now;
    this.#listener.changed();
  }

  #watchSilence(now: number): void {
    const { agent, host } = this.#parts;
    if (host.line.held) this.silence.callerActed(now);
    const due = this.silence.due(agent, now);
    if (due === 'limit') this.close({ reason: 'silence_limit' }, phrase(agent, 'silenceLimit'), now);
    else if (due === 'prompt') this.#takeFloor(now).finishWith(phrase(agent, 'idle'));
  }

  #answerTurn(turn: CallerTurn, now: number): void {
    const guess = this.#guesses.take(turn.text);
    const reply = guess ?? new LiveReply(this.#parts, turn.text);
    this.#savedWords = '';
    this.#lastTurnAt = now;
    this.#begin(reply, now, turn);
    if (!guess) reply.run(this.#listener.answer);
  }

  #serveRequest(now: number): void {
    const { question, answer } = this.#requests.shift() as Request;
    const reply = new LiveReply(this.#parts, question);
    this.#begin(reply, now, question ? { text: question, transcribedAt: now } : undefined);
    reply.run(answer);
  }

  #takeFloor(now: number, heardBeforeMove?: string): LiveReply {
    const reply = new LiveReply(this.#parts, '', heardBeforeMove);
    this.#begin(reply, now);
    return reply;
  }

  #begin(reply: LiveReply, now: number, turn?: CallerTurn): void {
    const { history, host } = this.#parts;
    this.#guesses.discard();
    if (turn) {
      history.addCaller(turn.text);
      host.report({ type: 'caller_said', text: turn.text, ...spanOf(turn.speechStartedAt, turn.speechEndedAt, now) });
      host.line.caption?.({ speaker: 'caller', text: turn.text, final: true });
      this.silence.callerActed(now);
      this.#listener.changed();
    }
    this.reply = reply;
    this.#transcriptLateSince = undefined;
    this.#enter('thinking', now);
    reply.confirm(turn);
  }

  /** Thinking, speaking and interrupted: a reply is under way. */
  #reply(reply: LiveReply, speech: SpeechVerdict | undefined, now: number): void {
    const { mouth, agent } = this.#parts;
    const yields = mouth.interruptible && (agent.bargeIn.enabled || !mouth.audible);
    if (yields && (speech === 'turn' || this.#requests[0]?.question)) {
      this.#turns.words.pin();
      this.dropReply(now);
      return;
    }
    if (reply.answering && !reply.writing && reply !== this.#savedReply) {
      // With its text in the checkpoint, a crash costs the voice's time and not the model's again.
      this.#savedReply = reply;
      this.#listener.changed();
    }
    const failure = reply.failureAt(now);
    if (failure) this.#apologise(reply, failure.error, now);
    else if (!reply.writing && mouth.finished) {
      if (reply.answering) this.#failedReplies = 0;
      this.dropReply(now);
    } else if (yields && speech === 'undecided') this.#pause(reply, now);
    else if (this.state === 'interrupted') this.#awaitWords(reply, yields, now);
    else if (yields && this.#voice.speaking && (!mouth.audible || this.#voice.voicedMs >= agent.bargeIn.minSpeechMs))
      this.#pause(reply, now);
    else this.state = mouth.queue[0]?.begun ? 'speaking' : 'thinking';
  }

  /** The reply is paused until the caller's sound proves to be words, or not to be. */
  #awaitWords(reply: LiveReply, yields: boolean, now: number): void {
    const { bargeIn, turnTaking } = this.#parts.agent;
    if (now - this.#enteredAt > turnTaking.maxTurnMs) this.#voice.ignoreSound();
    else if (yields && this.#voice.speaking) return;
    else if (yields && this.#turns.pending(now) && this.#voice.voicedMs >= bargeIn.minSpeechMs) return;
    this.#resume(reply, now);
    this.#enter('thinking', now);
  }

  #pause(reply: LiveReply, now: number): void {
    if (this.state === 'interrupted') return;
    reply.paused = true;
    this.#parts.mouth.pause(now);
    this.#enter('interrupted', now);
  }

  #resume(reply: LiveReply, now: number): void {
    reply.paused = false;
    this.#parts.mouth.resume(now);
  }

  /** An LLM's outage comes after every retry and backup, so it ends the call. Any other failure gets one more try. */
  #apologise(reply: LiveReply, error: unknown, now: number): void {
    const fromProvider = error instanceof ProviderError;
    this.#fail(
      fromProvider || !reply.failure ? 'llm' : 'agent',
      messageOf(error),
      fromProvider && !error.emptyReply,
      now,
    );
  }

  /** Asks the caller to repeat, unless the fault is `final` or the second in a row. */
  #fail(source: 'stt' | 'llm' | 'agent', message: string, final: boolean, now: number): void {
    const { host, agent } = this.#parts;
    host.report({ type: 'error', source, message });
    if (host.handBack?.()) return;
    if (++this.#failedReplies > 1 || final) this.giveUp(now);
    else (this.reply ?? this.#takeFloor(now)).finishWith(phrase(agent, 'retry'));
  }

  #end(reply: LiveReply, now: number): void {
    const { mouth } = this.#parts;
    const writing = reply.writing && !reply.failureAt(now);
    // The reply's own words put off the deadline, and a filler does not.
    if (mouth.queue[0]?.begun) this.#enteredAt = now;
    const over = (!writing && mouth.finished) || now - this.#enteredAt > ENDING_MS;
    if (over && reply.ending) this.#listener.ended(reply.ending);
  }
}
