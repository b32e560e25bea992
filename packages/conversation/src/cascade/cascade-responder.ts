import type { Activity, Ending, JsonObject, PendingOutput, Transcript } from '@trunkline/core';
import { callerCaption, keyedTurn, messageOf, ProviderError } from '@trunkline/core';
import type { AudioInput, AudioInputListener } from '../input/audio-input.ts';
import { followCaller } from '../languages/call-language.ts';
import { fillLine } from '../llm/prompt.ts';
import type { FixedLine } from '../playout/segment.ts';
import { type GenerateReply, Reply } from '../reply/reply.ts';
import { type CallerTurn, spanOf } from '../reply/timings.ts';
import type { LocalOnlyPolicy } from '../routing/local-only-policy.ts';
import type { CallContext } from '../session/context.ts';
import { phrase } from '../session/phrases.ts';
import type { Responder, ResponderSession } from '../session/responder.ts';
import { sameWords } from '../text/words.ts';
import type { ToolRunner } from '../tools/tool-runner.ts';
import { TurnDetector, type TurnVerdict } from '../turns/turn-detector.ts';
import { classifyKeypadSpeech, type SpeechKind } from './keypad-speech.ts';
import { ReplyGenerator } from './reply-generator.ts';
import { resultRoute } from './result-route.ts';
import { Speculation } from './speculation.ts';

/** A call that is ending and has said nothing for this long ends, whatever its reply still waits for. */
const ENDING_MS = 30_000;
/** This many keyed turns may wait for the current reply. One more is refused, with an error event. */
const MAX_QUEUED_REPLIES = 8;
/** A paused reply does not resume in a silence this short, which may lie between two of the caller's words. */
const WORD_GAP_MS = 400;
/** While the caller speaks, their words so far are checkpointed no more often than this. */
const SAVE_WORDS_MS = 900;

/** A reply to keys. It interrupts the current reply, as speech would. */
interface QueuedReply {
  readonly question: string;
  readonly generate: GenerateReply;
}

/** The staged pipeline: finds the caller's turns in the VAD and STT, and answers them with an LLM and TTS. */
export class CascadeResponder implements Responder, AudioInputListener {
  readonly mutesInput = false;
  readonly #session: ResponderSession;
  readonly #context: CallContext;
  readonly #input: AudioInput;
  readonly #tools: ToolRunner;
  readonly #turns: TurnDetector;
  readonly #generator: ReplyGenerator;
  readonly #speculation: Speculation;
  readonly #answer: GenerateReply = (reply) => this.#generator.answer(reply);
  readonly #queue: QueuedReply[] = [];
  /** The stage that has no provider left. The next step acts on it. */
  #outage: 'stt' | 'tts' | undefined;
  #failuresInARow = 0;
  #lastTurnAt = Number.NEGATIVE_INFINITY;
  /** Since when a fault of STT has kept the caller's words from arriving. */
  #transcriptLateSince: number | undefined;
  /** When the call's last reply began, or last had audio to play. */
  #endingProgressAt: number | undefined;
  /** The reply whose whole text, and the words of the caller's, that the latest checkpoint holds. */
  #savedReply: Reply | undefined;
  #savedWords = { text: '', atPause: false, at: Number.NEGATIVE_INFINITY };
  /** The language in which STT heard the caller's latest words, if it says. */
  #reportedLanguage: string | undefined;
  #phrasesCached = false;
  #closed = false;

  constructor(session: ResponderSession, context: CallContext, tools: ToolRunner, localOnly: LocalOnlyPolicy) {
    this.#session = session;
    this.#context = context;
    this.#input = context.input;
    this.#tools = tools;
    this.#turns = new TurnDetector(
      context,
      () => session.reply?.incomplete === true,
      () => this.asksForSecret,
    );
    this.#generator = new ReplyGenerator(context, tools, localOnly, (turn) => this.#enqueue(turn, this.#answer));
    this.#speculation = new Speculation(context, this.#answer);
    this.#input.listener = this;
  }

  get quiet(): boolean {
    if (this.#session.reply || this.#queue.length > 0 || this.#transcriptLateSince !== undefined) return false;
    return !this.#generator.busy && !this.#turns.words.text && !this.#turns.awaitsTranscript(this.#context.clock.now());
  }

  get activity(): Activity {
    const { reply } = this.#session;
    if (this.#input.voice.speaking) return reply ? 'urgent' : 'speech';
    return this.#input.settled && !this.#turns.words.text && !reply?.paused ? 'idle' : 'urgent';
  }

  get transcribed(): boolean {
    return this.#input.settled;
  }

  get callerWords(): string {
    return this.#turns.words.text;
  }

  get asksForSecret(): boolean {
    return this.#generator.forms.asksForSecret;
  }

  start(pending: PendingOutput): void {
    const { agent, call, clock } = this.#context;
    const now = clock.now();
    this.agentChanged();
    if (pending.words) this.#turns.restore(pending.words, pending.silentMs ?? 0, now);
    if (pending.start) this.#generator.runStartHook();
    if (pending.start && agent.greeting) this.#beginFixedReply(now).completeWith(fillLine(agent, call, agent.greeting));
    else this.#restoreReply(pending, now);
    this.#session.step(now);
  }

  agentChanged(): void {
    const { agent, playout } = this.#context;
    this.#phrasesCached = false;
    playout.warm(agent);
    agent.llm.warm?.();
    this.#input.use(agent);
  }

  // Events. Each one records what happened, and leaves every decision to `step`, which some of them then run.

  voiceChanged(began: boolean): void {
    if (began) this.#context.agent.llm.warm?.();
    this.#turns.voiceChanged(this.#context.clock.now());
    // The voice may be a barge-in, which is timed by ticks.
    if (this.#session.reply) this.#context.host.wake?.();
    this.#session.step();
  }

  transcript(transcript: Transcript): void {
    const { host, hooks, agent, clock } = this.#context;
    const before = this.#turns.words.text;
    const alternatives = transcript.alternatives?.map((reading) => hooks.transcript(reading));
    this.#turns.transcript(
      { ...transcript, text: hooks.transcript(transcript.text), alternatives },
      agent,
      clock.now(),
    );
    const { text } = this.#turns.words;
    if (transcript.text) this.#reportedLanguage = transcript.language;
    if (transcript.final && !this.#session.reply) this.#followLanguage(text);
    if (text !== before && (this.#turns.needsAnswer || !text))
      host.line.caption?.({ speaker: 'caller', text, final: false });
    this.#session.step();
  }

  replaying(): void {
    this.#turns.words.restart();
  }

  speakerChanged(): void {
    this.#turns.words.take();
  }

  failed(): void {
    this.#outage ??= 'stt';
  }

  ttsFailed(): void {
    this.#outage = 'tts';
  }

  pressed(digit: string): void {
    if (this.#session.ending || this.#session.takenOver) return;
    this.#session.silence.restart(this.#context.clock.now());
    if (this.#tools.keypad.take(digit) || this.#generator.forms.pressed(digit)) return;
    const route = this.#context.agent.routes?.byKey(digit);
    if (route) this.#enqueue(keyedTurn(digit), (reply) => this.#generator.answerKey(reply, route));
  }

  typed(written: string): void {
    const text = this.#context.hooks.transcript(written);
    this.#followLanguage(text);
    if (text) this.#enqueue(text, this.#answer);
  }

  tick(): void {
    if (!this.#phrasesCached) this.#cachePhrases();
  }

  // The state machine: listening (no reply), replying (perhaps paused), or ending.

  step(now: number): void {
    if (this.#outage && !this.#session.takenOver) this.#handleOutage(now);
    if (this.#closed) return;
    const { reply } = this.#session;
    if (reply?.ending) {
      this.#stepEnding(reply, reply.ending, now);
      return;
    }
    const { agent } = this.#context;
    const speech = reply && this.#classifySpeech(reply, now);
    this.#turns.update(agent, now);
    const verdict = this.#turns.verdict(agent, now);
    if (this.#session.takenOver) {
      if (verdict === 'over') this.#recordTurn(this.#turns.take(now), now);
      return;
    }
    if (reply) this.#stepReplying(reply, speech, now);
    if (!this.#session.reply) this.#stepListening(verdict, now);
  }

  #stepListening(verdict: TurnVerdict, now: number): void {
    const { text } = this.#turns.words;
    this.#speculation.discardUnlessFor(text);
    if (verdict === 'over') this.#answerTurn(this.#turns.take(now), now);
    else if (verdict === 'likely') {
      this.#speculation.start(text);
      this.#saveWords(text, true, now);
    } else if (this.#queue.length > 0) this.#beginQueuedReply(now);
    else if (this.#turns.needsAnswer) {
      if (now - this.#savedWords.at >= SAVE_WORDS_MS) this.#saveWords(text, false, now);
    } else if (this.#watchLateTranscript(now) || this.#turns.awaitsTranscript(now)) return;
    else this.#session.checkSilence(now);
  }

  /** A barge-in has two steps. The caller's voice pauses the reply, and their words then drop it. */
  #stepReplying(reply: Reply, speech: SpeechKind | undefined, now: number): void {
    const { playout, agent } = this.#context;
    const { voice } = this.#input;
    reply.tick(now);
    const interruptible = playout.interruptible && (agent.bargeIn.enabled || !playout.audible);
    if (interruptible && (speech === 'turn' || this.#queue.length > 0)) {
      this.#turns.words.pin();
      this.#session.finishReply(now);
      return;
    }
    if (reply.answering && !reply.incomplete && reply !== this.#savedReply) {
      // With the whole text in a checkpoint, a crash costs only the time of TTS, and not the LLM's as well.
      this.#savedReply = reply;
      this.#session.markChanged();
    }
    const failure = reply.failure(now);
    if (failure) this.#handleFailedReply(reply, failure.error, now);
    else if (!reply.incomplete && playout.finished) {
      if (reply.answering) this.#failuresInARow = 0;
      this.#session.finishReply(now);
    } else if (interruptible && speech === 'undecided') reply.pause(now);
    else if (reply.paused) this.#stepPaused(reply, interruptible, now);
    else if (interruptible && voice.speaking && (!playout.audible || voice.voicedMs >= agent.bargeIn.minSpeechMs))
      reply.pause(now);
  }

  /** Resumes the reply once the caller's sound has proved to be a cough, a back-channel or background noise. */
  #stepPaused(reply: Reply, interruptible: boolean, now: number): void {
    const { bargeIn, turnTaking } = this.#context.agent;
    const { voice } = this.#input;
    const undecided = now - voice.endedAt < WORD_GAP_MS || this.#turns.awaitsTranscript(now);
    if (reply.pausedMs(now) > turnTaking.maxTurnMs) voice.ignoreSound();
    else if (interruptible && voice.speaking) return;
    else if (interruptible && undecided && voice.voicedMs >= bargeIn.minSpeechMs) return;
    reply.resume(now);
  }

  /** The caller can no longer interrupt. The call ends once the reply has played, failed or stalled. */
  #stepEnding(reply: Reply, ending: Ending, now: number): void {
    const { playout } = this.#context;
    if (this.#endingProgressAt === undefined) {
      reply.resume(now);
      this.#endingProgressAt = now;
      this.#session.markChanged();
    }
    this.#classifySpeech(reply, now);
    reply.tick(now);
    // The reply's own words put off the deadline, and a filler does not.
    if (playout.queue[0]?.started) this.#endingProgressAt = now;
    const generating = reply.incomplete && !reply.failure(now);
    if ((!generating && playout.finished) || now - this.#endingProgressAt > ENDING_MS) this.#session.end(ending);
  }

  /** Says what the caller's words, if there are any, mean for the reply. Words that went with keys are discarded. */
  #classifySpeech({ keyEntry }: Reply, now: number): SpeechKind | undefined {
    if (!this.#turns.needsAnswer) return undefined;
    if (!keyEntry) return 'turn';
    const kind = classifyKeypadSpeech(keyEntry, this.#turns, this.#context, now);
    if (kind !== 'withKeys') return kind;
    this.#turns.take(now);
    this.#lastTurnAt = now;
    this.#context.host.line.caption?.({ speaker: 'caller', text: '', final: false });
    return kind;
  }

  // Starting a reply.

  #followLanguage(text: string): void {
    if (!followCaller(this.#context, text, this.#reportedLanguage)) return;
    this.#speculation.discard();
    this.agentChanged();
  }

  #answerTurn(turn: CallerTurn, now: number): void {
    this.#followLanguage(turn.text);
    const speculative = this.#speculation.take(turn.text);
    const reply = speculative ?? new Reply(this.#context, turn.text);
    this.#savedWords.text = '';
    this.#lastTurnAt = now;
    this.#beginReply(reply, now, turn);
    if (!speculative) reply.generate(this.#answer);
  }

  #enqueue(question: string, generate: GenerateReply): void {
    const message = `${MAX_QUEUED_REPLIES} keyed turns wait for an answer; one more was refused`;
    if (this.#queue.length < MAX_QUEUED_REPLIES) this.#queue.push({ question, generate });
    else this.#context.report({ type: 'error', source: 'agent', message });
  }

  #beginQueuedReply(now: number): void {
    const { question, generate } = this.#queue.shift() as QueuedReply;
    const reply = new Reply(this.#context, question);
    this.#beginReply(reply, now, { text: question, transcribedAt: now });
    reply.generate(generate);
  }

  #restoreReply({ lines, answer, ending, heard }: PendingOutput, now: number): void {
    if (lines.length === 0 && !answer && !ending) return;
    const reply = this.#beginFixedReply(now, heard);
    for (const line of lines) reply.say(line);
    reply.answering = answer;
    if (ending) reply.endCallAfter(ending);
    if (answer) reply.generate(this.#answer);
    else reply.completeWith();
  }

  /** Begins a reply that answers no turn. */
  #beginFixedReply(now: number, heardBeforeMove?: string): Reply {
    const reply = new Reply(this.#context, '', heardBeforeMove);
    this.#beginReply(reply, now);
    return reply;
  }

  #beginReply(reply: Reply, now: number, turn?: CallerTurn): void {
    this.#speculation.discard();
    if (turn) this.#recordTurn(turn, now);
    this.#transcriptLateSince = undefined;
    this.#session.beginReply(reply);
    reply.confirm(turn);
  }

  #recordTurn(turn: CallerTurn, now: number): void {
    const { history, host } = this.#context;
    const text = this.#generator.forms.forRecord(turn.text);
    // In a takeover no form gets the turn, to take a secret out of the history again.
    history.addCaller(this.#session.takenOver ? text : turn.text);
    host.report({ type: 'caller_said', text, ...spanOf(turn.spokenFrom, turn.spokenTo, now) });
    host.line.caption?.(callerCaption(turn.text, this.asksForSecret));
    this.#session.silence.restart(now);
    this.#session.markChanged();
  }

  say(text: string, now: number): void {
    this.promptCaller({ text, interruptible: false }, now);
  }

  standBy(now: number): void {
    this.#session.finishReply(now);
    this.#speculation.discard();
    this.#transcriptLateSince = undefined;
  }

  /** The conversation has moved on, so the open form's question no longer stands. */
  operatorSpoke(): void {
    this.#generator.forms.close(true);
  }

  resume(question: string | undefined, now: number): void {
    this.#queue.length = 0;
    this.#lastTurnAt = now;
    if (!question) return;
    const reply = new Reply(this.#context, question);
    this.#session.beginReply(reply);
    reply.confirm({ text: question });
    reply.generate(this.#answer);
  }

  promptCaller(line: FixedLine, now: number): void {
    this.#beginFixedReply(now).completeWith(line);
  }

  tellResults(calledBy: string | undefined, now: number): void {
    const route = resultRoute(this.#context.agent, calledBy);
    if (!route) return;
    const reply = this.#beginFixedReply(now);
    reply.unprompted = true;
    reply.generate(() => this.#generator.answerKey(reply, route));
  }

  endCall(ending: Ending, line: FixedLine, now: number): void {
    this.#session.finishReply(now);
    const reply = this.#beginFixedReply(now);
    reply.endCallAfter(ending);
    reply.completeWith(line);
    this.#endingProgressAt = now;
    this.#session.markChanged();
  }

  // Failures.

  /** Returns true while the caller has spoken and a fault of STT holds up their words. Fails if they never come. */
  #watchLateTranscript(now: number): boolean {
    const fault = this.#input.voice.endedAt > this.#lastTurnAt ? this.#input.delay : undefined;
    if (fault) this.#transcriptLateSince ??= now;
    const since = this.#transcriptLateSince;
    if (since === undefined) return false;
    if (fault ? now - since <= this.#context.agent.limits.replyMs : this.#turns.awaitsTranscript(now)) return true;
    this.#transcriptLateSince = undefined;
    // A caller who has been asked to wait must not be left in silence when no words come after all.
    if (!fault && !this.#session.fillerPlayed) return false;
    this.#fail('stt', fault ?? "STT found no words in the caller's speech", fault !== undefined, now);
    return true;
  }

  /** A provider's error comes after every retry and backup, so it is fatal. Any other failure gets one more try. */
  #handleFailedReply(reply: Reply, error: unknown, now: number): void {
    const fromProvider = error instanceof ProviderError;
    const source = fromProvider || reply.status !== 'failed' ? 'llm' : 'agent';
    this.#fail(source, messageOf(error), fromProvider && !error.emptyReply, now);
  }

  /** Asks the caller to repeat, unless the failure is fatal or the second in a row. */
  #fail(source: 'stt' | 'llm' | 'agent', message: string, fatal: boolean, now: number): void {
    const { host, agent } = this.#context;
    host.report({ type: 'error', source, message });
    if (host.handBack?.()) return;
    if (++this.#failuresInARow > 1 || fatal) this.#session.apologiseAndEnd(now);
    else (this.#session.reply ?? this.#beginFixedReply(now)).completeWith(phrase(agent, 'retry'));
  }

  #handleOutage(now: number): void {
    const stage = this.#outage;
    const ending = this.#session.reply?.ending;
    this.#outage = undefined;
    if (this.#context.host.handBack?.()) return;
    if (!ending) this.#session.apologiseAndEnd(now);
    else if (stage === 'tts') this.#session.end(ending);
  }

  /** Waits for a moment at which the extra TTS requests do not delay the first audio of a reply. */
  #cachePhrases(): void {
    const { agent, playout } = this.#context;
    const { reply } = this.#session;
    if (reply && (reply.ending || !(reply.paused || playout.queue[0]?.started))) return;
    // A local voice synthesises one thing at a time, so the rest of the greeting would have to wait.
    if (agent.tts.local && playout.queue.some(({ synthesis }) => synthesis !== 'done')) return;
    this.#phrasesCached = true;
    // A local voice has no rate limit and no network to lose, so its filler is made when it is first needed.
    this.#session.cachePhrases({ filler: !agent.tts.local });
  }

  // Checkpoints and moves.

  /** Asks for a checkpoint of the caller's words, because their audio would be lost in a crash. */
  #saveWords(text: string, atPause: boolean, now: number): void {
    const saved = this.#savedWords;
    const known = text === saved.text || (saved.text !== '' && sameWords(text, saved.text));
    if (known && (saved.atPause || !atPause)) return;
    this.#savedWords = { text, atPause, at: now };
    this.#session.markChanged();
  }

  waitingSince(): number | undefined {
    if (this.#transcriptLateSince === undefined || this.#input.voice.speaking) return undefined;
    return this.#input.voice.endedAt;
  }

  pendingOutput(moving: boolean): PendingOutput {
    const { history, clock } = this.#context;
    const { needsAnswer, words: turn } = this.#turns;
    // In a move the audio behind the interim words goes along, and is transcribed again.
    const words = needsAnswer ? (moving ? turn.finals : turn.text) : '';
    // A question whose reply those interim words stopped must be answered even if they are not recognised again.
    const answer =
      needsAnswer && !words && !this.#session.takenOver && history.messages('heard').at(-1)?.role === 'user';
    const silentMs = words && !moving ? this.#turns.silentMs(clock.now()) : undefined;
    return {
      ...(this.#session.reply?.pendingOutput() ?? { lines: [], answer }),
      ...(words && { words }),
      ...(silentMs !== undefined && { silentMs: Math.round(silentMs) }),
    };
  }

  memory(): JsonObject {
    return { ...this.#generator.memory(), ...this.#turns.memory() };
  }

  meterUsage(): void {
    this.#input.meter();
  }

  suspend(now: number): void {
    this.#context.playout.pause(now);
  }

  close(ending: Ending | undefined, now: number): void {
    this.#closed = true;
    this.#speculation.discard();
    // After a move, the worker that goes on with the reply reports it.
    if (!ending) this.#session.reply?.abort();
    else {
      this.#session.finishReply(now);
      const text = this.#generator.forms.forRecord(this.#turns.words.text);
      if (this.#turns.needsAnswer) this.#context.report({ type: 'caller_said', text });
    }
    this.#generator.forms.close(ending !== undefined);
    this.#turns.close();
  }
}
