import type { Agent } from '../contracts/agent.ts';
import type { Call, Ending, JsonObject } from '../contracts/call.ts';
import type { CallEventBody } from '../contracts/events.ts';
import type { FinishedTurn, Hooks } from '../contracts/hooks.ts';
import type { Message } from '../contracts/providers.ts';
import type { Snapshot } from '../contracts/session.ts';
import { messageOf } from '../errors.ts';
import { mapText } from './map-text.ts';
import { redactEvent, redactSnapshot } from './redaction.ts';

type Rewrite = (text: string, call: Call) => string;

const SECRET = '[secret]';
const REDACTED = '[redacted]';

/** Runs the user's hooks, and stands between a call and all that is stored of it. */
export class CallHooks {
  readonly #store: (event: CallEventBody) => void;
  readonly #call: Call;
  #hooks: Hooks = {};
  /** Of each agent that has had the call, since the history holds the turns of all. */
  readonly #redactors = new Map<string, Rewrite>();
  readonly #secrets: RegExp[] = [];
  /** The texts of the last checkpoint. The next repeats nearly all of them. */
  #redacted = new Map<string, string>();
  readonly #failed = new Set<keyof Hooks>();
  #question = '';
  #turn: Pick<FinishedTurn, 'route' | 'timings'> | undefined;

  constructor(store: (event: CallEventBody) => void, call: Call) {
    this.#store = store;
    this.#call = call;
  }

  get hasSecrets(): boolean {
    return this.#secrets.length > 0;
  }

  use({ name, hooks = {} }: Agent): void {
    this.#hooks = hooks;
    if (hooks.redact) this.#redactors.set(name, hooks.redact);
    this.#redacted.clear();
  }

  /** From now on these digits are hidden wherever they turn up, even in groups. */
  keepSecret(digits: string): void {
    this.#secrets.push(new RegExp(`(?<!\\d)${[...digits].join('[ ,.-]{0,2}')}(?!\\d)`, 'g'));
    this.#redacted.clear();
  }

  conceal(text: string): string {
    return this.#secrets.reduce((hidden, secret) => hidden.replace(secret, SECRET), text);
  }

  start(): Promise<void> | undefined {
    return this.#hooks.onStart && this.#observe('onStart', (hooks, call) => hooks.onStart?.(call));
  }

  end(ending: Ending, history: () => readonly Message[]): void {
    void this.#observe('onEnd', (hooks, call) => hooks.onEnd?.({ ...ending, history: history() }, call));
  }

  transcript(text: string): string {
    return this.#rewrite('rewriteTranscript', this.#hooks.rewriteTranscript, this.conceal(text), '');
  }

  sentence(text: string): string {
    return this.#rewrite('rewriteReply', this.#hooks.rewriteReply, text, '');
  }

  report(event: CallEventBody): void {
    this.#keep(event);
    if (event.type === 'caller_said') this.#question = event.text;
    else if (event.type === 'turn') this.#turn = { route: event.route, timings: event.timings };
    else if (event.type === 'agent_said' && this.#turn) {
      const turn = { ...this.#turn, question: this.#question, answer: event.text, interrupted: event.interrupted };
      this.#turn = undefined;
      void this.#observe('onTurn', (hooks, call) => hooks.onTurn?.(turn, call));
    } else if (event.type === 'stall' || event.type === 'underrun')
      void this.#observe('onStall', (hooks, call) => hooks.onStall?.(event, call));
    else if (event.type === 'failover')
      void this.#observe('onFailover', (hooks, call) => hooks.onFailover?.(event, call));
    else if (event.type === 'error') void this.#observe('onError', (hooks, call) => hooks.onError?.(event, call));
  }

  storable(snapshot: Snapshot): Snapshot {
    if (!this.#redacting) return snapshot;
    const before = this.#redacted;
    const now = new Map<string, string>();
    const redacted = redactSnapshot(snapshot, (text) => {
      const changed = before.get(text) ?? this.#redact(text);
      now.set(text, changed);
      return changed;
    });
    this.#redacted = now;
    return { ...redacted, state: mapText(snapshot.state, (text) => this.conceal(text)) as JsonObject };
  }

  get #redacting(): boolean {
    return this.hasSecrets || this.#redactors.size > 0;
  }

  #keep(event: CallEventBody): void {
    this.#store(this.#redacting ? redactEvent(event, (text) => this.#redact(text)) : event);
  }

  #redact(text: string): string {
    let redacted = this.conceal(text);
    for (const redact of this.#redactors.values()) redacted = this.#rewrite('redact', redact, redacted, REDACTED);
    return redacted;
  }

  #rewrite(name: keyof Hooks, hook: Rewrite | undefined, text: string, onFailure: string): string {
    if (!hook || text === '') return text;
    try {
      const rewritten = hook(text, this.#call);
      if (typeof rewritten === 'string') return rewritten;
      throw new Error('it must return a string, and cannot be async');
    } catch (error) {
      this.#complain(name, error);
      return onFailure;
    }
  }

  async #observe(name: keyof Hooks, run: (hooks: Hooks, call: Call) => unknown): Promise<void> {
    try {
      await run(this.#hooks, this.#call);
    } catch (error) {
      this.#complain(name, error);
    }
  }

  /** Once a call for each hook, and past `onError`, so that a broken hook neither floods the record nor loops. */
  #complain(name: keyof Hooks, error: unknown): void {
    if (this.#failed.has(name)) return;
    this.#failed.add(name);
    this.#store({
      type: 'error',
      source: 'agent',
      message: `The ${name} hook failed: ${this.#redact(messageOf(error))}`,
    });
  }
}
