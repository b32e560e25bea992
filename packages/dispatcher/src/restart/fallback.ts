import type { HeldCall } from '../calls/held-call.ts';
import type { Generation } from '../generation.ts';
import type { Node } from '../node.ts';

/** A generation is proven by this many answers with no failure among them, or by an hour without a failure. */
const PROOF_ANSWERS = 10;
const PROOF_MS = 3_600_000;
const START_WAIT_MS = 15_000;

export type FallbackParts = Pick<Node, 'calls' | 'fleet' | 'log' | 'placement'>;

interface Trial {
  readonly generation: Generation;
  readonly previous: Generation;
  readonly startedAt: number;
  answers: number;
  failure?: string;
  starting?: Promise<void> | undefined;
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
      trial.answers += events.filter(({ type }) => type === 'turn').length;
      this.#endIfProven(trial);
    });
  }

  /** Why the serving generation's calls are being handed to the previous one, if they are. */
  get failure(): string | undefined {
    return this.#trial?.failure;
  }

  /** `generation` has replaced `previous`. If that one was failing too, the one before it stays the fallback. */
  begin(generation: Generation, previous: Generation): void {
    const earlier = this.#trial;
    const fallback = earlier?.failure === undefined ? previous : earlier.previous;
    this.#trial = { generation, previous: fallback, startedAt: performance.now(), answers: 0 };
  }

  /** Places a call that was handed back. One that failed on any generation but the serving one goes to that. */
  async place(call: HeldCall, failure: string): Promise<void> {
    const { calls, fleet, log, placement } = this.#node;
    if (this.#trial) this.#endIfProven(this.#trial);
    const trial = this.#trial;
    if (!trial || trial.generation !== fleet.generation || call.worker?.generation !== trial.generation) {
      placement.place(call);
      return;
    }
    trial.answers = 0;
    trial.failure = failure;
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
    const { fleet, log } = this.#node;
    const uneventful = trial.failure === undefined && performance.now() - trial.startedAt > PROOF_MS;
    // A restart that is under way may yet need to hand calls back to this generation's own fallback.
    if ((trial.answers < PROOF_ANSWERS && !uneventful) || fleet.rollbackTo) return;
    this.#trial = undefined;
    fleet.setProven(trial.generation, true);
    fleet.retireStandby(trial.previous);
    if (trial.failure !== undefined) log.info(`Generation ${trial.generation.id} answers calls again`);
  }
}
