import { isIP } from 'node:net';
import { parseUri } from '@trunkline/sip';
import type { Trunk } from './config.ts';

/** A name may list only some of its servers at a time, so an address is remembered after it leaves the list. */
const KEEP_MS = 3_600_000;
const LOOK_UP_EVERY_MS = 30_000;

/** Knows whether a call comes from the trunk, which is the only peer that may get a digest of the trunk's password. */
export class TrunkAddresses {
  readonly #resolve: (host: string) => Promise<string[]>;
  #hosts: readonly string[] = [];
  /** When each address was last listed. */
  #listedAt = new Map<string, number>();
  #lookedUpAt = Number.NEGATIVE_INFINITY;

  constructor(resolve: (host: string) => Promise<string[]>) {
    this.#resolve = resolve;
  }

  configure(trunk: Trunk | undefined): void {
    const hosts = [trunk?.url, trunk?.proxy].flatMap((uri) => parseUri(uri ?? '')?.host ?? []);
    if (hosts.join() === this.#hosts.join()) return;
    this.#hosts = hosts;
    this.#listedAt = new Map();
    void this.#lookUp();
  }

  /** A call never waits for a slow resolver. A look-up that starts here only serves later calls. */
  has(address: string): boolean {
    if (performance.now() - this.#lookedUpAt > LOOK_UP_EVERY_MS) void this.#lookUp();
    return this.#hosts.includes(address) || this.#listedAt.has(address);
  }

  async #lookUp(): Promise<void> {
    const listedAt = this.#listedAt;
    const now = performance.now();
    this.#lookedUpAt = now;
    const found = (await Promise.all(this.#hosts.filter((host) => !isIP(host)).map(this.#resolve))).flat();
    if (found.length === 0) return;
    for (const address of found) listedAt.set(address, now);
    for (const [address, at] of listedAt) if (now - at > KEEP_MS) listedAt.delete(address);
  }
}
