import type { Call, Ending, Json, SessionSnapshot } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { FallbackAgent } from '../contracts/fallback.ts';
import type { Redactor } from '../privacy/redactor.ts';
import type { Sealer } from '../privacy/sealer.ts';
import type { CallSessionOptions } from './options.ts';

/** Keeps what a call needs in order to apologise and end if its agent function fails, as it may after any move. */
export class SavedFallback {
  /** The encrypted settings of the call's latest agent, which go into each checkpoint. */
  sealed: string | undefined;
  readonly #options: CallSessionOptions;
  readonly #call: Call;
  readonly #sealer: Sealer;
  readonly #resume: SessionSnapshot | undefined;

  constructor(options: CallSessionOptions, call: Call, { sealer, resume }: Redactor) {
    this.#options = options;
    this.#call = call;
    this.#sealer = sealer;
    this.#resume = resume;
    this.sealed = resume?.fallback;
  }

  /** A fixed agent that the call knows by its own name can be found again without a function, so nothing is saved. */
  save(agent: Agent, knownAs: string): void {
    const saved = agent.fixed && agent.name === knownAs ? undefined : this.#options.fallbacks?.save(agent);
    this.sealed = saved === undefined ? undefined : this.#sealer.seal(saved);
  }

  find(agentName: string, error: unknown): FallbackAgent | undefined {
    const saved = this.sealed === undefined ? undefined : this.#sealer.open<Json>(this.sealed);
    const fallback = this.#options.fallbacks?.find(agentName, this.#call, { saved, error });
    const voiceBarred = this.#resume?.memory?.localOnly === true && !fallback?.agent.tts.local;
    return fallback && voiceBarred ? { ...fallback, hasVoice: false } : fallback;
  }

  /** An ending that was already agreed stands. A transfer that has failed before is not tried again. */
  endingFor(fallback: FallbackAgent | undefined): Ending {
    const resume = this.#resume;
    const mayTransfer =
      this.#options.host.line.canTransfer && this.#call.briefing === undefined && !resume?.failedTransfers;
    const transferTo = mayTransfer ? fallback?.agent.failureTransferTo : undefined;
    return resume?.owed?.ending ?? (transferTo ? { reason: 'transferred', transferTo } : { reason: 'internal_error' });
  }
}
