import { durationMs, silence } from '@trunkline/audio';
import type {
  Call,
  CallInfo,
  Consultation,
  ConsultationResult,
  Ending,
  Json,
  MutedSpan,
  Occurrence,
  PendingOutput,
  QueueDepths,
  Session,
  SessionHost,
  SessionSnapshot,
  Suspended,
} from '@trunkline/core';
import { messageOf } from '@trunkline/core';
import type { Agent, AgentSource } from '../contracts/agent.ts';
import type { FallbackAgent, FallbackAgents } from '../contracts/fallback.ts';
import { Conversation } from '../dialogue/conversation.ts';
import type { Surroundings } from '../dialogue/surroundings.ts';
import { CallHooks } from '../hooks/call-hooks.ts';
import type { SavedCall } from '../hooks/saved-call.ts';
import { AudioInput } from '../input/audio-input.ts';
import { Meter } from '../meter.ts';
import { briefer, decisionOf } from '../outbound/briefing.ts';
import { afterFailedTransfer } from '../outbound/failed-transfer.ts';
import { Screening, voicemailMessage } from '../outbound/voicemail-detector.ts';
import { Redactor } from '../privacy/redactor.ts';
import type { Sealer } from '../privacy/sealer.ts';
import { Relay } from '../realtime/realtime-responder.ts';
import { AgentWait } from '../startup/agent-resolver.ts';
import { CallState } from './call-state.ts';

export interface CallSessionOptions {
  readonly host: SessionHost;
  readonly call: CallInfo;
  readonly agents: AgentSource;
  /** Without them, a call whose agent function keeps failing ends with no apology. */
  readonly fallbacks?: FallbackAgents;
  readonly resume?: SessionSnapshot | undefined;
  /** Encrypts what the call's snapshots must not hold in clear. Without one, they open only in this process. */
  readonly sealer?: Sealer | undefined;
  /** Nothing of the call is stored, as in a scenario test, so its events keep their card numbers. */
  readonly ephemeral?: boolean;
  /** Runs the end hook of a resumed call that ends before its agent is found. */
  endSavedCall(call: SavedCall): void;
}

/** Keys and lines that arrive before the agent does. Later ones are dropped. */
const MAX_EARLY_INPUTS = 32;
/** Speech from before the agent was known passes for silence until the VAD has worked through it. */
const VAD_CATCH_UP_MS = 1000;

function owedAtStart(resume: SessionSnapshot | undefined): PendingOutput {
  if (!resume) return { start: true, lines: [], answer: false };
  const lastRole = resume.history.at(-1)?.role;
  return resume.owed ?? { lines: [], answer: lastRole === 'user' || lastRole === 'tool' };
}

/** The life of a session, staged or relayed: finding its agent, its checkpoints, and its end or move. */
class Pipeline implements Session {
  readonly #options: CallSessionOptions;
  readonly #host: SessionHost;
  readonly #call: Call;
  readonly #redactor: Redactor;
  readonly #resume: SessionSnapshot | undefined;
  readonly #hooks: CallHooks;
  readonly #state: CallState;
  readonly #meter: Meter;
  readonly #ear: AudioInput;
  readonly #startedAt: number;
  readonly #wait: AgentWait;
  readonly #early: ((conversation: Conversation | Relay) => void)[] = [];
  /** Each gives up what one of the call's agents holds for it, such as MCP connections. */
  readonly #releases: (() => void)[] = [];
  #agentName: string;
  #savedFallback: string | undefined;
  #conversation: Conversation | Relay | undefined;
  /** What takes the caller's audio. Until the agent is known, the ear keeps it. */
  #listener: AudioInput | Relay;
  #closing: Ending | undefined;
  #screening: Screening | undefined;
  /** The other party is on hold, or a machine, or is only being briefed. */
  #deaf: boolean;
  #openedAt = 0;
  #transferring = false;
  #over = false;
  /** When the session was freed, no line was left half said and unreported. */
  #nothingUnsaid = false;

  constructor(options: CallSessionOptions) {
    const { call } = options;
    this.#redactor = new Redactor(options);
    const { resume } = this.#redactor;
    this.#resume = resume;
    this.#call = { ...call, state: structuredClone(resume?.state ?? {}) };
    this.#hooks = new CallHooks(this.#redactor, this.#call);
    const host = { ...options.host, report: (event: Occurrence) => this.#hooks.report(event) };
    this.#options = options;
    this.#host = host;
    this.#state = new CallState(host, this.#call.state);
    this.#meter = new Meter(host);
    this.#listener = this.#ear = new AudioInput(host, this.#meter);
    this.#deaf = call.briefing !== undefined;
    this.#agentName = resume?.agent ?? call.agent;
    this.#startedAt = host.clock.now() - (resume?.elapsedMs ?? 0);
    this.#savedFallback = resume?.fallback;
    this.#wait = new AgentWait(host, this.#meter, {
      ask: () => this.#resolveAgent(this.#agentName),
      begin: (agent) => this.#begin(agent),
      fallback: (error) => this.#fallback(error),
      endingFor: (fallback) => this.#failedEnding(fallback),
      end: (ending, fallback) => (fallback ? this.#conclude(ending, fallback.agent) : this.#hangUp(ending)),
    });
  }

  get quiet(): boolean {
    return this.#conversation?.quiet ?? false;
  }

  get inputIdle(): boolean {
    return this.#conversation instanceof Conversation && this.#ear.settled;
  }

  get confidential(): boolean {
    return this.#conversation?.confidential ?? this.#resume?.memory?.confidential === true;
  }

  mutedSpans(): MutedSpan[] {
    return this.#redactor.mutedSpans(this.#over ? this.#nothingUnsaid : this.quiet);
  }

  hear(audio: Uint8Array): void {
    if (this.#over) return;
    const { input } = this.#host.line;
    this.#screening?.hear(audio);
    // An agent that greets would be interrupted by the "hello" that it waited for.
    if (this.#screening?.agent.greeting) return;
    // A secret's tones, or a caller who reads it out, must not reach STT.
    this.#listener.hear(this.#deaf || this.confidential ? silence(input, durationMs(input, audio.length)) : audio);
  }

  pressed(digit: string): void {
    if (this.#call.briefing !== undefined) {
      this.#hangUp(decisionOf(digit, this.#call));
      return;
    }
    if (!this.confidential) this.#redactor.pressed(digit);
    if (!this.#deaf) this.#deliver((conversation) => conversation.pressed(digit));
  }

  say(text: string): void {
    this.#deliver((conversation) => conversation.say(text));
  }

  marked(name: string): void {
    if (!this.#over) (this.#conversation ?? this.#wait).marked(name);
  }

  tick(now: number): void {
    const conversation = this.#conversation;
    if (this.#over) return;
    if (!conversation) {
      this.#redactor.tick(now, false);
      if (this.#screening) this.#screen(this.#screening, now);
      else this.#wait.tick(now);
      return;
    }
    const limitMs = Math.min(conversation.agent.limits.callMs, this.#host.line.maxCallMs ?? Number.POSITIVE_INFINITY);
    if (now - this.#startedAt >= limitMs && !conversation.ending) conversation.part({ reason: 'length_limit' });
    conversation.tick(now);
    const transcribed = conversation instanceof Relay ? conversation.transcribed : this.#ear.settled;
    this.#redactor.tick(now, transcribed && now > this.#openedAt + VAD_CATCH_UP_MS);
    if (this.#redactor.unsaved) void this.#checkpoint();
  }

  close(ending: Ending): void {
    if (this.#over) return;
    if (this.#conversation) this.#conversation.part(ending);
    else if (ending.reason === 'operator_hung_up') this.#hangUp(ending);
    else this.#closing ??= ending;
  }

  stop(ending: Ending): void {
    this.#free(ending);
  }

  suspend(): Suspended {
    if (!this.#over) this.#conversation?.hush();
    const suspended = { snapshot: this.#snapshot(true), unheard: this.#listener.unheard() };
    this.#free();
    return suspended;
  }

  addQueueDepths(total: QueueDepths): void {
    this.#conversation?.addQueueDepths(total);
  }

  async #resolveAgent(name: string): Promise<Agent> {
    return this.#options.agents(name, this.#call);
  }

  #acquire(agent: Agent): void {
    if (agent.acquire && !this.#over && this.#call.briefing === undefined) this.#releases.push(agent.acquire());
  }

  #begin(agent: Agent): void {
    this.#acquire(agent);
    const { direction, briefing, sealedBriefing } = this.#call;
    const owed = owedAtStart(this.#resume);
    const spoken = sealedBriefing && this.#redactor.sealer.open<string>(sealedBriefing);
    if (briefing !== undefined) this.#open(briefer(agent, spoken || briefing), owed);
    else if (direction && agent.voicemail && owed.start) this.#screening = new Screening(this.#host, agent);
    else this.#open(agent, owed);
  }

  #screen(screening: Screening, now: number): void {
    const by = screening.verdict(now);
    if (!by && !this.#closing) return;
    const { agent } = screening;
    screening.close();
    this.#screening = undefined;
    if (by) this.#host.report({ type: 'answered', by });
    this.#deaf = by === 'voicemail';
    this.#open(agent, this.#deaf ? voicemailMessage(agent, this.#call) : owedAtStart(undefined));
  }

  async #consult(request: Consultation, signal: AbortSignal): Promise<ConsultationResult> {
    const assumed = { outcome: 'accepted', ending: { reason: 'transferred', transferTo: request.to } } as const;
    this.#deaf = true;
    const storable = { ...request, ...this.#redactor.briefing(request.briefing) };
    const result = (await this.#host.consult?.(storable, signal)) ?? assumed;
    this.#deaf = false;
    if (!this.#over) this.#host.report({ type: 'warm_transfer', outcome: result.outcome });
    return result;
  }

  #open(agent: Agent, owed: PendingOutput): void {
    const resume = this.#resume;
    const around: Surroundings = {
      host: this.#host,
      call: this.#call,
      ear: this.#ear,
      meter: this.#meter,
      hooks: this.#hooks,
      resume,
      checkpoint: () => this.#checkpoint(),
      consult: (request, signal) => this.#consult(request, signal),
      resolveAgent: async (name, admit) => {
        const next = await this.#resolveAgent(name);
        if (next.sts) throw new Error(`Agent "${name}" is speech-to-speech, and cannot be handed a call.`);
        admit(next);
        this.#acquire(next);
        this.#agentName = name;
        this.#saveFallback(next);
        return next;
      },
      ended: (ending) => this.#conclude(ending, conversation.agent),
    };
    const neverBegins = this.#closing && owed.start && this.#closing.reason !== 'checkpoint_lost';
    if (!neverBegins) this.#hooks.use(agent);
    const conversation: Conversation | Relay = agent.sts
      ? new Relay(around, agent, agent.sts)
      : new Conversation(around, agent);
    this.#conversation = conversation;
    this.#openedAt = this.#host.clock.now();
    this.#saveFallback(agent);
    if (conversation instanceof Relay) {
      conversation.hear(this.#ear.unheard());
      this.#listener = conversation;
    } else this.#ear.listener = conversation;
    try {
      if (this.#closing) conversation.part(this.#closing);
      else conversation.open(owed);
    } catch (error) {
      this.#host.report({ type: 'error', source: 'agent', message: messageOf(error) });
      if (!this.#host.handBack?.()) conversation.part(this.#closing ?? { reason: 'internal_error' });
    }
    for (const input of this.#early.splice(0)) this.#deliver(input);
  }

  #deliver(input: (conversation: Conversation | Relay) => void): void {
    if (this.#over) return;
    if (this.#conversation) {
      input(this.#conversation);
      this.#conversation.step();
    } else if (this.#early.length < MAX_EARLY_INPUTS) this.#early.push(input);
  }

  async #checkpoint(): Promise<boolean> {
    if (this.#over) return false;
    const saved = await this.#host.checkpoint(this.#snapshot(false)).catch(() => false);
    return saved && !this.#over;
  }

  #snapshot(moving: boolean): SessionSnapshot {
    const resume = this.#resume;
    const ending = this.#closing;
    const owed = ending ? { lines: [], answer: false, ending } : owedAtStart(resume);
    return this.#redactor.storable({
      ...(this.#conversation?.describe(moving) ?? { history: [], ...resume, owed }),
      agent: this.#agentName,
      state: this.#state.copy(),
      elapsedMs: Math.round(this.#host.clock.now() - this.#startedAt),
      ...(this.#savedFallback && { fallback: this.#savedFallback }),
      ...(resume?.failedTransfers && { failedTransfers: resume.failedTransfers }),
    });
  }

  /** A fixed agent that the call knows by its own name needs no function to be found again. */
  #saveFallback(agent: Agent): void {
    const saved = agent.fixed && agent.name === this.#agentName ? undefined : this.#options.fallbacks?.save(agent);
    this.#savedFallback = saved === undefined ? undefined : this.#redactor.sealer.seal(saved);
  }

  #fallback(error: unknown): FallbackAgent | undefined {
    const saved = this.#savedFallback === undefined ? undefined : this.#redactor.sealer.open<Json>(this.#savedFallback);
    const fallback = this.#options.fallbacks?.find(this.#agentName, this.#call, { saved, error });
    const barred = this.#resume?.memory?.localOnly === true && !fallback?.agent.tts.local;
    return fallback && barred ? { ...fallback, hasVoice: false } : fallback;
  }

  /** An ending that was already agreed stands. A transfer that has failed is not tried again. */
  #failedEnding(fallback: FallbackAgent | undefined): Ending {
    const resume = this.#resume;
    const mayTransfer = this.#host.line.canTransfer && this.#call.briefing === undefined && !resume?.failedTransfers;
    const transferTo = mayTransfer ? fallback?.agent.failureTransferTo : undefined;
    return (
      this.#closing ??
      resume?.owed?.ending ??
      (transferTo ? { reason: 'transferred', transferTo } : { reason: 'internal_error' })
    );
  }

  /** The conversation repeats its ending at every step, until it is freed. */
  #conclude(ending: Ending, agent: Agent): void {
    if (!this.#host.transfer || ending.transferTo === undefined) this.#hangUp(ending);
    else if (!this.#transferring) {
      this.#transferring = this.#deaf = true;
      this.#host.transfer(ending.transferTo, (snapshot) => afterFailedTransfer(snapshot, agent));
    }
  }

  #hangUp(ending: Ending): void {
    if (this.#over) return;
    this.#free(ending);
    this.#host.hangUp(ending);
  }

  #free(ending?: Ending): void {
    if (this.#over) return;
    this.#nothingUnsaid = ending !== undefined || this.quiet;
    this.#over = true;
    for (const release of this.#releases) release();
    this.#wait.close();
    this.#screening?.close();
    this.#ear.close();
    this.#conversation?.close(ending);
    if (ending) this.#redactor.close();
    if (ending && !this.#conversation && (this.#resume || this.#wait.failed)) this.#endWithoutConversation(ending);
    this.#meter.report();
  }

  #endWithoutConversation(ending: Ending): void {
    const { call, host, sealer, resume, endSavedCall } = this.#options;
    const snapshot = resume ?? this.#snapshot(false);
    const { clock, report } = host;
    endSavedCall({ call, snapshot, ending, sealer, clock, report, agentFailed: this.#wait.failed });
  }
}

/** Starts a call: on the staged pipeline of VAD, STT, an LLM and TTS, or on the relay if its agent has `sts`. */
export function startCallSession(options: CallSessionOptions): Session {
  return new Pipeline(options);
}
