import { randomUUID } from 'node:crypto';
import { type DialOrder, OutboundError } from '@trunkline/campaigns';
import type { Campaigns } from '@trunkline/campaigns/service';
import type { CallInfo } from '@trunkline/core';
import type { Node } from '../node.ts';
import { Dialler } from './dialler.ts';
import { WarmTransfers } from './warm-transfers.ts';

/** All the calls that a node places. */
export class Outbound {
  readonly dialler: Dialler;
  readonly #node: Node;
  #campaigns: Promise<Campaigns> | undefined;

  constructor(node: Node) {
    this.#node = node;
    this.dialler = new Dialler(node);
    new WarmTransfers(node, this.dialler);
  }

  /** Called after each start and restart. A node that may dial nothing never loads the queue. */
  async configure(): Promise<void> {
    const { redisUrl, outbound } = this.#node.fleet.generation;
    if (redisUrl && outbound.allow.length > 0) await this.campaigns();
  }

  async campaigns(): Promise<Campaigns> {
    const { fleet, log } = this.#node;
    const { redisUrl } = fleet.generation;
    if (!redisUrl)
      throw new OutboundError('conflict', 'Campaigns and the do-not-call list need Redis. Set redisUrl in the config.');
    this.#campaigns ??= import('@trunkline/campaigns/service').then(({ Campaigns }) =>
      Campaigns.open(redisUrl, this.dialler, log),
    );
    return this.#campaigns;
  }

  async dial(order: Omit<DialOrder, 'id'>): Promise<CallInfo> {
    const listed = this.#node.fleet.generation.redisUrl && (await (await this.campaigns()).isDoNotCall(order.to));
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
