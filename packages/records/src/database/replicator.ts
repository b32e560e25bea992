import { randomUUID } from 'node:crypto';
import {
  finalEpochOf,
  keys,
  LUA_NOW,
  type LuaScript,
  REPLICATION_LAG_MS,
  type RedisLink,
} from '@trunkline/cluster/redis';
import type { Ending } from '@trunkline/core';
import type { RecordsConfig } from '../config.ts';
import type { CallRecord } from '../record.ts';
import type { Entry } from './entry.ts';
import type { RecordStore, ReplicationCursor } from './record-store.ts';

const BATCH = 100;
/** Passed in place of a generation, this value asks the script to return no changes. */
const SEND_ONLY = 'send only';

// `entries` maps keys to entries. `changes` is the change log that nodes follow: the keys in the order of their last
// write. `ages` orders the keys by the end of their call, for trimming. Deletions are left out of `ages`, so that no
// amount of traffic trims one away. `generation` is a random id that changes when Redis loses its data.
const KEYS = ['entries', 'changes', 'ages', 'generation'].map(keys.records);

const EXCHANGE: LuaScript = {
  name: 'trunklineExchangeEntries',
  lua: `${LUA_NOW}
    local entries, changes, ages, generation = unpack(KEYS)
    local seen, position, fresh, retentionMs, maxEntries = unpack(ARGV, 1, 5)
    redis.call('SET', generation, fresh, 'NX')
    local current = redis.call('GET', generation)
    if current ~= seen then position = '0' end

    local last = tonumber(redis.call('ZRANGE', changes, -1, -1, 'WITHSCORES')[2]) or 0
    last = math.max(last, now * 1000, tonumber(position))
    for i = 6, #ARGV, 4 do
      local key, version, endedAt, entry = unpack(ARGV, i, i + 3)
      local stored = redis.call('HGET', entries, key)
      if not stored or tonumber(string.match(stored, '%d+')) < tonumber(version) then
        last = last + 1
        redis.call('HSET', entries, key, entry)
        redis.call('ZADD', changes, last, key)
        if endedAt == '' then redis.call('ZREM', ages, key) else redis.call('ZADD', ages, endedAt, key) end
      end
    end

    local function drop(...)
      for _, key in ipairs(redis.call('ZRANGEBYSCORE', ...)) do
        redis.call('HDEL', entries, key)
        redis.call('ZREM', changes, key)
        redis.call('ZREM', ages, key)
      end
    end
    local excess = math.min(redis.call('ZCARD', ages) - maxEntries, ${BATCH * 10})
    if excess > 0 then drop(ages, '-inf', '+inf', 'LIMIT', 0, excess) end
    drop(ages, '-inf', now - retentionMs, 'LIMIT', 0, ${BATCH * 10})
    drop(changes, '-inf', (now - retentionMs) * 1000, 'LIMIT', 0, ${BATCH * 10})
    for _, key in ipairs(KEYS) do redis.call('PEXPIRE', key, retentionMs + 60000) end

    if seen == '${SEND_ONLY}' then return {current, position, {}} end
    local news = {}
    local changed = redis.call('ZRANGEBYSCORE', changes, '(' .. position, '+inf', 'WITHSCORES', 'LIMIT', 0, ${BATCH})
    for i = 1, #changed, 2 do
      news[#news + 1] = redis.call('HGET', entries, changed[i])
      position = changed[i + 1]
    end
    return {current, position, news}`,
};

/** Replicates entries both ways between this node's store and Redis, and so between all nodes. */
export class Replicator {
  readonly #store: RecordStore;
  readonly #link: RedisLink;
  readonly #config: RecordsConfig;
  #lastExchangeAt = Date.now();
  /** After an outage, Redis may have lost the entries that were sent since this time. */
  #lostSince: number | undefined;

  constructor(store: RecordStore, link: RedisLink, config: RecordsConfig) {
    this.#store = store;
    this.#link = link;
    this.#config = config;
  }

  /**
   * Sends this node's new entries and fetches those of other nodes. Resolves to false if Redis is down or refuses.
   * Calls must not overlap.
   */
  async exchange(): Promise<boolean> {
    while (this.#link.healthy) {
      if (this.#lostSince !== undefined) this.#resendSince(this.#lostSince);
      this.#lostSince = undefined;
      const before = this.#store.cursor;
      const outgoing = this.#store.unreplicated(BATCH);
      const reply = await this.#run(before ?? { generation: '', position: '0' }, outgoing);
      if (!reply) break;
      this.#lastExchangeAt = Date.now();
      const [generation, position, incoming] = reply;
      const redisWasReset = generation !== before?.generation;
      if (outgoing.length > 0) this.#store.markReplicated(outgoing);
      if (redisWasReset) this.#resendSince(0);
      if (redisWasReset || incoming.length > 0)
        this.#store.writeReplicated(incoming.map(decode), { generation, position });
      if (!redisWasReset && outgoing.length < BATCH && incoming.length < BATCH) return true;
    }
    return false;
  }

  /** Sends entries that the local store cannot write. Every node replicates them, this one once its store works. */
  async publish(entries: readonly Entry[]): Promise<boolean> {
    return (await this.#run({ generation: SEND_ONLY, position: '0' }, entries)) !== undefined;
  }

  /**
   * Ends an outage if Redis accepts a write. A ping would not do, since a full or read-only Redis still answers pings.
   */
  async probe(): Promise<void> {
    if (this.#link.healthy) return;
    const back = await this.#link.probe((redis) => redis.set(keys.records('probe'), 1, 'PX', 1));
    if (back) this.#lostSince ??= this.#lastExchangeAt - REPLICATION_LAG_MS;
  }

  /**
   * Gives the record its final epoch. Resolves to undefined if the call went on under a later owner, as when this node
   * was frozen.
   */
  async settle(record: CallRecord): Promise<CallRecord | undefined> {
    const { endReason: reason, transferTo, meeting } = record;
    const epoch = await finalEpochOf(this.#link, record, { reason, transferTo, meeting } as Ending);
    return epoch === 0 ? undefined : { ...record, epoch: epoch ?? record.epoch };
  }

  #run({ generation, position }: ReplicationCursor, outgoing: readonly Entry[]) {
    const settings = [generation, position, randomUUID(), this.#config.retentionMs, this.#config.redisEntries];
    return this.#link.attempt(() =>
      this.#link.run<[string, string, string[]]>(EXCHANGE, KEYS, [...settings, ...outgoing.flatMap(encode)]),
    );
  }

  #resendSince(since: number): void {
    this.#store.markUnreplicated(since, this.#config.redisEntries);
    this.#store.jobs.requeueDueBefore(Number.MAX_SAFE_INTEGER);
  }
}

/** The version comes first, where the script finds it without parsing the rest. */
function encode({ key, callId, version, endedAt, body }: Entry): (string | number)[] {
  return [key, version, body ? endedAt : '', JSON.stringify([version, key, callId, endedAt, body?.toString('base64')])];
}

function decode(text: string): Entry {
  const [version, key, callId, endedAt, body] = JSON.parse(text);
  return { key, callId, version, endedAt, body: body && Buffer.from(body, 'base64') };
}
