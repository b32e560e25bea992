import type { Ending, SessionHost } from '@trunkline/core';
import { messageOf } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { FallbackAgent } from '../contracts/fallback.ts';
import type { Meter } from '../meter.ts';
import { phrase } from '../session/phrases.ts';
import { Announcer } from './announcer.ts';
import { findAgent } from './find-agent.ts';

/** The caller is asked to wait after this much silence, which leaves a voice time to start before the tone is due. */
const ASK_TO_WAIT_MS = 1500;
const MAX_SILENCE_MS = 2600;
/** The apology is given up if its voice has not finished by then. */
const APOLOGY_MS = 20_000;

export interface AgentResolverOwner {
  resolve(): Promise<Agent>;
  /** Starts the conversation. Throws if this agent cannot have the call. */
  found(agent: Agent): void;
  fallback(error: unknown): FallbackAgent | undefined;
  /** How the call ends, now that it cannot go on. */
  endingFor(fallback: FallbackAgent | undefined): Ending;
  /** The caller has heard the apology. */
  end(ending: Ending, fallback: FallbackAgent | undefined): void;
}

type State =
  | { readonly name: 'searching' }
  /** The conversation begins once the request to wait has been heard to its end. */
  | { readonly name: 'found'; readonly agent: Agent }
  | {
      readonly name: 'apologising';
      readonly ending: Ending;
      readonly fallback?: FallbackAgent;
      readonly deadline: number;
    }
  | { readonly name: 'over' };

/** Finds a call's agent at its start or after a move. Retries the agent function, and asks the caller to wait or apologises. */
export class AgentResolver {
  /** The agent function failed for good. */
  failed = false;
  readonly #host: SessionHost;
  readonly #meter: Meter;
  readonly #owner: AgentResolverOwner;
  readonly #startedAt: number;
  readonly #stopSearch: () => void;
  #state: State = { name: 'searching' };
  #announcer: Announcer | undefined;
  #askedToWait = false;
  #error: unknown;
  #reported: string | undefined;

  constructor(host: SessionHost, meter: Meter, owner: AgentResolverOwner) {
    this.#host = host;
    this.#meter = meter;
    this.#owner = owner;
    this.#startedAt = host.clock.now();
    this.#stopSearch = findAgent(host.clock, () => owner.resolve(), {
      found: (agent) => {
        this.#state = { name: 'found', agent };
        this.#step(host.clock.now());
      },
      failed: (error) => this.#reported === undefined && this.#handsBack(error),
      gaveUp: (error) => this.#apologise(error),
    });
  }

  tick(now: number): void {
    if (this.#state.name === 'over') return;
    this.#announcer?.tick(now);
    this.#step(now);
  }

  marked(name: string): void {
    this.#announcer?.marked(name);
  }

  close(): void {
    this.#state = { name: 'over' };
    this.#stopSearch();
    this.#announcer?.close();
    this.#announcer = undefined;
  }

  get #speaker(): Announcer {
    this.#announcer ??= new Announcer(this.#host, this.#meter);
    return this.#announcer;
  }

  #step(now: number): void {
    const state = this.#state;
    const playing = this.#announcer?.playing(now) === true;
    if (state.name === 'found' && !playing) this.#begin(state.agent);
    else if (state.name === 'apologising' && ((!playing && !this.#announcer?.busy) || now > state.deadline)) {
      this.close();
      this.#owner.end(state.ending, state.fallback);
    } else this.#breakSilence(now);
  }

  #breakSilence(now: number): void {
    const silentMs = now - Math.max(this.#startedAt, this.#announcer?.silentFrom ?? this.#startedAt);
    if (silentMs >= MAX_SILENCE_MS) this.#speaker.playTone(now);
    if (silentMs < ASK_TO_WAIT_MS || this.#askedToWait || this.#state.name !== 'searching') return;
    this.#askedToWait = true;
    const fallback = this.#owner.fallback(this.#error);
    if (fallback?.hasVoice) this.#speaker.say(phrase(fallback.agent, 'filler'), fallback.agent);
  }

  #begin(agent: Agent): void {
    this.close();
    try {
      this.#owner.found(agent);
    } catch (error) {
      this.#apologise(error);
    }
  }

  /** Reports the failure, unless it is the same as before. Returns true if the call returns to the worker that it came from. */
  #handsBack(error: unknown): boolean {
    const message = messageOf(error);
    if (message !== this.#reported) this.#host.report({ type: 'error', source: 'agent', message });
    this.#error = error;
    this.#reported = message;
    const goesBack = this.#host.handBack?.() === true;
    if (goesBack) this.close();
    return goesBack;
  }

  #apologise(error: unknown): void {
    if (this.#handsBack(error)) return;
    const now = this.#host.clock.now();
    const fallback = this.#owner.fallback(error);
    const ending = this.#owner.endingFor(fallback);
    this.failed = true;
    this.#state = { name: 'apologising', ending, fallback, deadline: now + APOLOGY_MS };
    if (!fallback) this.#step(now);
    else if (!fallback.hasVoice) this.#speaker.playTone(now);
    else this.#speaker.say(phrase(fallback.agent, ending.transferTo ? 'failureTransfer' : 'failure'), fallback.agent);
  }
}
