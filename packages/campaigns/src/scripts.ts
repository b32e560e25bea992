// Every change to a campaign is one script, so that no crash or second node finds it half made.
import { LUA_NOW, type LuaScript } from '@trunkline/cluster/redis';

/**
 * A campaign's keys, in the order that scripts get them. The do-not-call list follows, then the queues that the
 * script needs: one for each time zone, of rows by when they are due.
 */
export const KEY_NAMES = ['head', 'rows', 'numbers', 'zones', 'calling', 'attempts', 'outcomes', 'counts'] as const;

function script(name: string, body: string): LuaScript {
  const lua = `
    local ${KEY_NAMES.join(', ')}, doNotCall = unpack(KEYS)
    local firstQueue = ${KEY_NAMES.length + 2}
    local state = redis.call('HGET', head, 'state')
    local function conclude(row, outcome)
      redis.call('HSET', outcomes, row, outcome)
      redis.call('HINCRBY', counts, outcome, 1)
    end
    ${body}`;
  return { name: `campaign${name}`, lua };
}

/** Takes the plan and the version. Replaces a load that was broken off. */
export const CREATE = script(
  'Create',
  `if state and state ~= 'loading' then return state end
   redis.call('UNLINK', unpack(KEYS, 1, firstQueue - 2))
   for key = firstQueue, #KEYS do redis.call('UNLINK', KEYS[key]) end
   redis.call('HSET', head, 'state', 'loading', 'plan', ARGV[1], 'version', ARGV[2])
   return 'ok'`,
);

/** Takes the offset, then for each row its JSON, number, zone and queue (counted from 0; -1 if it is not allowed). */
export const APPEND = script(
  'Append',
  `local row = redis.call('LLEN', rows)
   if state ~= 'loading' or row ~= tonumber(ARGV[1]) then return 0 end
   for i = 2, #ARGV, 4 do
     local queue = tonumber(ARGV[i + 3])
     redis.call('RPUSH', rows, ARGV[i])
     if redis.call('SADD', numbers, ARGV[i + 1]) == 0 then conclude(row, 'duplicate')
     elseif queue < 0 then conclude(row, 'not_allowed')
     else
       redis.call('SADD', zones, ARGV[i + 2])
       redis.call('ZADD', KEYS[firstQueue + queue], row, row)
     end
     row = row + 1
   end
   return 1`,
);

/** Takes the new state, a problem, and the states that may lead to it. Returns the state that results. */
export const TRANSITION = script(
  'Move',
  `for i = 3, #ARGV do
     if state == ARGV[i] then
       redis.call('HSET', head, 'state', ARGV[1], 'problem', ARGV[2], 'failures', 0)
       return ARGV[1]
     end
   end
   return state or 'missing'`,
);

/**
 * Takes a call id, the concurrency and the gap between calls. Returns how long to wait (-1: nothing is due), or a row
 * that is now marked as dialled. The mark comes first so that a row is dialled at most once, even if the node then
 * dies.
 */
export const TAKE = script(
  'Take',
  `${LUA_NOW}
   if state ~= 'running' or redis.call('HLEN', calling) >= tonumber(ARGV[2]) then return -1 end
   local wait = (redis.call('HGET', head, 'nextAt') or 0) - now
   if wait > 0 then return math.ceil(wait) end
   local row, queue, dueAt = nil, nil, now
   for key = firstQueue, #KEYS do
     local first = redis.call('ZRANGE', KEYS[key], 0, 0, 'WITHSCORES')
     if first[1] and tonumber(first[2]) <= dueAt then row, queue, dueAt = first[1], KEYS[key], tonumber(first[2]) end
   end
   if not row then return -1 end
   redis.call('ZREM', queue, row)
   local data = redis.call('LINDEX', rows, row)
   if redis.call('SISMEMBER', doNotCall, string.match(data, '^{"to":"(.-)"')) == 1 then
     conclude(row, 'do_not_call')
     return 0
   end
   local last = redis.call('HGET', attempts, row)
   local attempt = cjson.encode({attempts = last and cjson.decode(last).attempts + 1 or 1, callId = ARGV[1], dialledAt = now})
   redis.call('HSET', attempts, row, attempt)
   redis.call('HSET', calling, ARGV[1], cjson.encode({row = row, queue = queue, attempt = attempt, last = last or nil}))
   redis.call('HSET', head, 'nextAt', now + ARGV[3])
   return {data}`,
);

/** The scripts that begin with this fragment take a call id and its queue, and are idempotent. */
const RELEASE = `
  local entry = redis.call('HGET', calling, ARGV[1])
  if not entry then return 0 end
  local call = cjson.decode(entry)
  redis.call('HDEL', calling, ARGV[1])`;

/** Returns to its queue a row that was taken but not dialled. */
export const PUT_BACK = script(
  'PutBack',
  `${RELEASE}
   if call.last then redis.call('HSET', attempts, call.row, call.last) else redis.call('HDEL', attempts, call.row) end
   redis.call('ZADD', KEYS[firstQueue], call.row, call.row)
   return 0`,
);

/** Also takes the attempt, its outcome and the wait for a retry (-1: none). Returns how many in a row have failed. */
export const SETTLE_ATTEMPT = script(
  'Settle',
  `${LUA_NOW}${RELEASE}
   redis.call('HSET', attempts, call.row, ARGV[2])
   if tonumber(ARGV[4]) < 0 then conclude(call.row, ARGV[3])
   else redis.call('ZADD', KEYS[firstQueue], now + ARGV[4], call.row) end
   if ARGV[3] == 'failed' or ARGV[3] == 'unknown' then return redis.call('HINCRBY', head, 'failures', 1) end
   redis.call('HSET', head, 'failures', 0)
   return 0`,
);

/** Returns 1 once there is nothing left to do. */
export const FINISH = script(
  'Finish',
  `if state == 'running' and redis.call('HLEN', outcomes) == redis.call('LLEN', rows) then
     state = 'finished'
     redis.call('HSET', head, 'state', state)
   end
   return (state == 'finished' or state == 'cancelled') and redis.call('HLEN', calling) == 0 and 1 or 0`,
);
