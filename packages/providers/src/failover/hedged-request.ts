import { asProviderError, type Failover, type Provider, ProviderError } from '@trunkline/core';
import type { ListedProvider, ProviderList } from './provider-list.ts';
import type { ProviderRanking } from './retry-budget.ts';

/** An attempt that is silent for this many deadlines is ended, even if only a retry can replace it. */
const GIVE_UP_DEADLINES = 4;
/** The default of an agent's `limits.replyMs`. */
const MAX_WAIT_MS = 10_000;

/** One provider's try at a request. */
export class Attempt<P extends Provider> {
  readonly entry: ListedProvider<P>;
  /** The provider was not healthy when the attempt started, so the attempt tests whether it has recovered. */
  readonly trial: boolean;
  /** Another attempt has the work. This one runs only to show whether its provider has recovered. */
  probe = false;
  overdue = false;
  answered = false;
  failed = false;
  stop: (() => void) | undefined;
  cancelTimer: (() => void) | undefined;
  /** When output last put off the running deadline. Noting the time is cheaper than a new timer for each token. */
  extendedAt: number | undefined;

  constructor(entry: ListedProvider<P>) {
    this.entry = entry;
    this.trial = entry.breaker.health !== 'healthy';
  }
}

/** The part of a hedged request that differs between STT, the LLM and TTS. */
export interface HedgedWork<P extends Provider> {
  /** Starts the provider on what is still to do, and sets the attempt's `stop`. */
  begin(attempt: Attempt<P>): void;
  /** Called before a silent provider is given up. Returns true if the silence is not to count as a failure. */
  handleSilence?(attempt: Attempt<P>): boolean;
  /** How long the work may wait for providers that have asked for time. */
  readonly maxWaitMs?: number | undefined;
  /** A request that is silent for two deadlines, with no other provider to turn to, is sent a second time. */
  readonly resends?: boolean;
  /** True while no caller waits for the work, so that retries can be further apart. */
  idle?(): boolean;
  /** The primary attempt was refused because of a rate limit. */
  rateLimited?(error: ProviderError): void;
  failedOver(failover: Failover): void;
  /** No provider is left, and the request is over. */
  failed(error: ProviderError): void;
}

/**
 * Gets one piece of work done by a list of providers. When a provider misses its deadline, the next one starts beside
 * it, and whichever answers first keeps the work. When a provider fails, the next one takes what is left.
 */
export class HedgedRequest<P extends Provider> {
  /** The provider that answered last. */
  winner: ListedProvider<P> | undefined;
  readonly #ranking: ProviderRanking<P>;
  readonly #list: ProviderList<P>;
  readonly #work: HedgedWork<P>;
  #attempts: Attempt<P>[] = [];
  /** The providers whose error was fatal. */
  readonly #excluded = new Set<ListedProvider<P>>();
  #firstFailure: { readonly from: ListedProvider<P>; readonly reason: string } | undefined;
  #cancelRetry: (() => void) | undefined;
  /** When the request began to wait for a retry. Output resets this time. */
  #waitingSince: number | undefined;

  constructor(ranking: ProviderRanking<P>, work: HedgedWork<P>) {
    this.#ranking = ranking;
    this.#list = ranking.list;
    this.#work = work;
  }

  get over(): boolean {
    return this.#attempts.length === 0 && !this.#cancelRetry;
  }

  /** The oldest attempt that may still win. */
  get primary(): Attempt<P> | undefined {
    return this.#attempts.find(({ probe }) => !probe);
  }

  /** What has gone wrong since the last output, if anything has. */
  get fault(): string | undefined {
    return this.#firstFailure && this.#ranking.budget(this.#firstFailure.from).lastError?.message;
  }

  /** Starts `preferred` if it is ready, or else the best provider that is. If none is ready, waits for the first. */
  start(preferred?: ListedProvider<P>): void {
    const idle = this.#work.idle?.();
    const [first] = this.#candidates()
      .map((entry) => ({ entry, waitMs: this.#ranking.budget(entry).waitMs(idle) }))
      .sort((a, b) => a.waitMs - b.waitMs || Number(b.entry === preferred) - Number(a.entry === preferred));
    if (first?.waitMs === 0) this.#startPrimary(first.entry);
    else if (first && this.#canWait(first.waitMs))
      this.#cancelRetry = this.#list.clock.after(first.waitMs, () => this.#resume(first.entry));
    else this.#cancelRetry = this.#list.clock.after(0, () => this.#resume(undefined));
  }

  /** Brings forward a retry that was put off, because a caller has begun to wait for the work. */
  retryNow(): void {
    if (!this.#cancelRetry) return;
    this.end();
    this.start();
  }

  /**
   * Returns to a higher-ranked provider, or probes one that is not yet healthy. A long-lived stream calls this at
   * moments when the caller would not notice the change.
   */
  failBack(): void {
    const { primary } = this;
    if (!primary) return;
    const list = this.#list;
    const off = list.isSwitchedOff(primary.entry);
    const rank = (entry: ListedProvider<P>) => list.entries.indexOf(entry);
    const better = this.#candidates().find((entry) => {
      const { recentFailures, recentRateLimits } = this.#ranking.budget(entry);
      return rank(entry) < rank(primary.entry) && entry.breaker.admits && recentFailures + recentRateLimits === 0;
    });
    if (off || better?.breaker.health === 'healthy') {
      this.end();
      this.start(better);
    } else if (better) this.#startAttempt(better).probe = true;
  }

  /** Restarts the primary attempt on a new connection, without counting a failure. */
  restart(attempt: Attempt<P>): void {
    if (attempt !== this.primary) return;
    this.end();
    this.start(attempt.entry);
  }

  /** Starts the deadline for the attempt's next output. */
  startDeadline(attempt: Attempt<P>): void {
    if (!this.#attempts.includes(attempt) || attempt.overdue) return;
    if (attempt.cancelTimer) attempt.extendedAt = this.#list.clock.now();
    else this.#setTimer(attempt, this.#list.deadlineMs, () => this.#onDeadline(attempt));
  }

  /** Stops the attempt's deadline, because no more output is expected for now. */
  clearDeadline(attempt: Attempt<P>): void {
    attempt.cancelTimer?.();
    attempt.cancelTimer = undefined;
    attempt.overdue = false;
  }

  /** Records that the provider responds, without giving the work to the attempt. */
  markAlive(attempt: Attempt<P>): void {
    if (!this.#attempts.includes(attempt)) return;
    if (!attempt.answered) attempt.entry.breaker.succeeded();
    attempt.answered = true;
    if (attempt.overdue) this.clearDeadline(attempt);
    if (attempt.probe) this.#drop(attempt);
  }

  /** Called when the attempt has output. Returns whether to use the output, and if so stops the other attempts. */
  claim(attempt: Attempt<P>): boolean {
    this.markAlive(attempt);
    if (!this.#attempts.includes(attempt)) return false;
    this.winner = attempt.entry;
    this.#waitingSince = undefined;
    for (const other of this.#attempts) {
      if (other === attempt || other.probe) continue;
      if (other.overdue) this.#recordFailure(other, this.#timeout(other), true);
      else if (other.trial && !other.answered) other.probe = true;
      else this.#drop(other);
    }
    const lost = this.#firstFailure;
    this.#firstFailure = undefined;
    if (lost && lost.from !== attempt.entry) {
      const list = this.#list;
      const failover = { stage: list.stage, from: lost.from.name, to: attempt.entry.name, reason: lost.reason };
      list.failedOver(failover);
      this.#work.failedOver(failover);
    }
    return this.#attempts.includes(attempt);
  }

  /** Called when the attempt has finished the work. Returns whether its result is the one to use. */
  finish(attempt: Attempt<P>): boolean {
    if (!this.claim(attempt)) return false;
    this.#ranking.budget(attempt.entry).clear();
    this.#drop(attempt);
    return true;
  }

  fail(attempt: Attempt<P>, error: unknown): void {
    if (!this.#attempts.includes(attempt)) return;
    const cause = asProviderError(error);
    if (cause.rateLimited && attempt === this.primary) this.#work.rateLimited?.(cause);
    this.#recordFailure(attempt, cause);
    if (attempt.probe) return;
    const { primary } = this;
    if (primary?.overdue) this.#hedge();
    if (primary) return;
    this.end();
    this.start();
  }

  end(): void {
    this.#cancelRetry?.();
    this.#cancelRetry = undefined;
    for (const attempt of this.#attempts) this.#drop(attempt);
  }

  #candidates(): ListedProvider<P>[] {
    const running = (entry: ListedProvider<P>) => this.#attempts.some((attempt) => attempt.entry === entry);
    return this.#ranking.ranked().filter((entry) => !running(entry) && !this.#excluded.has(entry));
  }

  #ready(): ListedProvider<P>[] {
    return this.#candidates().filter((entry) => this.#ranking.budget(entry).waitMs() === 0);
  }

  #canWait(waitMs: number): boolean {
    const now = this.#list.clock.now();
    this.#waitingSince ??= now;
    return now + waitMs <= this.#waitingSince + (this.#work.maxWaitMs ?? MAX_WAIT_MS);
  }

  #resume(entry: ListedProvider<P> | undefined): void {
    this.#cancelRetry = undefined;
    if (entry) this.#startPrimary(entry);
    else this.#work.failed(this.#combinedError());
  }

  /** An unhealthy provider is hedged with a healthy one at once, so that no caller waits for its trial. */
  #startPrimary(entry: ListedProvider<P>): void {
    if (!this.#startAttempt(entry).trial) return;
    const backup = this.#ready().find(({ breaker }) => breaker.health === 'healthy');
    if (backup) this.#startAttempt(backup);
  }

  #hedge(): void {
    const [backup] = this.#ready();
    if (backup) this.#startPrimary(backup);
  }

  #startAttempt(entry: ListedProvider<P>): Attempt<P> {
    const attempt = new Attempt(entry);
    entry.breaker.tried();
    this.#attempts = [...this.#attempts, attempt];
    try {
      this.#work.begin(attempt);
    } catch (error) {
      queueMicrotask(() => this.fail(attempt, error));
    }
    return attempt;
  }

  #setTimer(attempt: Attempt<P>, ms: number, action: () => void): void {
    attempt.extendedAt = undefined;
    attempt.cancelTimer = this.#list.clock.after(ms, action);
  }

  #onDeadline(attempt: Attempt<P>): void {
    if (attempt.extendedAt !== undefined) {
      const leftMs = attempt.extendedAt + this.#list.deadlineMs - this.#list.clock.now();
      this.#setTimer(attempt, Math.max(0, leftMs), () => this.#onDeadline(attempt));
      return;
    }
    attempt.overdue = true;
    if (attempt.probe) {
      this.#recordFailure(attempt, this.#timeout(attempt));
      return;
    }
    this.#setTimer(attempt, this.#list.deadlineMs, () => this.#onSecondDeadline(attempt));
    if (this.#allOverdue) this.#hedge();
  }

  /** A backup that had to wait at the first deadline may be ready now. */
  #onSecondDeadline(attempt: Attempt<P>): void {
    this.#setTimer(attempt, (GIVE_UP_DEADLINES - 2) * this.#list.deadlineMs, () => this.#giveUp(attempt));
    if (this.#allOverdue) this.#hedge();
    // The first request runs on, since ending it would also cancel the loading of a cold model.
    if (this.#work.resends && this.#attempts.length === 1 && !attempt.entry.provider.local)
      this.#startAttempt(attempt.entry);
  }

  get #allOverdue(): boolean {
    return this.#attempts.every(({ probe, overdue }) => probe || overdue);
  }

  #giveUp(attempt: Attempt<P>): void {
    const { provider } = attempt.entry;
    if (this.#work.handleSilence?.(attempt)) this.clearDeadline(attempt);
    // A retry would only lengthen the queue of a busy machine of the operator's own.
    else if (!provider.local || this.#attempts.length > 1) this.fail(attempt, this.#timeout(attempt));
  }

  #timeout({ entry }: Attempt<P>): ProviderError {
    return new ProviderError(`${entry.name}: no answer in ${this.#list.deadlineMs} ms`);
  }

  #recordFailure(attempt: Attempt<P>, error: ProviderError, lostRace = false): void {
    const { entry } = attempt;
    attempt.failed = true;
    this.#ranking.budget(entry).add(error, attempt.overdue && !attempt.answered);
    if (lostRace) entry.breaker.lostRace(error);
    else entry.breaker.failed(error);
    if (error.fatal) this.#excluded.add(entry);
    if (!attempt.probe) this.#firstFailure ??= { from: entry, reason: error.message };
    this.#drop(attempt);
  }

  #drop(attempt: Attempt<P>): void {
    this.#attempts = this.#attempts.filter((other) => other !== attempt);
    attempt.cancelTimer?.();
    attempt.stop?.();
  }

  #combinedError(): ProviderError {
    const list = this.#list;
    const errors = list.entries.map(
      (entry) =>
        (list.isSwitchedOff(entry) ? undefined : this.#ranking.budget(entry).lastError) ??
        new ProviderError(`${entry.name}: switched off`, { fatal: true }),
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
