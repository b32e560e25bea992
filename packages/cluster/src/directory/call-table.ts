import type { CallEvent, CallInfo, Ending } from '@trunkline/core';
import type { CallLookup, CallSoFar, OwnedCall } from '../directory.ts';
import { KEY_TTL_MS, keys } from '../redis/keys.ts';
import type { LuaScript, RedisLink } from '../redis/link.ts';
import { CLAIM, END, REVIVE, WRITE } from './call-scripts.ts';
import type { Tombstone } from './local.ts';

export interface Owner {
  /** One run of one dispatcher. */
  readonly lease: string;
  readonly node: string;
}

export type Written =
  | { readonly state: 'written'; readonly previous: Owner | undefined }
  | { readonly state: 'fenced'; readonly epoch: number };

export type Claimed =
  | {
      readonly state: 'owned';
      readonly call: OwnedCall;
      readonly oldEpoch: number;
      readonly previous: Owner | undefined;
    }
  | { readonly state: 'ended'; readonly ending: Ending }
  | { readonly state: 'taken' };

type OldOwner = [oldEpoch: number, oldLease: string | null, oldNode: string | null];
type WriteReply = ['written', ...OldOwner] | ['fenced', number];
type ClaimReply = ['owned', ...OldOwner, fields: string[]] | ['ended', string] | ['taken'];

/** The calls of all nodes, in Redis. Each method resolves to undefined if Redis is away or the command fails. */
export class RedisCallStore {
  readonly #link: RedisLink;
  readonly #me: Owner;
  /** How many of each call's events Redis is thought to have. */
  readonly #eventsSent = new Map<string, number>();

  constructor(link: RedisLink, me: Owner) {
    this.#link = link;
    this.#me = me;
  }

  status(callId: string): Promise<CallLookup | undefined> {
    return this.#link.attempt(async (redis): Promise<CallLookup> => {
      const [ending, info, node] = await redis.hmget(keys.call(callId), 'ending', 'info', 'node');
      if (ending) return { state: 'ended', ending: JSON.parse(ending) };
      return info ? { state: 'live', call: { ...JSON.parse(info), node } } : { state: 'unknown' };
    });
  }

  /** Resolves to null if the call is not live. */
  read(callId: string): Promise<CallSoFar | null | undefined> {
    return this.#link.attempt(async (redis) => {
      const fields = await redis.hgetall(keys.call(callId));
      if (!fields.info) return null;
      const { info, events } = readCall(Object.entries(fields).flat());
      return { ...info, node: String(fields.node), events };
    });
  }

  /** The new epoch is above both the stored one and `knownEpoch`. With `onlyFrom`, that lease must still own the call. */
  claim(info: CallInfo, knownEpoch: number, onlyFrom = ''): Promise<Claimed | undefined> {
    return this.#link.attempt(async (): Promise<Claimed> => {
      const reply = await this.#run<ClaimReply>(CLAIM, info.id, knownEpoch, KEY_TTL_MS, JSON.stringify(info), onlyFrom);
      if (reply[0] === 'ended') return { state: 'ended', ending: JSON.parse(reply[1]) };
      if (reply[0] === 'taken') return { state: 'taken' };
      const [, oldEpoch, lease, node, fields] = reply;
      const call = readCall(fields);
      this.#eventsSent.set(info.id, call.events.length);
      return { state: 'owned', call, oldEpoch, previous: this.#other(lease, node) };
    });
  }

  async revive({ info, epoch }: OwnedCall): Promise<void> {
    await this.#link.attempt(() => this.#run(REVIVE, info.id, epoch, KEY_TTL_MS));
  }

  /** Sends only the new events, unless Redis turns out to lack the older ones. */
  append(call: OwnedCall): Promise<Written | undefined> {
    return this.#write(call, this.#eventsSent.get(call.info.id));
  }

  replace(call: OwnedCall): Promise<Written | undefined> {
    return this.#write(call, undefined);
  }

  end(callId: string, { epoch, ending }: Tombstone, ttlMs: number): Promise<Written | undefined> {
    return this.#link.attempt(async () =>
      this.#written(await this.#run<WriteReply>(END, callId, epoch, ttlMs, JSON.stringify(ending))),
    );
  }

  forget(callId: string): void {
    this.#eventsSent.delete(callId);
  }

  async #write(call: OwnedCall, from: number | undefined): Promise<Written | undefined> {
    const { info, epoch, checkpoint = '', events } = call;
    const reply = await this.#link.attempt(() => {
      this.#eventsSent.set(info.id, events.length);
      const content = [from === undefined ? JSON.stringify(info) : '', checkpoint];
      const batch = [from ?? 0, events.length, JSON.stringify(events.slice(from))];
      return this.#run<WriteReply | ['behind']>(WRITE, info.id, epoch, KEY_TTL_MS, ...content, ...batch);
    });
    if (reply?.[0] !== 'behind') return reply && this.#written(reply);
    return this.#eventsSent.has(info.id) ? this.replace(call) : undefined;
  }

  #run<Reply>(script: LuaScript, callId: string, ...args: (string | number)[]): Promise<Reply> {
    return this.#link.run<Reply>(script, [keys.call(callId)], [this.#me.lease, this.#me.node, ...args]);
  }

  #written(reply: WriteReply): Written {
    if (reply[0] === 'fenced') return { state: 'fenced', epoch: reply[1] };
    return { state: 'written', previous: this.#other(reply[2], reply[3]) };
  }

  #other(lease: string | null, node: string | null): Owner | undefined {
    return lease && node && lease !== this.#me.lease ? { lease, node } : undefined;
  }
}

function readCall(namesAndValues: readonly string[]): OwnedCall {
  const fields = new Map<string | undefined, string | undefined>();
  for (let i = 0; i < namesAndValues.length; i += 2) fields.set(namesAndValues[i], namesAndValues[i + 1]);
  const events: CallEvent[] = [];
  for (let batch = fields.get('0'); batch; batch = fields.get(String(events.length))) {
    for (const event of JSON.parse(batch)) events.push(event);
  }
  const info = JSON.parse(String(fields.get('info')));
  return { info, epoch: Number(fields.get('epoch')), checkpoint: fields.get('checkpoint'), events };
}
