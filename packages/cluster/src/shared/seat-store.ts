import type { SeatLimit } from '../directory.ts';
import { KEY_TTL_MS, keys } from '../redis/keys.ts';
import { LUA_NOW, type LuaScript, type RedisLink } from '../redis/link.ts';

// A limit is one sorted set of call ids. A seat that is reserved for a while has its expiry time as its score. A seat
// that lasts as long as its call has minus the lease's number as its score. One heartbeat therefore keeps all the seats
// of a node, and one range deletion removes them.

const TAKE: LuaScript = {
  name: 'trunklineTakeSeats',
  lua: `${LUA_NOW}
    local leases, call, lease, holdMs, leaseMs = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
    local function dropDead(seats)
      local score = '-inf'
      while true do
        score = redis.call('ZRANGEBYSCORE', seats, '(' .. score, '(0', 'WITHSCORES', 'LIMIT', 0, 1)[2]
        if not score then return end
        local holder = string.sub(score, 2)
        local seenAt = tonumber(redis.call('ZSCORE', leases, holder)) or 0
        if holder ~= lease and seenAt < now - leaseMs then redis.call('ZREMRANGEBYSCORE', seats, score, score) end
      end
    end
    for i = 2, #KEYS do
      local seats, max = KEYS[i], tonumber(ARGV[4 + i])
      redis.call('ZREMRANGEBYSCORE', seats, 0, now)
      if redis.call('ZCARD', seats) >= max then
        dropDead(seats)
        if redis.call('ZCARD', seats) >= max and not redis.call('ZSCORE', seats, call) then return 0 end
      end
    end
    for i = 2, #KEYS do
      if not holdMs then
        redis.call('ZADD', KEYS[i], '-' .. lease, call)
      elseif (tonumber(redis.call('ZSCORE', KEYS[i], call)) or 0) >= 0 then
        redis.call('ZADD', KEYS[i], 'GT', now + holdMs, call)
      end
      redis.call('PEXPIRE', KEYS[i], ARGV[5])
    end
    return 1`,
};

const RELEASE: LuaScript = {
  name: 'trunklineReleaseSeats',
  lua: `
    for _, seats in ipairs(KEYS) do
      local score = tonumber(redis.call('ZSCORE', seats, ARGV[1]))
      if score and (score > 0 or score == -ARGV[2]) then redis.call('ZREM', seats, ARGV[1]) end
    end`,
};

const RESTORE: LuaScript = {
  name: 'trunklineRestoreSeats',
  lua: `
    local score = '-' .. ARGV[1]
    redis.call('ZREMRANGEBYSCORE', KEYS[1], score, score)
    for i = 3, #ARGV do redis.call('ZADD', KEYS[1], score, ARGV[i]) end
    redis.call('PEXPIRE', KEYS[1], ARGV[2])`,
};

/** The seats of all nodes, in Redis. */
export class RedisSeatStore {
  readonly #link: RedisLink;
  readonly #lease: string;
  readonly #leaseMs: number;

  constructor(link: RedisLink, lease: string, leaseMs: number) {
    this.#link = link;
    this.#lease = lease;
    this.#leaseMs = leaseMs;
  }

  /** Resolves to undefined if Redis is down. */
  take(callId: string, limits: readonly SeatLimit[], holdMs?: number): Promise<boolean | undefined> {
    const seats = limits.map(({ name }) => keys.seats(name));
    const args = [callId, this.#lease, holdMs ?? '', this.#leaseMs, KEY_TTL_MS, ...limits.map(({ max }) => max)];
    return this.#link.attempt(async () => (await this.#link.run(TAKE, [keys.leases, ...seats], args)) === 1);
  }

  /** Leaves alone a seat that the call's next owner has taken over. */
  release(callId: string, names: readonly string[]): void {
    if (names.length === 0) return;
    void this.#link.attempt(() => this.#link.run(RELEASE, names.map(keys.seats), [callId, this.#lease]));
  }

  /** Replaces this lease's seats under one limit, even if the result exceeds the limit. */
  restore(name: string, callIds: readonly string[]): Promise<unknown> {
    return this.#link.attempt(() => this.#link.run(RESTORE, [keys.seats(name)], [this.#lease, KEY_TTL_MS, ...callIds]));
  }
}
