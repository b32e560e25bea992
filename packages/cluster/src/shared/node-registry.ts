import type { CallInfo } from '@trunkline/core';
import type { LiveCall, NodeStatus } from '../directory.ts';
import { KEY_TTL_MS, keys } from '../redis/keys.ts';
import { LUA_NOW, type LuaScript, type RedisLink } from '../redis/link.ts';
import type { Timings } from '../timings.ts';
import type { Owner } from './call-store.ts';

const HEARTBEAT: LuaScript = {
  name: 'trunklineBeat',
  lua: `${LUA_NOW}
    local leases, statuses = KEYS[1], KEYS[2]
    local lease, status, leaseMs, abandonedAfterMs, ttl = unpack(ARGV)
    local seenAt = tonumber(redis.call('ZSCORE', leases, lease))
    redis.call('ZADD', leases, now, lease)
    if status ~= '' then redis.call('HSET', statuses, lease, status) end
    for _, key in ipairs(KEYS) do redis.call('PEXPIRE', key, ttl) end
    local live = redis.call('ZRANGEBYSCORE', leases, now - leaseMs, '+inf')
    local dead = redis.call('ZRANGEBYSCORE', leases, '-inf', now - abandonedAfterMs)
    return {seenAt and now - seenAt or -1, redis.call('HMGET', statuses, unpack(live)), dead}`,
};

const LIVE: LuaScript = {
  name: 'trunklineLiveLeases',
  lua: `${LUA_NOW}
    return redis.call('ZRANGEBYSCORE', KEYS[1], now - ARGV[1], '+inf')`,
};

const SILENCE: LuaScript = {
  name: 'trunklineSilence',
  lua: `${LUA_NOW}
    return now - (tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) or now)`,
};

const LIST: LuaScript = {
  name: 'trunklineListCalls',
  lua: `
    if ARGV[2] == 'only' then redis.call('DEL', KEYS[1]) end
    for i = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
    redis.call('PEXPIRE', KEYS[1], ARGV[1])`,
};

/** A lease that still lists calls is kept and marked as dead, so that another node finds those calls. */
const DEREGISTER: LuaScript = {
  name: 'trunklineRetire',
  lua: `${LUA_NOW}
    local leases, statuses, calls, lease = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
    redis.call('HDEL', statuses, lease)
    if redis.call('EXISTS', calls) == 0 then
      redis.call('ZREM', leases, lease)
    else
      redis.call('ZADD', leases, 'XX', 'LT', now - ARGV[2] - 1, lease)
    end`,
};

type HeartbeatReply = [silentMs: number, statuses: (string | null)[], dead: string[]];

export interface HeartbeatResult {
  /** The time since this lease's previous heartbeat. Undefined if Redis has no record of one. */
  readonly silentMs: number | undefined;
  readonly peers: readonly NodeStatus[];
  /** Leases that have been silent for so long that their calls are abandoned. */
  readonly dead: readonly string[];
}

/**
 * Tracks which dispatchers are alive and which calls each has. Methods resolve to undefined if Redis is down or the
 * command fails.
 */
export class NodeRegistry {
  readonly #link: RedisLink;
  readonly #self: Owner;
  readonly #timings: Timings;

  constructor(link: RedisLink, me: Owner, timings: Timings) {
    this.#link = link;
    this.#self = me;
    this.#timings = timings;
  }

  /** A heartbeat is one command, however many calls the node has. */
  heartbeat(status: NodeStatus | undefined): Promise<HeartbeatResult | undefined> {
    const { lease, node } = this.#self;
    const { leaseMs, abandonedAfterMs } = this.#timings;
    return this.#link.probe(async () => {
      const [silentMs, statuses, dead] = await this.#link.run<HeartbeatReply>(
        HEARTBEAT,
        [keys.leases, keys.statuses, keys.callsOf(lease)],
        [lease, status ? JSON.stringify(status) : '', leaseMs, abandonedAfterMs, KEY_TTL_MS],
      );
      // A node whose dispatcher has just been replaced has two leases. The later one comes last.
      const nodes = statuses.flatMap((text): NodeStatus[] => (text ? [JSON.parse(text)] : []));
      const peers = [...new Map(nodes.filter(({ id }) => id !== node).map((peer) => [peer.id, peer])).values()];
      return { silentMs: silentMs < 0 ? undefined : silentMs, peers, dead };
    });
  }

  /** The time since a lease's last heartbeat, or 0 if the lease has left the cluster. */
  silenceOf(lease: string): Promise<number | undefined> {
    return this.#link.attempt(() => this.#link.run<number>(SILENCE, [keys.leases], [lease]));
  }

  /** Adds to this lease's list of calls or, with `only`, replaces the list. */
  addCalls(calls: readonly CallInfo[], mode: 'also' | 'only'): Promise<unknown> {
    return this.#link.attempt(() => {
      const entries = calls.flatMap((info) => [info.id, JSON.stringify({ ...info, node: this.#self.node })]);
      return this.#link.run(LIST, [keys.callsOf(this.#self.lease)], [KEY_TTL_MS, mode, ...entries]);
    });
  }

  removeCall(lease: string, callId: string): Promise<unknown> {
    return this.#link.attempt((redis) => redis.hdel(keys.callsOf(lease), callId));
  }

  callsOf(lease: string): Promise<LiveCall[] | undefined> {
    return this.#link.attempt(async (redis) =>
      (await redis.hvals(keys.callsOf(lease))).map((text) => JSON.parse(text)),
    );
  }

  /** Asks for one node's calls at a time, so that no answer is large. */
  async liveCalls(): Promise<LiveCall[] | undefined> {
    const leases = await this.#link.attempt(() =>
      this.#link.run<string[]>(LIVE, [keys.leases], [this.#timings.leaseMs]),
    );
    const calls: LiveCall[][] = [];
    for (const lease of leases ?? []) calls.push((await this.callsOf(lease)) ?? []);
    return leases && this.#link.healthy ? calls.flat() : undefined;
  }

  deregister(lease: string): Promise<unknown> {
    const used = [keys.leases, keys.statuses, keys.callsOf(lease)];
    return this.#link.attempt(() => this.#link.run(DEREGISTER, used, [lease, this.#timings.leaseMs]));
  }
}
