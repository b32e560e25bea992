import type { HeldCall } from '../calls/held-call.ts';
import { canServe } from '../calls/mover.ts';
import type { Generation } from '../generation.ts';
import type { Node } from '../node.ts';

/** An agent is proven by this many answers with no failure among them. */
const PROOF_ANSWERS = 10;
/** After this long, agents that have had few calls and no failure count as proven too. */
const PROOF_MS = 3_600_000;
const START_WAIT_MS = 15_000;

export type FallbackParts = Pick<Node, 'calls' | 'fleet' | 'log' | 'placement'>;

interface Trial {
  readonly generation: Generation;
  readonly previous: Generation;
  readonly startedAt: number;
  /** By agent: its answers since its last failure. */
  readonly answers: Map<string, number>;
  /** By agent: its last failure, until it is proven. */
  readonly failures: Map<string, string>;
  starting?: Promise<void> | undefined;
}

function isProven({ answers }: Trial, agent: string): boolean {
  return (answers.get(agent) ?? 0) >= PROOF_ANSWERS;
}

/**
 * A restart of a quiet node ends before any caller has tried its code. Until enough callers have, the previous
 * generation serves each call that fails. The node's own settings are not rolled back, since the operator has been told
 * that they hold.
 */
export class Fallback {
  readonly #node: FallbackParts;
  #trial: Trial | undefined;

  constructor(node: FallbackParts) {
    this.#node = node;
    node.calls.on('progress', (call, events) => {
      const trial = this.#trial;
      if (!trial || call.worker?.generation !== trial.generation) return;
      const answers = events.filter(({ type }) => type === 'turn').length;
      if (answers === 0) return;
      trial.answers.set(call.agent, (trial.answers.get(call.agent) ?? 0) + answers);
      if (isProven(trial, call.agent) && trial.failures.delete(call.agent))
        node.log.info(`Agent ${call.agent} answers calls on generation ${trial.generation.id} again`);
      this.#endIfProven(trial);
    });
  }

  /** Why the serving generation's calls are being handed to the previous one, if they are. */
  get failure(): string | undefined {
    return this.#trial?.failures.values().next().value;
  }

  /** `generation` has replaced `previous`. If that one has failed or never answered, the one before it stays the fallback. */
  begin(generation: Generation, previous: Generation): void {
    const earlier = this.#trial;
    const doubtful = earlier && (earlier.failures.size > 0 || earlier.answers.size === 0);
    this.#trial = {
      generation,
      previous: doubtful ? earlier.previous : previous,
      startedAt: performance.now(),
      answers: new Map(),
      failures: new Map(),
    };
  }

  /** Places a call that was handed back. One that failed on any generation but the serving one goes to that. */
  async place(call: HeldCall, failure: string): Promise<void> {
    const { calls, fleet, log, placement } = this.#node;
    if (this.#trial) this.#endIfProven(this.#trial);
    const trial = this.#trial;
    const onTrial = trial?.generation === fleet.generation && call.worker?.generation === fleet.generation;
    if (!onTrial || isProven(trial, call.agent) || !canServe(trial.previous, call)) {
      placement.place(call);
      return;
    }
    trial.answers.delete(call.agent);
    trial.failures.set(call.agent, failure);
    const message = `The call failed on generation ${trial.generation.id}, and goes to ${trial.previous.id}. ${failure}`;
    log.error({ callId: call.id }, message);
    call.enter('releasing', { afterMs: START_WAIT_MS, action: () => calls.disconnect(call) });
    await this.#startWorkers(trial);
    if (call.phase !== 'releasing') return;
    call.target = placement.leastLoaded(fleet.standbyOf(trial.previous));
    placement.place(call);
  }

  #startWorkers(trial: Trial): Promise<void> {
    const { fleet, log } = this.#node;
    trial.starting ??= fleet
      .startStandby(trial.previous)
      .catch((error: unknown) => log.error({ err: error }, 'The previous generation could not be started'))
      .finally(() => {
        trial.starting = undefined;
        if (this.#trial !== trial) fleet.retireStandby(trial.previous);
      });
    return trial.starting;
  }

  #endIfProven(trial: Trial): void {
    const { fleet } = this.#node;
    // A restart that is under way may yet need to hand calls back to this generation's own fallback.
    if (trial.failures.size > 0 || fleet.rollbackTo) return;
    const allProven = [...trial.generation.agents.keys()].every((agent) => isProven(trial, agent));
    if (!allProven && performance.now() - trial.startedAt < PROOF_MS) return;
    this.#trial = undefined;
    fleet.setProven(trial.generation, true);
    fleet.retireStandby(trial.previous);
  }
}
