import { type AudioFormat, decode, encode } from '@trunkline/audio';
import type {
  Activity,
  AudioWork,
  CallEvent,
  CallEventBody,
  CallInfo,
  Ending,
  OperatorOrder,
  Session,
  SessionHost,
  SessionSnapshot,
} from '@trunkline/core';
import { snapshotSchema, withVariants } from '@trunkline/core';
import type { z } from 'zod';
import type { Agent, AgentSource } from '../contracts/agent.ts';
import { endSavedCall } from '../hooks/saved-call.ts';
import { startCallSession } from '../session/call-session.ts';
import type { CallSessionOptions } from '../session/options.ts';
import { conversationSettings } from '../settings.ts';
import { fakeAudioWork, hum } from './fake-audio.ts';
import { FakeClock } from './fake-clock.ts';
import { FakeLine } from './fake-line.ts';
import { type FakeAnswers, FakeLlm } from './fake-llm.ts';
import { FakeStt } from './fake-stt.ts';
import { FakeTts } from './fake-tts.ts';

const FRAME_MS = 20;
const CALLER_LEVEL = 0.2;
const CALLER_WORD_MS = 260;
/** The time from the end of speech to the final transcript. */
const FINAL_MS = 250;

/** Stores and reads a snapshot as a worker does. The schema drops a field that it lacks, which would lose it in a move. */
function roundTrip(snapshot: SessionSnapshot): SessionSnapshot {
  const json = JSON.stringify(snapshot);
  const parsed = snapshotSchema.parse(JSON.parse(json));
  if (JSON.stringify(parsed).length !== json.length)
    throw new Error('The snapshot has a field that snapshotSchema lacks');
  return parsed;
}

export interface FakeCallOptions {
  readonly settings?: z.input<typeof conversationSettings>;
  /** Replaces parts of the agent, which otherwise has the call's fake providers and no tools. */
  readonly agent?: Partial<Agent>;
  /** For calls with several agents, or with an agent function. */
  readonly agents?: AgentSource;
  readonly answers?: FakeAnswers;
  readonly call?: Partial<CallInfo>;
  readonly format?: AudioFormat;
  readonly audio?: AudioWork;
  readonly resume?: SessionSnapshot;
  /** Makes the line one that reports how a transfer went, as SIP does. */
  readonly transfer?: SessionHost['transfer'];
  /** Answers a warm transfer. Without it, every one is accepted. */
  readonly consult?: SessionHost['consult'];
  /** Overrides the options that the session is started with. */
  readonly pipeline?: Partial<CallSessionOptions>;
}

/** A whole call on a fake clock: the host, the line, the providers and a caller who does as told. */
export class FakeCall implements SessionHost {
  readonly clock = new FakeClock();
  readonly audio: AudioWork;
  readonly stt = new FakeStt();
  readonly tts = new FakeTts(this.clock);
  readonly llm: FakeLlm;
  readonly line: FakeLine;
  readonly agent: Agent;
  readonly events: CallEvent[] = [];
  readonly checkpoints: SessionSnapshot[] = [];
  session: Session;
  ending: Ending | undefined;
  /** Set to make the line return the agent's voice. */
  echo: { delayMs: number; gain: number } | undefined;
  /** Set to deliver frames and ticks only after this many, as a busy worker does. */
  batching: Readonly<Record<Activity, number>> | undefined;
  /** The next 20 ms from the caller's side. */
  microphone = (): Uint8Array => this.#ownFrame;
  readonly transfer: SessionHost['transfer'];
  readonly consult: SessionHost['consult'];
  handBack: (() => boolean) | undefined;
  acknowledge: () => Promise<boolean> = async () => true;
  readonly #info: CallInfo;
  readonly #agents: AgentSource;
  readonly #pipeline: Partial<CallSessionOptions> | undefined;
  #ownFrame: Uint8Array;
  readonly #unread: Uint8Array[] = [];
  #ticksToVisit = 1;
  /** Counts sessions, so that one that has crashed is not heard from again. */
  #life = 0;
  #orders = 0;

  constructor(options: FakeCallOptions = {}) {
    this.transfer = options.transfer;
    this.consult = options.consult;
    this.audio = options.audio ?? fakeAudioWork;
    this.line = new FakeLine(this.clock, options.format);
    this.#ownFrame = hum(this.line.input, FRAME_MS, 0);
    this.line.onMark = (name) => this.session.marked(name);
    this.llm = new FakeLlm(this.clock, options.answers);
    const providers = { stt: this.stt, llm: this.llm, tts: this.tts, tools: [] };
    this.agent = {
      ...conversationSettings.parse(options.settings ?? {}),
      name: 'default',
      fixed: true,
      ...providers,
      ...options.agent,
    };
    const { agents = async () => this.agent } = options;
    // Deferred, so that the function can refer to the call that is being made.
    this.#agents = (name, call) => Promise.resolve().then(() => agents(name, call));
    this.#info = {
      id: 'fake-call',
      gateway: 'fake',
      agent: this.agent.name,
      from: '+15555550100',
      to: '+15555550199',
      parameters: {},
      startedAt: 0,
      ...options.call,
    };
    this.#pipeline = options.pipeline;
    this.session = this.#start(options.resume);
  }

  /** What the caller heard of each reply. */
  get said(): string[] {
    return this.eventsOf('agent_said').map(({ text }) => text);
  }

  /** The history as of the last checkpoint. */
  get history(): SessionSnapshot['history'] {
    return this.checkpoints.at(-1)?.history ?? [];
  }

  eventsOf<Type extends CallEvent['type']>(type: Type): Extract<CallEvent, { type: Type }>[] {
    return this.events.filter((event): event is Extract<CallEvent, { type: Type }> => event.type === type);
  }

  report(event: CallEventBody): void {
    this.events.push({ ...event, atMs: this.clock.now() });
  }

  checkpoint(snapshot: SessionSnapshot): Promise<boolean> {
    this.checkpoints.push(roundTrip(snapshot));
    return this.acknowledge();
  }

  hangUp(ending: Ending): void {
    this.ending = ending;
  }

  /** Lets time pass, with a frame and a tick every 20 ms. */
  async wait(ms: number): Promise<void> {
    for (let waited = 0; waited < ms; waited += FRAME_MS) {
      await this.clock.advance(FRAME_MS);
      this.#unread.push(this.#frame());
      if (this.#unread.length >= this.#ticksToVisit) this.#visit();
    }
    await this.clock.advance(0);
  }

  async until(condition: () => unknown, withinMs = 60_000): Promise<void> {
    for (let waited = 0; !condition(); waited += FRAME_MS) {
      if (waited >= withinMs) throw new Error(`Still waiting after ${withinMs} ms for ${condition}`);
      await this.wait(FRAME_MS);
    }
  }

  /** Waits until the agent has nothing left to say or do, or has hung up. */
  untilQuiet(withinMs?: number): Promise<void> {
    return this.until(() => this.ending ?? this.session.quiet, withinMs);
  }

  /** A sound that the VAD takes for speech. STT reports nothing of it. */
  async sound(ms: number): Promise<void> {
    this.#ownFrame = hum(this.line.input, FRAME_MS, CALLER_LEVEL);
    await this.wait(ms);
    this.#ownFrame = hum(this.line.input, FRAME_MS, 0);
  }

  /** Speaks, with an interim transcript after each word. Resolves as the speech ends; the final one comes later. */
  async say(text: string, { interim = text }: { interim?: string } = {}): Promise<void> {
    const guessed = interim.split(' ');
    const words = text.split(' ');
    for (let count = 1; count <= words.length; count++) {
      await this.sound(CALLER_WORD_MS);
      if (interim) this.stt.stream?.interim(guessed.slice(0, count < words.length ? count : undefined).join(' '));
    }
    this.clock.after(FINAL_MS, () => this.stt.stream?.final(text));
  }

  /** Speaks and waits out the reply. */
  async ask(text: string): Promise<void> {
    await this.say(text);
    await this.untilQuiet();
  }

  /** Gives an operator's order, and returns the reason if it is refused. */
  order(order: OperatorOrder, operator = 'user:ana'): string | undefined {
    const supervision = this.session.supervision();
    return supervision ? supervision.request({ ...order, id: `order${++this.#orders}`, operator }) : 'No agent yet.';
  }

  /** Moves the call as a rolling restart does. `change` may alter the snapshot, as a failed transfer does. */
  move(change = (snapshot: SessionSnapshot) => snapshot): void {
    const { snapshot, unheard } = this.session.suspend();
    this.session = this.#start(roundTrip(change(snapshot)));
    this.session.hear(unheard, true);
  }

  /** Loses the session as a crash does, and goes on from the last checkpoint. */
  crash(): void {
    this.#life++;
    this.session.suspend();
    this.session = this.#start(this.checkpoints.at(-1));
  }

  #visit(): void {
    const { batching } = this;
    this.session.hear(Buffer.concat(this.#unread.splice(0)));
    this.session.tick(this.clock.now(), batching && (batching.idle - 1) * FRAME_MS);
    this.#ticksToVisit = batching?.[this.session.activity ?? 'urgent'] ?? 1;
  }

  #start(resume: SessionSnapshot | undefined): Session {
    const life = ++this.#life;
    const report = (event: CallEventBody) => life === this.#life && this.report(event);
    const { clock, line, audio } = this;
    const handBack = () => this.handBack?.() ?? false;
    const host = {
      clock,
      line,
      audio,
      report,
      handBack,
      wake: () => {
        this.#ticksToVisit = this.batching?.urgent ?? 1;
      },
      transfer: this.transfer,
      consult: this.consult,
      checkpoint: this.checkpoint.bind(this),
      hangUp: this.hangUp.bind(this),
    };
    const agents = this.#agents;
    return startCallSession({
      host,
      call: withVariants(this.#info, this.events),
      agents,
      resume,
      endSavedCall: (call) => endSavedCall(call, agents),
      ...this.#pipeline,
    });
  }

  #frame(): Uint8Array {
    const { input } = this.line;
    const own = this.microphone();
    if (!this.echo) return own;
    const { delayMs, gain } = this.echo;
    const to = this.clock.now() - delayMs;
    const returned = decode(input, this.line.between(to - FRAME_MS, to));
    return encode(
      input,
      decode(input, own).map((sample, i) => sample + gain * (returned[i] ?? 0)),
    );
  }
}
