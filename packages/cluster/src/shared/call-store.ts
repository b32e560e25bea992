import type { CallEvent, CallInfo, Ending } from '@trunkline/core';
import type { CallLookup, LiveCallWithEvents, OwnedCall } from '../directory.ts';
import type { Tombstone } from '../local/local-directory.ts';
import { KEY_TTL_MS, keys } from '../redis/keys.ts';
import type { LuaScript, RedisLink } from '../redis/link.ts';
import { TIMINGS } from '../timings.ts';
import { CLAIM, END, FINAL_EPOCH, REVIVE, WRITE } from './call-scripts.ts';

export interface Owner {
  /** The id of one run of one dispatcher. A restarted dispatcher has a new lease. */
  readonly lease: string;
  readonly node: string;
}

export type WriteResult =
  | { readonly state: 'written'; readonly previous: Owner | undefined }
  | { readonly state: 'fenced'; readonly epoch: number };

export type StoredClaim =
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

/** The calls of all nodes, in Redis. Each method resolves to undefined if Redis is down or the command fails. */
export class RedisCallStore {
  readonly #link: RedisLink;
  readonly #self: Owner;
  /** How many of each call's events Redis is thought to have. */
  readonly #eventsSent = new Map<string, number>();

  constructor(link: RedisLink, me: Owner) {
    this.#link = link;
    this.#self = me;
  }

  status(callId: string): Promise<CallLookup | undefined> {
    return this.#link.attempt(async (redis): Promise<CallLookup> => {
      const [ending, info, node] = await redis.hmget(keys.call(callId), 'ending', 'info', 'node');
      if (ending) return { state: 'ended', ending: JSON.parse(ending) };
      return info ? { state: 'live', call: { ...JSON.parse(info), node } } : { state: 'unknown' };
    });
  }

  /** Resolves to null if the call is not live. */
  read(callId: string): Promise<LiveCallWithEvents | null | undefined> {
    return this.#link.attempt(async (redis) => {
      const fields = await redis.hgetall(keys.call(callId));
      if (!fields.info) return null;
      const { info, events } = readCall(Object.entries(fields).flat());
      return { ...info, node: String(fields.node), events };
    });
  }

  /** The new epoch is above both the stored one and `knownEpoch`. With `onlyFrom`, that lease must still own the call. */
  claim(info: CallInfo, knownEpoch: number, onlyFrom = ''): Promise<StoredClaim | undefined> {
    return this.#link.attempt(async (): Promise<StoredClaim> => {
      const reply = await this.#run<ClaimReply>(CLAIM, info.id, knownEpoch, KEY_TTL_MS, JSON.stringify(info), onlyFrom);
      if (reply[0] === 'ended') return { state: 'ended', ending: JSON.parse(reply[1]) };
      if (reply[0] === 'taken') return { state: 'taken' };
      const [, oldEpoch, lease, node, fields] = reply;
      const call = readCall(fields);
      this.#eventsSent.set(info.id, call.events.length);
      return { state: 'owned', call, oldEpoch, previous: this.#otherOwner(lease, node) };
    });
  }

  async revive({ info, epoch }: OwnedCall): Promise<void> {
    await this.#link.attempt(() => this.#run(REVIVE, info.id, epoch, KEY_TTL_MS));
  }

  /** Sends only the new events, unless Redis turns out to lack the older ones. */
  append(call: OwnedCall): Promise<WriteResult | undefined> {
    return this.#write(call, this.#eventsSent.get(call.info.id));
  }

  replace(call: OwnedCall): Promise<WriteResult | undefined> {
    return this.#write(call, undefined);
  }

  end(callId: string, { epoch, ending }: Tombstone, ttlMs: number): Promise<WriteResult | undefined> {
    return this.#link.attempt(async () =>
      this.#toWriteResult(await this.#run<WriteReply>(END, callId, epoch, ttlMs, JSON.stringify(ending))),
    );
  }

  forget(callId: string): void {
    this.#eventsSent.delete(callId);
  }

  async #write(call: OwnedCall, from: number | undefined): Promise<WriteResult | undefined> {
    const { info, epoch, checkpoint = '', events } = call;
    const reply = await this.#link.attempt(() => {
      this.#eventsSent.set(info.id, events.length);
      const content = [from === undefined ? JSON.stringify(info) : '', checkpoint];
      const batch = [from ?? 0, events.length, JSON.stringify(events.slice(from))];
      return this.#run<WriteReply | ['behind']>(WRITE, info.id, epoch, KEY_TTL_MS, ...content, ...batch);
    });
    if (reply?.[0] !== 'behind') return reply && this.#toWriteResult(reply);
    return this.#eventsSent.has(info.id) ? this.replace(call) : undefined;
  }

  #run<Reply>(script: LuaScript, callId: string, ...args: (string | number)[]): Promise<Reply> {
    return this.#link.run<Reply>(script, [keys.call(callId)], [this.#self.lease, this.#self.node, ...args]);
  }

  #toWriteResult(reply: WriteReply): WriteResult {
    if (reply[0] === 'fenced') return { state: 'fenced', epoch: reply[1] };
    return { state: 'written', previous: this.#otherOwner(reply[2], reply[3]) };
  }

  #otherOwner(lease: string | null, node: string | null): Owner | undefined {
    return lease && node && lease !== this.#self.lease ? { lease, node } : undefined;
  }
}

/**
 * Resolves to the epoch under which an ended call's record is stored: 0 if the call went on under a later owner, and
 * undefined if Redis gave no answer. A call that ended while its dispatcher was down gets its tombstone here, since
 * another node would otherwise claim the call as abandoned.
 */
export function finalEpochOf(
  link: RedisLink,
  { id, node, epoch }: { readonly id: string; readonly node: string; readonly epoch: number },
  ending: Ending,
): Promise<number | undefined> {
  const args = ['', node, epoch, TIMINGS.tombstoneMs, JSON.stringify(ending)];
  return link.attempt(() => link.run<number>(FINAL_EPOCH, [keys.call(id)], args));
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
