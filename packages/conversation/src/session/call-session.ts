import type {
  Activity,
  Call,
  Consultation,
  ConsultationResult,
  Ending,
  EventData,
  MutedSpan,
  PendingOutput,
  QueueDepths,
  SessionHost,
  SessionSnapshot,
  Suspended,
} from '@trunkline/core';
import { messageOf, shownKeys } from '@trunkline/core';
import { CascadeResponder } from '../cascade/cascade-responder.ts';
import type { TypedSession } from '../chat/typed-session.ts';
import type { Agent } from '../contracts/agent.ts';
import { CallHooks } from '../hooks/call-hooks.ts';
import { useAgentHours } from '../hours/opening-hours.ts';
import { AudioInput, type InputMode } from '../input/audio-input.ts';
import { agentForCall, agentIn } from '../languages/agent-languages.ts';
import { noteLanguage } from '../languages/call-language.ts';
import { Meter } from '../meter.ts';
import { LateBeepWatcher } from '../outbound/late-beep-watcher.ts';
import { afterFailedTransfer, briefingAgent, endingForKey } from '../outbound/transfers.ts';
import {
  MAX_DETECTION_MS,
  screenedAgent,
  VoicemailDetector,
  voicemailMessage,
} from '../outbound/voicemail-detector.ts';
import { DeadAirFiller, overdueWait, startWait, type Wait } from '../playout/dead-air.ts';
import { Playout } from '../playout/playout.ts';
import { Synthesiser } from '../playout/synthesiser.ts';
import { Redactor } from '../privacy/redactor.ts';
import { RealtimeResponder } from '../realtime/realtime-responder.ts';
import type { Reply } from '../reply/reply.ts';
import { LocalOnlyPolicy } from '../routing/local-only-policy.ts';
import { AgentResolver } from '../startup/agent-resolver.ts';
import { CallSupervision } from '../supervision/call-supervision.ts';
import { ToolRunner } from '../tools/tool-runner.ts';
import { checkTenant, joinTenant } from './call-tenant.ts';
import { joinVariant } from './call-variant.ts';
import type { CallContext } from './context.ts';
import { History } from './history.ts';
import type { CallSessionOptions } from './options.ts';
import { type Conversation, NEXT_PHASES, type Phase, pendingAtStart } from './phases.ts';
import { goodbyeFor, outageEnding, phrase, segmentsOf } from './phrases.ts';
import type { Responder, ResponderSession } from './responder.ts';
import { SavedFallback } from './saved-fallback.ts';
import { SilenceTimer } from './silence-timer.ts';
import { Snapshots, trimHistory } from './snapshots.ts';

/** At most this many keys are kept until the agent is known. Later ones are dropped. */
const MAX_EARLY_INPUTS = 32;
/** The VAD needs this long to work through the audio that was buffered before the agent was known. */
const VAD_CATCH_UP_MS = 1000;

/**
 * One call in one worker, from its start or its move here until its end or its move away. The session owns the input,
 * the playout, the history, the tools, the silence limits and the checkpoints. A `Responder` decides what is said.
 */
class CallSession implements TypedSession, ResponderSession {
  reply: Reply | undefined;
  readonly silence = new SilenceTimer();
  readonly #options: CallSessionOptions;
  readonly #host: SessionHost;
  readonly #call: Call;
  readonly #resume: SessionSnapshot | undefined;
  readonly #redactor: Redactor;
  readonly #hooks: CallHooks;
  readonly #snapshots: Snapshots;
  readonly #fallback: SavedFallback;
  readonly #meter: Meter;
  readonly #input: AudioInput;
  readonly #synthesiser: Synthesiser;
  readonly #playout: Playout;
  readonly #deadAir: DeadAirFiller;
  readonly #startedAt: number;
  readonly #earlyInputs: ((responder: Responder) => void)[] = [];
  /** Each function releases what one of the call's agents holds for it, such as MCP connections. */
  readonly #releases: (() => void)[] = [];
  #phase: Phase;
  #agentName: string;
  /** An ending that was asked for before the agent, and so the voice for a goodbye, was known. */
  #requestedEnding: Ending | undefined;
  /** Exists only while the person who picked up may yet prove to be a mailbox. */
  #lateBeep: LateBeepWatcher | undefined;
  /** Exists only once an operator has turned to the call. */
  #supervision: CallSupervision | undefined;
  /** Exists only while the caller waits for the agent. */
  #wait: Wait | undefined;
  /** Something has happened since the last checkpoint that the next one should hold. */
  #changed = true;

  constructor(options: CallSessionOptions) {
    this.#options = options;
    this.#redactor = new Redactor(options);
    const { resume } = this.#redactor;
    const host = { ...options.host, report: (event: EventData) => this.#hooks.report(event) };
    this.#host = host;
    this.#resume = resume;
    this.#call = { ...options.call, state: structuredClone(resume?.state ?? {}) };
    this.#hooks = new CallHooks(this.#redactor, this.#call);
    this.#snapshots = new Snapshots(host, this.#call, this.#redactor);
    this.#fallback = new SavedFallback(options, this.#call, this.#redactor);
    this.#meter = new Meter(host);
    this.#input = new AudioInput(host, this.#meter, resume?.memory);
    this.#synthesiser = new Synthesiser(host, this.#meter);
    this.#playout = new Playout(host, this.#synthesiser, this.#input.echo, {
      segmentStarted: (segment) => this.reply?.segmentStarted(segment),
      segmentFinished: () => this.markChanged(),
      ttsFailed: () => this.#phase.conversation?.responder.ttsFailed(),
    });
    this.#deadAir = new DeadAirFiller(host, this.#playout, this.#synthesiser);
    this.#agentName = resume?.agent ?? options.call.agent;
    this.#startedAt = host.clock.now() - (resume?.elapsedMs ?? 0);
    const resolver = new AgentResolver(host, this.#meter, {
      resolve: async () => options.agents(this.#agentName, this.#call),
      found: (agent) => this.#onAgent(agentForCall(agent, this.#call, resume?.memory)),
      fallback: (error) => this.#fallback.find(this.#agentName, error),
      endingFor: (fallback) => this.#requestedEnding ?? this.#fallback.endingFor(fallback),
      end: (ending, fallback) => this.#end(ending, fallback?.agent),
    });
    this.#phase = { name: 'resolving', resolver };
  }

  // What the worker calls.

  get quiet(): boolean {
    return this.#nothingToSay && this.#conversation.tools.background.idle && !this.#supervision?.hasLinesToSay;
  }

  get activity(): Activity {
    if (this.#supervision || this.#playout.pacer.background) return 'urgent';
    return this.#phase.conversation?.responder.activity ?? 'urgent';
  }

  get confidential(): boolean {
    return this.#phase.conversation?.tools.keypad.confidential ?? this.#resume?.memory?.confidential === true;
  }

  mutedSpans(): MutedSpan[] {
    const quiet = this.#phase.name === 'over' ? this.#phase.nothingUnsaid : this.#nothingToSay;
    return this.#redactor.mutedSpans(quiet, this.takenOver);
  }

  hear(audio: Uint8Array, replayed = false): void {
    const phase = this.#phase;
    if (phase.name === 'over') return;
    if (phase.name === 'detectingVoicemail') phase.detector.hear(audio);
    else this.#lateBeep?.hear(audio);
    this.#input.hear(audio, this.#inputMode(phase), replayed);
    if (!replayed) this.#supervision?.heard(audio);
  }

  pressed(digit: string): void {
    if (this.#call.briefing !== undefined) {
      this.#hangUp(endingForKey(digit, this.#call));
      return;
    }
    // A call that has just moved does not know yet whether it was asking for a secret.
    const { conversation } = this.#phase;
    const secret = this.confidential || !conversation || conversation.responder.asksForSecret === true;
    this.#host.line.echoKey?.(shownKeys(digit, secret));
    if (!this.confidential) this.#redactor.pressed(digit);
    if (!this.ignoresCaller) this.#deliver((responder) => responder.pressed(digit));
  }

  inheritAudio(): void {
    this.#playout.pacer.inheritAudio(this.#host.clock.now());
  }

  missedAudio(): void {
    this.silence.missedAudio();
  }

  supervision(): CallSupervision | undefined {
    const { conversation } = this.#phase;
    if (this.#over || !conversation) return undefined;
    this.#supervision ??= new CallSupervision({ ...conversation, session: this, redactor: this.#redactor });
    return this.#supervision;
  }

  marked(name: string): void {
    if (this.#phase.name === 'resolving') this.#phase.resolver.marked(name);
    else if (!this.#over) this.#playout.marked(name);
    this.step();
  }

  tick(now: number, slackMs = 0): void {
    const phase = this.#phase;
    if (phase.name === 'over') return;
    if (!phase.conversation) {
      this.#redactor.tick(now, false);
      if (phase.name === 'resolving') phase.resolver.tick(now);
      else if (phase.name === 'detectingVoicemail') this.#detectVoicemail(phase.detector, now);
      return;
    }
    const { context, responder, startedAt } = phase.conversation;
    const limitMs = Math.min(context.agent.limits.callMs, this.#host.line.maxCallMs ?? Number.POSITIVE_INFINITY);
    if (now - this.#startedAt >= limitMs) this.close({ reason: 'length_limit' });
    if (this.#lateBeep) this.#watchLateBeep(this.#lateBeep, now);
    if (this.#over) return;
    this.#input.tick(now, slackMs);
    this.#synthesiser.tick(now);
    this.#playout.tick(now, slackMs);
    responder.tick(now);
    this.step(now);
    this.#supervision?.tick(now);
    const transcribed = responder.transcribed && this.#supervision?.callerTranscribed !== false;
    this.#redactor.tick(now, transcribed && now > startedAt + VAD_CATCH_UP_MS);
    if (this.#redactor.unsaved) void this.#checkpoint(true);
  }

  /** Ends the call, after a goodbye if the reason has one. A goodbye that is already under way is left to finish. */
  close(ending: Ending): void {
    const { conversation } = this.#phase;
    if (this.#over) return;
    if (conversation) {
      const goodbye = goodbyeFor(conversation.context.agent, ending);
      if (!goodbye) this.end(ending);
      else if (!this.ending) conversation.responder.endCall(ending, goodbye, this.#host.clock.now());
    } else if (ending.reason === 'operator_hung_up') this.#hangUp(ending);
    else this.#requestedEnding ??= ending;
  }

  stop(ending: Ending): void {
    this.#dispose(ending);
  }

  suspend(): Suspended {
    if (!this.#over) this.#supervision?.suspend(this.#host.clock.now());
    if (!this.#over) this.#phase.conversation?.responder.suspend(this.#host.clock.now());
    trimHistory(this.#phase.conversation);
    const suspended = { snapshot: this.#snapshot(true), unheard: this.#input.unheard() };
    this.#dispose();
    return suspended;
  }

  addQueueDepths(total: QueueDepths): void {
    this.#playout.addQueueDepths(total);
  }

  // What a chat calls. `TypedSession` describes each member.

  get listening(): boolean {
    return this.#nothingToSay;
  }

  get saidSoFar(): string {
    return this.#redactor.redactBriefing(this.reply?.speech.heard ?? '').briefing;
  }

  typed(text: string): void {
    this.#deliver((responder) => responder.typed?.(text));
  }

  // What the responder calls. `ResponderSession` describes each member.

  get ending(): boolean {
    return this.reply?.ending !== undefined;
  }

  get fillerPlayed(): boolean {
    return this.#wait?.filled === true;
  }

  get takenOver(): boolean {
    return this.#supervision?.takenOver === true;
  }

  step(now = this.#host.clock.now()): void {
    const { conversation } = this.#phase;
    if (this.#over || !conversation) return;
    conversation.responder.step(now);
    if (this.#over) return;
    const waitingSince = this.reply?.waitingSince ?? conversation.responder.waitingSince(now);
    if (waitingSince === undefined || this.#host.line.held || this.takenOver) this.#wait = undefined;
    else {
      this.#wait ??= startWait(waitingSince, now);
      if (!this.#input.voice.speaking && !this.reply?.paused)
        this.#deadAir.step(this.#wait, conversation.context.agent, this.reply, now);
    }
    if (!this.#changed) return;
    this.#changed = false;
    void this.#checkpoint(true);
  }

  markChanged(): void {
    this.#changed = true;
  }

  beginReply(reply: Reply): void {
    this.reply = reply;
    if (this.silence.replyBegan(this.#input.voice.positionMs)) this.#wait = overdueWait(this.#host.clock.now());
  }

  finishReply(now: number): void {
    const { reply } = this;
    if (!reply) return;
    this.reply = undefined;
    reply.finish(now);
    this.#conversation.tools.background.replyFinished(reply);
    this.silence.agentFinished(now);
    this.#conversation.responder.meterUsage();
    this.#meter.report(reply.route);
  }

  checkSilence(now: number): void {
    if (this.#supervision?.takeSilence(now)) return;
    const { context, responder, tools } = this.#conversation;
    if (this.#host.line.held) this.silence.restart(now);
    const due = this.silence.due(context, now);
    if (tools.background.isDue(now)) responder.tellResults(tools.background.beginTelling(), now);
    else if (due === 'repeat') responder.promptCaller(phrase(context.agent, 'retry'), now);
    else if (due && !tools.background.idle) responder.promptCaller(phrase(context.agent, 'hold'), now);
    else if (due === 'limit') this.close({ reason: 'silence_limit' });
    else if (due === 'prompt') {
      this.silence.promptStarted();
      responder.promptCaller(phrase(context.agent, 'idle'), now);
    }
  }

  cachePhrases({ filler }: { filler: boolean }): void {
    const { agent } = this.#conversation.context;
    const { line: apology } = outageEnding(agent, this.#host.line.canTransfer);
    for (const line of filler ? [phrase(agent, 'filler'), apology] : [apology])
      for (const segment of segmentsOf(agent, line)) this.#synthesiser.cache(segment);
  }

  apologiseAndEnd(now: number): void {
    const { context, responder } = this.#conversation;
    const { line, ending } = outageEnding(context.agent, this.#host.line.canTransfer);
    this.#host.report({ type: 'agent_failed' });
    responder.endCall(ending, line, now);
  }

  end(ending: Ending): void {
    this.#end(ending, this.#conversation.context.agent);
  }

  // The phases.

  /** Makes every change of phase, and stops the work of the phase that is left. Returns false if it is not allowed. */
  #transition(next: Phase): boolean {
    const previous = this.#phase;
    if (!NEXT_PHASES[previous.name].includes(next.name)) return false;
    this.#phase = next;
    if (previous.name === 'resolving') previous.resolver.close();
    else if (previous.name === 'detectingVoicemail') previous.detector.close();
    return true;
  }

  get #over(): boolean {
    return this.#phase.name === 'over';
  }

  get #nothingToSay(): boolean {
    return this.#phase.conversation?.responder.quiet === true && this.#supervision?.idle !== false;
  }

  /** Only the responder and the tools lead here, and they exist only in a conversation. */
  get #conversation(): Conversation {
    return this.#phase.conversation as Conversation;
  }

  /** The other party is on hold, is a machine, or only listens to the briefing of a warm transfer. */
  get ignoresCaller(): boolean {
    const phase = this.#phase;
    if (this.#call.briefing !== undefined) return true;
    return phase.name === 'active'
      ? phase.toVoicemail === true
      : phase.name === 'consulting' || phase.name === 'transferring';
  }

  #inputMode(phase: Phase): InputMode {
    // Neither the tones of a secret nor a caller who reads it aloud may reach a provider or the recording.
    if (this.confidential) return 'secret';
    // The "hello" of whoever picked up would interrupt the greeting that waited for it.
    if (phase.name === 'detectingVoicemail' && phase.detector.agent.greeting && !phase.detector.keepsAudio)
      return 'drop';
    return this.ignoresCaller || phase.conversation?.responder.mutesInput ? 'mute' : 'listen';
  }

  #onAgent(agent: Agent): void {
    joinTenant(this.#call, agent, this.#options.host);
    if (agent.name !== this.#agentName) this.#host.report({ type: 'agent_chosen', agent: agent.name });
    joinVariant(this.#call, agent, this.#options.host);
    useAgentHours(this.#call, agent);
    this.#acquire(agent);
    const { direction, briefing, sealedBriefing } = this.#call;
    const pending = pendingAtStart(this.#resume);
    const unsealed = sealedBriefing && this.#redactor.sealer.open<string>(sealedBriefing);
    if (briefing !== undefined) this.#activate(briefingAgent(agent, unsealed || briefing), pending);
    else if (direction && agent.voicemail && pending.start)
      this.#transition({ name: 'detectingVoicemail', detector: new VoicemailDetector(this.#host, agent) });
    else {
      this.#activate(agent, pending);
      if (this.#phase.conversation) this.#lateBeep = LateBeepWatcher.resume(this.#phase.conversation.context);
    }
  }

  #detectVoicemail(detector: VoicemailDetector, now: number): void {
    const by = detector.verdict(now);
    if (by) this.#host.report({ type: 'answered', by });
    if (by === 'voicemail') this.#activate(detector.agent, voicemailMessage(detector.agent, this.#call), true);
    else if (by || this.#requestedEnding) {
      this.#activate(detector.chimed ? screenedAgent(detector.agent) : detector.agent, pendingAtStart(undefined));
      this.#lateBeep = LateBeepWatcher.start(this.#conversation.context, detector.longGreeting);
      this.markChanged();
    }
  }

  #watchLateBeep(watcher: LateBeepWatcher, now: number): void {
    const by = this.ending || now - this.#startedAt > MAX_DETECTION_MS ? 'person' : watcher.verdict(now);
    if (by) this.#lateBeep = undefined;
    if (by !== 'voicemail') return;
    this.#host.report({ type: 'answered', by });
    const { context, responder } = this.#conversation;
    const [line] = voicemailMessage(context.agent, this.#call).lines;
    if (line) responder.endCall({ reason: 'voicemail' }, line, now);
    else this.end({ reason: 'voicemail' });
  }

  /** Starts the conversation. Throws, before any provider is opened, if the call must stay local and the agent is not. */
  #activate(agent: Agent, pending: PendingOutput, toVoicemail = false): void {
    const host = this.#host;
    const ending = this.#requestedEnding;
    const neverBegins = ending && pending.start && ending.reason !== 'checkpoint_lost';
    if (!neverBegins) this.#useHooks(agent);
    const conversation = this.#createConversation(agent);
    if (!this.#transition({ name: 'active', conversation, toVoicemail })) return;
    noteLanguage(conversation.context, pending.start === true);
    this.#playout.useBackground(toVoicemail ? undefined : agent.backgroundSound);
    this.silence.restart(conversation.startedAt);
    this.#fallback.save(agent, this.#agentName);
    const supervision = this.#resume?.memory?.supervision ? this.supervision() : undefined;
    try {
      if (ending) this.close(ending);
      else conversation.responder.start(pending);
    } catch (error) {
      host.report({ type: 'error', source: 'agent', message: messageOf(error) });
      if (!host.handBack?.()) this.close(ending ?? { reason: 'internal_error' });
    }
    supervision?.resumed();
    for (const input of this.#earlyInputs.splice(0)) this.#deliver(input);
  }

  #createConversation(agent: Agent): Conversation {
    const host = this.#host;
    const context: CallContext = {
      agent,
      call: this.#call,
      host,
      clock: host.clock,
      input: this.#input,
      playout: this.#playout,
      history: new History(this.#resume?.history),
      hooks: this.#hooks,
      meter: this.#meter,
      memory: this.#resume?.memory,
      report: host.report,
      checkpoint: () => this.#checkpoint(),
      handOff: (name, signal) => this.#handOff(name, signal),
      consult: (request, signal) => this.#consult(request, signal),
    };
    const localOnly = new LocalOnlyPolicy(context);
    const tools = new ToolRunner(context);
    const responder = agent.sts
      ? new RealtimeResponder(this, context, tools, agent.sts)
      : new CascadeResponder(this, context, tools, localOnly);
    return { context, responder, tools, localOnly, startedAt: host.clock.now() };
  }

  #deliver(input: (responder: Responder) => void): void {
    const { conversation } = this.#phase;
    if (this.#over) return;
    if (conversation) {
      input(conversation.responder);
      this.step();
    } else if (this.#earlyInputs.length < MAX_EARLY_INPUTS) this.#earlyInputs.push(input);
  }

  #useHooks(agent: Agent): void {
    this.#hooks.use(agent);
    if (this.#call.briefing === undefined) this.#snapshots.use(agent);
  }

  #acquire(agent: Agent): void {
    if (agent.acquire && this.#call.briefing === undefined) this.#releases.push(agent.acquire());
  }

  async #handOff(name: string, signal: AbortSignal): Promise<void> {
    const { context, responder, localOnly } = this.#conversation;
    if (context.agent.sts) throw new Error('A speech-to-speech agent cannot hand a call off. Transfer it.');
    const agent = agentIn(await this.#options.agents(name, this.#call), context.agent.language);
    if (agent.sts) throw new Error(`Agent "${name}" is speech-to-speech, and cannot be handed a call.`);
    signal.throwIfAborted();
    checkTenant(this.#call, agent);
    localOnly.admit(agent);
    if (this.#over) return;
    joinTenant(this.#call, agent, this.#options.host);
    joinVariant(this.#call, agent, this.#options.host);
    this.#acquire(agent);
    this.#agentName = name;
    this.#fallback.save(agent, this.#agentName);
    const languageChanges = agent.language !== context.agent.language || !context.agent.languages;
    context.agent = agent;
    noteLanguage(context, languageChanges);
    useAgentHours(this.#call, agent);
    this.#playout.useBackground(agent.backgroundSound);
    this.#useHooks(agent);
    responder.agentChanged?.();
    this.markChanged();
  }

  async #consult(request: Consultation, signal: AbortSignal): Promise<ConsultationResult> {
    const conversation = this.#conversation;
    const assumed = { outcome: 'accepted', ending: { reason: 'transferred', transferTo: request.to } } as const;
    this.#transition({ name: 'consulting', conversation });
    const storable = { ...request, ...this.#redactor.redactBriefing(request.briefing) };
    const result = (await this.#host.consult?.(storable, signal)) ?? assumed;
    this.#transition({ name: 'active', conversation });
    if (!this.#over) this.#host.report({ type: 'warm_transfer', outcome: result.outcome });
    return result;
  }

  /** A responder repeats its ending at every step, so a transfer is requested only on entering its phase. */
  #end(ending: Ending, agent: Agent | undefined): void {
    if (!agent || !this.#host.transfer || ending.transferTo === undefined) this.#hangUp(ending);
    else if (this.#transition({ name: 'transferring', conversation: this.#phase.conversation }))
      this.#host.transfer(ending.transferTo, (snapshot) => afterFailedTransfer(snapshot, agent));
  }

  #hangUp(ending: Ending): void {
    if (this.#dispose(ending)) this.#host.hangUp(ending);
  }

  /** Frees everything. Without an ending, the call goes on in another worker. Returns false if that is already done. */
  #dispose(ending?: Ending): boolean {
    const previous = this.#phase;
    const { conversation } = previous;
    if (!this.#transition({ name: 'over', conversation, nothingUnsaid: ending !== undefined || this.#nothingToSay }))
      return false;
    for (const release of this.#releases) release();
    this.#supervision?.close(ending, this.#host.clock.now());
    this.#input.close();
    conversation?.responder.close(ending, this.#host.clock.now());
    this.#synthesiser.close();
    conversation?.tools.close(ending);
    if (ending) {
      if (conversation) void this.#hooks.end(ending, () => conversation.context.history.messages('heard'));
      this.#snapshots.reportState();
      this.#redactor.close();
      // An agent function that failed for good leads from `resolving` to here, directly or through a transfer.
      const agentFailed = previous.name === 'resolving' ? previous.resolver.failed : previous.name === 'transferring';
      if (!conversation && (this.#resume || agentFailed)) this.#runEndHookWithoutAgent(ending, agentFailed);
    }
    this.#meter.report();
    return true;
  }

  /** Nothing waits for a `routine` checkpoint, so its result says nothing. */
  async #checkpoint(routine = false): Promise<boolean> {
    if (this.#over) return false;
    trimHistory(this.#phase.conversation);
    if (this.#options.ephemeral) {
      this.#snapshots.reportState();
      return true;
    }
    const saved = await this.#host.checkpoint(this.#snapshot(false), routine).catch(() => false);
    return saved && !this.#over;
  }

  #snapshot(moving: boolean): SessionSnapshot {
    const parts = {
      agentName: this.#agentName,
      elapsedMs: this.#host.clock.now() - this.#startedAt,
      conversation: this.#phase.conversation,
      reply: this.reply,
      requestedEnding: this.#requestedEnding,
      sealedFallback: this.#fallback.sealed,
      memory: { ...this.#lateBeep?.memory(), ...this.#supervision?.memory(), ...this.#input.memory() },
    };
    return this.#snapshots.take(parts, moving);
  }

  #runEndHookWithoutAgent(ending: Ending, agentFailed: boolean): void {
    const { call, host, sealer, resume, endSavedCall } = this.#options;
    const snapshot = resume ?? this.#snapshot(false);
    endSavedCall({ call, snapshot, ending, sealer, clock: host.clock, report: host.report, agentFailed });
  }
}

/** Starts a call: on the staged pipeline of VAD, STT, an LLM and TTS, or on its agent's speech-to-speech model. */
export function startCallSession(options: CallSessionOptions): TypedSession {
  return new CallSession(options);
}
