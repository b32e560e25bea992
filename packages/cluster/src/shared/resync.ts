import { REPLICATION_LAG_MS, type RedisLink } from '../redis/link.ts';
import type { HeartbeatResult } from './node-registry.ts';

/** Resyncs are this far apart, since a command may fail every time and each resync sends every call. */
const REPAIR_EVERY_MS = 5_000;

/** Detects that Redis has missed or lost some of this node's writes, and has the node write its state again. */
export class Resync {
  readonly #link: RedisLink;
  readonly #leaseMs: number;
  readonly #writeBack: (since: number) => Promise<void>;
  /** Redis has every change that this node made before this time. */
  #syncedUntil = 0;
  #connectedSince = Date.now();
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

  /** How long ago the last outage ended. */
  get connectedMs(): number {
    return Date.now() - this.#connectedSince;
  }

  async onHeartbeat({ silentMs }: HeartbeatResult): Promise<void> {
    if (silentMs === undefined) this.#syncedUntil = 0;
    this.#behind ||= silentMs === undefined || silentMs > this.#leaseMs;
    if (this.#running) return;
    const startedAt = Date.now();
    const repair = this.#commandFailed && startedAt >= this.#nextRepairAt;
    if (this.#behind) this.#connectedSince = startedAt;
    else if (repair) this.#nextRepairAt = startedAt + REPAIR_EVERY_MS;
    if (this.#behind || repair) {
      this.#running = true;
      this.#behind = this.#commandFailed = false;
      await this.#writeBack(this.#syncedUntil - REPLICATION_LAG_MS);
      this.#running = false;
    }
    if (this.#link.healthy && !this.#behind) this.#syncedUntil = startedAt;
  }
}
