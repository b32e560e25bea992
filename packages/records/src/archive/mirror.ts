import { randomUUID } from 'node:crypto';
import { SETTLE } from '@trunkline/cluster/directory/call-scripts';
import { TIMINGS } from '@trunkline/cluster/directory/timings';
import { keys } from '@trunkline/cluster/redis/keys';
import { LUA_NOW, type LuaScript, REPLICATION_LAG_MS, type RedisLink } from '@trunkline/cluster/redis/link';
import type { RecordsConfig } from '../config.ts';
import type { CallRecord } from '../record.ts';
import type { Archive, Bookmark } from './archive.ts';
import type { Entry } from './entry.ts';

const BATCH = 100;
/** In place of a generation, asks for no news. */
const SEND_ONLY = 'send only';

// `entries` maps keys to entries. `changes` orders the keys by their last write, and is what nodes
// follow. `ages` orders them by the end of their call, for trimming; deletions are left out of it,
// so that no amount of traffic pushes one out. `generation` changes when Redis loses its data.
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

/** Keeps the archive and Redis in step, which keeps all nodes' archives in step. */
export class Mirror {
  readonly #archive: Archive;
  readonly #link: RedisLink;
  readonly #config: RecordsConfig;
  #lastExchangeAt = Date.now();
  /** After an outage, the time from which Redis may lack what it was sent. */
  #lostSince: number | undefined;

  constructor(archive: Archive, link: RedisLink, config: RecordsConfig) {
    this.#archive = archive;
    this.#link = link;
    this.#config = config;
  }

  /** Sends what is new here and fetches what is new there. False if Redis is away or refuses. Run one at a time. */
  async exchange(): Promise<boolean> {
    while (this.#link.healthy) {
      if (this.#lostSince !== undefined) this.#sendAgain(this.#lostSince);
      this.#lostSince = undefined;
      const before = this.#archive.bookmark;
      const outgoing = this.#archive.toShare(BATCH);
      const reply = await this.#run(before ?? { generation: '', position: '0' }, outgoing);
      if (!reply) break;
      this.#lastExchangeAt = Date.now();
      const [generation, position, incoming] = reply;
      const replaced = generation !== before?.generation;
      if (outgoing.length > 0) this.#archive.markShared(outgoing);
      if (replaced) this.#sendAgain(0);
      if (replaced || incoming.length > 0) this.#archive.learn(incoming.map(decode), { generation, position });
      if (!replaced && outgoing.length < BATCH && incoming.length < BATCH) return true;
    }
    return false;
  }

  /** Sends entries that the archive cannot store. Other nodes learn them, and so does this one once it can. */
  async publish(entries: readonly Entry[]): Promise<boolean> {
    return (await this.#run({ generation: SEND_ONLY, position: '0' }, entries)) !== undefined;
  }

  /** Ends an outage, if Redis takes a write. One that is out of memory or read-only still answers a ping. */
  async probe(): Promise<void> {
    if (this.#link.healthy) return;
    const back = await this.#link.probe((redis) => redis.set(keys.records('probe'), 1, 'PX', 1));
    if (back) this.#lostSince ??= this.#lastExchangeAt - REPLICATION_LAG_MS;
  }

  /**
   * The record as it is to be kept, or none if the call went on under a later owner, as when this node was frozen.
   * A call that ended with no dispatcher gets its tombstone here, or it would be taken for lost.
   */
  async settle(record: CallRecord): Promise<CallRecord | undefined> {
    const { id, node, endReason: reason, transferTo, meeting } = record;
    const args = ['', node, record.epoch, TIMINGS.tombstoneMs, JSON.stringify({ reason, transferTo, meeting })];
    const epoch = await this.#link.attempt(() => this.#link.run<number>(SETTLE, [keys.call(id)], args));
    return epoch === 0 ? undefined : { ...record, epoch: epoch ?? record.epoch };
  }

  #run({ generation, position }: Bookmark, outgoing: readonly Entry[]) {
    const settings = [generation, position, randomUUID(), this.#config.retentionMs, this.#config.redisEntries];
    return this.#link.attempt(() =>
      this.#link.run<[string, string, string[]]>(EXCHANGE, KEYS, [...settings, ...outgoing.flatMap(encode)]),
    );
  }

  #sendAgain(since: number): void {
    this.#archive.shareAgain(since, this.#config.redisEntries);
    this.#archive.jobs.requeueDueBefore(Number.MAX_SAFE_INTEGER);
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
