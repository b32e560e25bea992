import { asProviderError, type Failover, type Provider, ProviderError } from '@trunkline/conversation';
import { Attempt } from './attempt.ts';
import type { Choice } from './lineup.ts';
import type { Selector } from './selector.ts';

/** An attempt that has been silent for this many deadlines is ended, even with nothing to replace it but a retry. */
const GIVE_UP_DEADLINES = 4;

/** A stage's side of a contest. */
export interface Work<P extends Provider> {
  /** Starts the provider on what is still to do, and sets the attempt's `stop`. */
  begin(attempt: Attempt<P>): void;
  /** Asked before a silent provider is given up. True if it may rightly have had nothing to say. */
  excuse?(provider: P): boolean;
  failedOver(failover: Failover): void;
  /** No provider is left, and the contest is over. */
  failed(error: ProviderError): void;
}

/**
 * Gets one piece of work done by a list of providers. When one misses its deadline the next starts beside it, and
 * whichever answers first keeps the work. When one fails, the next takes what is left.
 */
export class Contest<P extends Provider> {
  /** The provider that answered last. */
  winner: Choice<P> | undefined;
  readonly #selector: Selector<P>;
  readonly #work: Work<P>;
  #attempts: Attempt<P>[] = [];
  /** The last error of each provider that failed. */
  readonly #errors = new Map<Choice<P>, ProviderError>();
  #lost: { readonly from: Choice<P>; readonly reason: string } | undefined;
  #retry: NodeJS.Timeout | undefined;

  constructor(selector: Selector<P>, work: Work<P>) {
    this.#selector = selector;
    this.#work = work;
  }

  get over(): boolean {
    return this.#attempts.length === 0 && !this.#retry;
  }

  /** The oldest attempt that may still win. */
  get leader(): Attempt<P> | undefined {
    return this.#attempts.find(({ shadow }) => !shadow);
  }

  /** Keeps to `favourite` if it can be used at all. */
  start(favourite?: Choice<P>): void {
    const candidates = this.#candidates();
    const choice = candidates.find((one) => one === favourite) ?? candidates[0];
    const waitMs = choice ? this.#selector.strikes(choice).waitMs : 0;
    if (choice && waitMs === 0) this.#lead(choice);
    else this.#retry = setTimeout(() => this.#resume(choice), waitMs);
  }

  /** For long work, at a moment when a change would not be noticed: goes back to a better provider, or tries it. */
  reconsider(): void {
    const { leader } = this;
    if (!leader) return;
    const { lineup } = this.#selector;
    const off = lineup.isSwitchedOff(leader.choice);
    const rank = (choice: Choice<P>) => lineup.choices.indexOf(choice);
    const better = this.#candidates().find(
      (choice) => rank(choice) < rank(leader.choice) && choice.breaker.admits && !this.#selector.strikes(choice).recent,
    );
    if (off || better?.breaker.health === 'healthy') {
      this.end();
      this.start(better);
    } else if (better) this.#enter(better).shadow = true;
  }

  /** Begins a leader's work afresh, with no blame. */
  renew(attempt: Attempt<P>): void {
    if (attempt !== this.leader) return;
    this.end();
    this.start(attempt.choice);
  }

  /** Starts the deadline for the attempt's next output. */
  expect(attempt: Attempt<P>): void {
    if (!this.#attempts.includes(attempt) || attempt.overdue) return;
    if (attempt.timer) attempt.timer.refresh();
    else attempt.timer = setTimeout(() => this.#missed(attempt), this.#selector.lineup.deadlineMs);
  }

  /** The attempt owes nothing more for now. */
  relieve(attempt: Attempt<P>): void {
    clearTimeout(attempt.timer);
    attempt.timer = undefined;
    attempt.overdue = false;
  }

  /** The attempt has shown that it is alive, without a claim to the work. */
  vouch(attempt: Attempt<P>): void {
    if (!this.#attempts.includes(attempt)) return;
    if (!attempt.answered) attempt.choice.breaker.succeeded();
    attempt.answered = true;
    if (attempt.overdue) this.relieve(attempt);
    if (attempt.shadow) this.#drop(attempt);
  }

  /** The attempt has output. Returns whether that is to be used, in which case its rivals are stopped. */
  claim(attempt: Attempt<P>): boolean {
    this.vouch(attempt);
    if (!this.#attempts.includes(attempt)) return false;
    this.winner = attempt.choice;
    for (const rival of this.#attempts) {
      if (rival === attempt || rival.shadow) continue;
      if (rival.overdue) this.#blame(rival, this.#timeout(rival));
      else if (rival.trial && !rival.answered) rival.shadow = true;
      else this.#drop(rival);
    }
    const lost = this.#lost;
    this.#lost = undefined;
    if (lost && lost.from !== attempt.choice) {
      const { lineup } = this.#selector;
      const failover = { stage: lineup.stage, from: lost.from.name, to: attempt.choice.name, reason: lost.reason };
      lineup.failedOver(failover);
      this.#work.failedOver(failover);
    }
    return this.#attempts.includes(attempt);
  }

  /** The attempt has finished the work. Returns whether its result is the one to use. */
  finish(attempt: Attempt<P>): boolean {
    if (!this.claim(attempt)) return false;
    this.#selector.strikes(attempt.choice).clear();
    this.#drop(attempt);
    return true;
  }

  fail(attempt: Attempt<P>, error: unknown): void {
    if (!this.#attempts.includes(attempt)) return;
    this.#blame(attempt, asProviderError(error));
    if (attempt.shadow) return;
    const { leader } = this;
    if (leader?.overdue) this.#challenge();
    if (leader) return;
    this.end();
    this.start();
  }

  end(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    for (const attempt of this.#attempts) this.#drop(attempt);
  }

  #candidates(): Choice<P>[] {
    const running = (choice: Choice<P>) => this.#attempts.some((attempt) => attempt.choice === choice);
    return this.#selector.ranked().filter((choice) => !running(choice) && !this.#errors.get(choice)?.fatal);
  }

  #resume(choice: Choice<P> | undefined): void {
    this.#retry = undefined;
    if (choice) this.#lead(choice);
    else this.#work.failed(this.#exhaustion());
  }

  /** A provider in doubt gets a healthy one beside it, so that no caller waits to learn whether it has healed. */
  #lead(choice: Choice<P>): void {
    if (!this.#enter(choice).trial) return;
    const escort = this.#candidates().find(({ breaker }) => breaker.health === 'healthy');
    if (escort) this.#enter(escort);
  }

  #challenge(): void {
    const challenger = this.#candidates().find((choice) => this.#selector.strikes(choice).waitMs === 0);
    if (challenger) this.#lead(challenger);
  }

  #enter(choice: Choice<P>): Attempt<P> {
    const attempt = new Attempt(choice);
    choice.breaker.tried();
    this.#attempts = [...this.#attempts, attempt];
    try {
      this.#work.begin(attempt);
    } catch (error) {
      queueMicrotask(() => this.fail(attempt, error));
    }
    return attempt;
  }

  #missed(attempt: Attempt<P>): void {
    attempt.overdue = true;
    if (attempt.shadow) {
      this.#blame(attempt, this.#timeout(attempt));
      return;
    }
    attempt.timer = setTimeout(() => this.#giveUp(attempt), (GIVE_UP_DEADLINES - 1) * this.#selector.lineup.deadlineMs);
    if (this.#attempts.every(({ shadow, overdue }) => shadow || overdue)) this.#challenge();
  }

  #giveUp(attempt: Attempt<P>): void {
    const { provider } = attempt.choice;
    if (this.#work.excuse?.(provider)) this.relieve(attempt);
    // A retry would only lengthen the queue of a busy machine of the operator's own.
    else if (!provider.local || this.#attempts.length > 1) this.fail(attempt, this.#timeout(attempt));
  }

  #timeout({ choice }: Attempt<P>): ProviderError {
    return new ProviderError(`${choice.name}: no answer in ${this.#selector.lineup.deadlineMs} ms`);
  }

  #blame(attempt: Attempt<P>, error: ProviderError): void {
    const { choice } = attempt;
    attempt.blamed = true;
    this.#selector.strikes(choice).add(error, attempt.overdue && !attempt.answered);
    choice.breaker.failed(error);
    this.#errors.set(choice, error);
    if (!attempt.shadow) this.#lost ??= { from: choice, reason: error.message };
    this.#drop(attempt);
  }

  #drop(attempt: Attempt<P>): void {
    this.#attempts = this.#attempts.filter((other) => other !== attempt);
    clearTimeout(attempt.timer);
    attempt.stop?.();
  }

  #exhaustion(): ProviderError {
    const { lineup } = this.#selector;
    const reasons = lineup.choices.map((choice) => {
      const why = lineup.isSwitchedOff(choice) ? 'switched off' : 'failed too often';
      return this.#errors.get(choice)?.message ?? `${choice.name}: ${why}`;
    });
    const fatal = lineup.choices.every((choice) => lineup.isSwitchedOff(choice) || this.#errors.get(choice)?.fatal);
    return new ProviderError(reasons.join('; '), { fatal });
  }
}
