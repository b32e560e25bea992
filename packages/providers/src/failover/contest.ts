import { asProviderError, type Failover, type Provider, ProviderError } from '@trunkline/core';
import { Attempt } from './attempt.ts';
import type { ListedProvider } from './lineup.ts';
import type { Selector } from './selector.ts';

/** An attempt that has been silent for this many deadlines is ended, even with nothing to replace it but a retry. */
const GIVE_UP_DEADLINES = 4;
/** The default of an agent's `limits.replyMs`. */
const MAX_WAIT_MS = 10_000;

/** A stage's side of a contest. */
export interface Work<P extends Provider> {
  /** Starts the provider on what is still to do, and sets the attempt's `stop`. */
  begin(attempt: Attempt<P>): void;
  /** Asked before a silent provider is given up. True if it may rightly have had nothing to say. */
  excuse?(attempt: Attempt<P>): boolean;
  /** How long the work may wait for providers that have asked for time. */
  readonly maxWaitMs?: number | undefined;
  /** A request that is silent for two deadlines, with no other provider to turn to, is sent a second time. */
  readonly hedges?: boolean;
  /** True while no caller waits for the work, so that retries can be further apart. */
  idle?(): boolean;
  /** The leader was refused for a rate limit. */
  rateLimited?(error: ProviderError): void;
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
  winner: ListedProvider<P> | undefined;
  readonly #selector: Selector<P>;
  readonly #work: Work<P>;
  #attempts: Attempt<P>[] = [];
  /** The providers whose error was fatal. */
  readonly #excluded = new Set<ListedProvider<P>>();
  #lost: { readonly from: ListedProvider<P>; readonly reason: string } | undefined;
  #retry: NodeJS.Timeout | undefined;
  /** When the first wait since the last output began. */
  #waitingSince: number | undefined;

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

  /** What has gone wrong since the last output, if anything has. */
  get fault(): string | undefined {
    return this.#lost && this.#selector.strikes(this.#lost.from).lastError?.message;
  }

  /** Starts the best provider that is ready, which is `favourite` if that is. Otherwise it waits for the first. */
  start(favourite?: ListedProvider<P>): void {
    const idle = this.#work.idle?.();
    const [first] = this.#candidates()
      .map((choice) => ({ choice, waitMs: this.#selector.strikes(choice).waitMs(idle) }))
      .sort((a, b) => a.waitMs - b.waitMs || Number(b.choice === favourite) - Number(a.choice === favourite));
    if (first?.waitMs === 0) this.#lead(first.choice);
    else if (first && this.#canWait(first.waitMs))
      this.#retry = setTimeout(() => this.#resume(first.choice), first.waitMs);
    else this.#retry = setTimeout(() => this.#resume(undefined));
  }

  /** A caller has begun to wait for the work, so a retry that was put off is brought forward. */
  hurry(): void {
    if (!this.#retry) return;
    this.end();
    this.start();
  }

  /** For long work, at a moment when a change would not be noticed: goes back to a better provider, or tries it. */
  reconsider(): void {
    const { leader } = this;
    if (!leader) return;
    const { lineup } = this.#selector;
    const off = lineup.isSwitchedOff(leader.choice);
    const rank = (choice: ListedProvider<P>) => lineup.choices.indexOf(choice);
    const better = this.#candidates().find((choice) => {
      const { recent, recentRateLimits } = this.#selector.strikes(choice);
      return rank(choice) < rank(leader.choice) && choice.breaker.admits && recent + recentRateLimits === 0;
    });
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
    this.#waitingSince = undefined;
    for (const rival of this.#attempts) {
      if (rival === attempt || rival.shadow) continue;
      if (rival.overdue) this.#blame(rival, this.#timeout(rival), true);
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
    const cause = asProviderError(error);
    if (cause.rateLimited && attempt === this.leader) this.#work.rateLimited?.(cause);
    this.#blame(attempt, cause);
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

  #candidates(): ListedProvider<P>[] {
    const running = (choice: ListedProvider<P>) => this.#attempts.some((attempt) => attempt.choice === choice);
    return this.#selector.ranked().filter((choice) => !running(choice) && !this.#excluded.has(choice));
  }

  #ready(): ListedProvider<P>[] {
    return this.#candidates().filter((choice) => this.#selector.strikes(choice).waitMs() === 0);
  }

  #canWait(waitMs: number): boolean {
    const now = performance.now();
    this.#waitingSince ??= now;
    return now + waitMs <= this.#waitingSince + (this.#work.maxWaitMs ?? MAX_WAIT_MS);
  }

  #resume(choice: ListedProvider<P> | undefined): void {
    this.#retry = undefined;
    if (choice) this.#lead(choice);
    else this.#work.failed(this.#exhaustion());
  }

  /** A provider in doubt gets a healthy one beside it, so that no caller waits to learn whether it has healed. */
  #lead(choice: ListedProvider<P>): void {
    if (!this.#enter(choice).trial) return;
    const escort = this.#ready().find(({ breaker }) => breaker.health === 'healthy');
    if (escort) this.#enter(escort);
  }

  #challenge(): void {
    const [challenger] = this.#ready();
    if (challenger) this.#lead(challenger);
  }

  #enter(choice: ListedProvider<P>): Attempt<P> {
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
    attempt.timer = setTimeout(() => this.#missedAgain(attempt), this.#selector.lineup.deadlineMs);
    if (this.#allOverdue) this.#challenge();
  }

  /** A backup that had to wait at the first deadline may be ready now. */
  #missedAgain(attempt: Attempt<P>): void {
    attempt.timer = setTimeout(() => this.#giveUp(attempt), (GIVE_UP_DEADLINES - 2) * this.#selector.lineup.deadlineMs);
    if (this.#allOverdue) this.#challenge();
    // The first request runs on, since ending it would also cancel the loading of a cold model.
    if (this.#work.hedges && this.#attempts.length === 1 && !attempt.choice.provider.local) this.#enter(attempt.choice);
  }

  get #allOverdue(): boolean {
    return this.#attempts.every(({ shadow, overdue }) => shadow || overdue);
  }

  #giveUp(attempt: Attempt<P>): void {
    const { provider } = attempt.choice;
    if (this.#work.excuse?.(attempt)) this.relieve(attempt);
    // A retry would only lengthen the queue of a busy machine of the operator's own.
    else if (!provider.local || this.#attempts.length > 1) this.fail(attempt, this.#timeout(attempt));
  }

  #timeout({ choice }: Attempt<P>): ProviderError {
    return new ProviderError(`${choice.name}: no answer in ${this.#selector.lineup.deadlineMs} ms`);
  }

  #blame(attempt: Attempt<P>, error: ProviderError, lostRace = false): void {
    const { choice } = attempt;
    attempt.blamed = true;
    this.#selector.strikes(choice).add(error, attempt.overdue && !attempt.answered);
    if (lostRace) choice.breaker.lostRace(error);
    else choice.breaker.failed(error);
    if (error.fatal) this.#excluded.add(choice);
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
    const errors = lineup.choices.map(
      (choice) =>
        (lineup.isSwitchedOff(choice) ? undefined : this.#selector.strikes(choice).lastError) ??
        new ProviderError(`${choice.name}: switched off`, { fatal: true }),
    );
    const waitsMs = errors.flatMap(({ retryAfterMs }) => retryAfterMs ?? []);
    return new ProviderError(errors.map(({ message }) => message).join('; '), {
      fatal: errors.every(({ fatal }) => fatal),
      rateLimited: errors.some(({ rateLimited }) => rateLimited),
      emptyReply: errors.some(({ emptyReply }) => emptyReply),
      retryAfterMs: waitsMs.length > 0 ? Math.min(...waitsMs) : undefined,
    });
  }
}
