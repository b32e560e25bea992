import { randomUUID } from 'node:crypto';
import { type DialOrder, OutboundError } from '@trunkline/campaigns';
import type { Campaigns } from '@trunkline/campaigns/service';
import type { CallInfo } from '@trunkline/core';
import { Dialler, type OutboundDependencies } from './dialler.ts';
import { WarmTransfers } from './warm-transfers.ts';

/** The calls that a node places: single calls, campaigns and warm transfers. */
export class Outbound {
  readonly dialler: Dialler;
  readonly #deps: OutboundDependencies;
  #campaigns: Promise<Campaigns> | undefined;

  constructor(deps: OutboundDependencies) {
    this.#deps = deps;
    this.dialler = new Dialler(deps);
    new WarmTransfers(deps, this.dialler);
  }

  /** Called after each start and restart. A node that may dial nothing never loads the queue. */
  async configure(): Promise<void> {
    const { redisUrl, outbound } = this.#deps.fleet.generation;
    if (redisUrl && outbound.allow.length > 0) await this.campaigns();
  }

  async campaigns(): Promise<Campaigns> {
    const { fleet, log } = this.#deps;
    const { redisUrl } = fleet.generation;
    if (!redisUrl)
      throw new OutboundError('conflict', 'Campaigns and the do-not-call list need Redis. Set redisUrl in the config.');
    this.#campaigns ??= import('@trunkline/campaigns/service').then(({ Campaigns }) =>
      Campaigns.open(redisUrl, this.dialler, log),
    );
    return this.#campaigns;
  }

  async dial(order: Omit<DialOrder, 'id'>): Promise<CallInfo> {
    const listed = this.#deps.fleet.generation.redisUrl && (await (await this.campaigns()).isDoNotCall(order.to));
    if (listed) throw new OutboundError('forbidden', `${order.to} is on the do-not-call list.`);
    return this.dialler.dial({ ...order, id: randomUUID() });
  }

  drain(): void {
    this.#campaigns?.then((campaigns) => campaigns.stopRounds()).catch(() => {});
  }

  async close(): Promise<void> {
    await (await this.#campaigns)?.close();
  }
}
