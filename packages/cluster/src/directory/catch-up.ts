import { REPLICATION_LAG_MS, type RedisLink } from '../redis/link.ts';
import type { Beat } from './registry.ts';

/** A command may fail every time, and a write-back sends every call. */
const REPAIR_EVERY_MS = 5_000;

/** Knows when Redis has missed or lost some of what this node knows, and has that written back. */
export class CatchUp {
  readonly #link: RedisLink;
  readonly #leaseMs: number;
  readonly #writeBack: (since: number) => Promise<void>;
  /** Redis has all that happened here before this time. */
  #copiedUntil = 0;
  #inTouchSince = Date.now();
  #running = false;
  #behind = true;
  #commandFailed = false;
  #nextRepairAt = 0;

  constructor(link: RedisLink, leaseMs: number, writeBack: (since: number) => Promise<void>) {
    this.#link = link;
    this.#leaseMs = leaseMs;
    this.#writeBack = writeBack;
    link.on('lost', () => {
      this.#behind = true;
    });
    link.on('commandFailed', () => {
      this.#commandFailed = true;
    });
  }

  /** Since the end of the last outage. */
  get inTouchMs(): number {
    return Date.now() - this.#inTouchSince;
  }

  async after({ silentMs }: Beat): Promise<void> {
    if (silentMs === undefined) this.#copiedUntil = 0;
    this.#behind ||= silentMs === undefined || silentMs > this.#leaseMs;
    if (this.#running) return;
    const startedAt = Date.now();
    const repair = this.#commandFailed && startedAt >= this.#nextRepairAt;
    if (this.#behind) this.#inTouchSince = startedAt;
    else if (repair) this.#nextRepairAt = startedAt + REPAIR_EVERY_MS;
    if (this.#behind || repair) {
      this.#running = true;
      this.#behind = this.#commandFailed = false;
      await this.#writeBack(this.#copiedUntil - REPLICATION_LAG_MS);
      this.#running = false;
    }
    if (this.#link.healthy && !this.#behind) this.#copiedUntil = startedAt;
  }
}
