import type { CallEvent, CallInfo, Ending } from '@trunkline/core';
import type { CallLookup, LiveCallWithEvents, OwnedCall } from '../directory.ts';
import type { Tombstone } from '../local/local-directory.ts';
import { KEY_TTL_MS, keys } from '../redis/keys.ts';
import type { LuaScript, RedisLink } from '../redis/link.ts';
import { TIMINGS } from '../timings.ts';
import { APPEND, CLAIM, END, FINAL_EPOCH, REPLACE, REVIVE } from './call-scripts.ts';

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

/** What Redis is thought to have of a call. */
interface Sent {
  readonly epoch: number;
  readonly eventCount: number;
  readonly head?: string;
  /** 0 until this owner has written a head. */
  readonly headId: number;
}

const NOTHING_SENT: Sent = { epoch: 0, eventCount: 0, headId: 0 };
const WRITTEN: WriteResult = { state: 'written', previous: undefined };
const TAIL_MARK = '+';

/** The calls of all nodes, in Redis. Each method resolves to undefined if Redis is down or the command fails. */
export class RedisCallStore {
  readonly #link: RedisLink;
  readonly #self: Owner;
  readonly #sent = new Map<string, Sent>();
  #lastHeadId = 0;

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
      // The last owner's head is unknown here, so the first save replaces it.
      const head = oldEpoch > 0 && { head: '' };
      this.#sent.set(info.id, { epoch: call.epoch, eventCount: call.events.length, headId: 0, ...head });
      return { state: 'owned', call, oldEpoch, previous: this.#otherOwner(lease, node) };
    });
  }

  async revive({ info, epoch }: OwnedCall): Promise<void> {
    await this.#link.attempt(() => this.#run(REVIVE, info.id, epoch, KEY_TTL_MS));
  }

  /** Sends only what is new, unless Redis turns out to lack what came before. */
  async append(call: OwnedCall): Promise<WriteResult | undefined> {
    const { id } = call.info;
    const sent = this.#sent.get(id);
    if (!sent) return this.replace(call);
    const expected = [this.#self.lease, call.epoch, sent.eventCount, sent.headId];
    const appended = await this.#link.attempt(() =>
      this.#link.run<0 | 1>(APPEND, [keys.call(id)], [...expected, ...this.#takeFields(call, sent)]),
    );
    if (appended !== 0) return appended && WRITTEN;
    const latest = this.#sent.get(id);
    // The call has ended, or the message that it has another owner came before this answer.
    if (!latest) return { state: 'fenced', epoch: call.epoch };
    // If this node has claimed the call again, that claim writes the call.
    return latest.epoch === call.epoch ? this.replace(call) : undefined;
  }

  replace(call: OwnedCall): Promise<WriteResult | undefined> {
    const { info, epoch } = call;
    return this.#link.attempt(async () => {
      const fields = ['info', JSON.stringify(info), 'headId', 0, ...this.#takeFields(call, NOTHING_SENT)];
      return this.#toWriteResult(await this.#run<WriteReply>(REPLACE, info.id, epoch, KEY_TTL_MS, ...fields));
    });
  }

  end(callId: string, { epoch, ending }: Tombstone, ttlMs: number): Promise<WriteResult | undefined> {
    return this.#link.attempt(async () =>
      this.#toWriteResult(await this.#run<WriteReply>(END, callId, epoch, ttlMs, JSON.stringify(ending))),
    );
  }

  forget(callId: string): void {
    this.#sent.delete(callId);
  }

  /** Returns the names and values of the fields that Redis lacks after `sent`, and counts them as sent. */
  #takeFields(call: OwnedCall, sent: Sent): (string | number)[] {
    const { info, epoch, checkpoint, checkpointParts: parts, events } = call;
    const fields: (string | number)[] = ['count', events.length];
    const next = { ...sent, epoch, eventCount: events.length };
    if (sent.eventCount < events.length) fields.push(sent.eventCount, JSON.stringify(events.slice(sent.eventCount)));
    if (checkpoint) fields.push('checkpoint', parts ? TAIL_MARK + parts.tail : checkpoint);
    // A head that is no longer used is emptied, since it may hold words that have been masked since.
    if (parts?.head !== sent.head) {
      Object.assign(next, { head: parts?.head, headId: ++this.#lastHeadId });
      fields.push('head', parts?.head ?? '', 'headId', next.headId);
    }
    this.#sent.set(info.id, next);
    return fields;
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
  const args = ['', node, epoch, TIMINGS.lateTombstoneMs, JSON.stringify(ending)];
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
  const stored = fields.get('checkpoint');
  const checkpoint = stored?.startsWith(TAIL_MARK) ? fields.get('head') + stored.slice(TAIL_MARK.length) : stored;
  return { info, epoch: Number(fields.get('epoch')), checkpoint, events };
}
