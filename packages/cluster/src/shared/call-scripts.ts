import type { LuaScript } from '../redis/link.ts';

// A call is one hash: lease, node, epoch, info, checkpoint, the count of its events, and each batch of events under the
// index of the batch's first event. A tombstone keeps only lease, node, epoch and ending. Either may have the field
// `presumed`: the epoch at which a peer claimed the call as abandoned because the owner's heartbeat stopped. The call's
// worker may have outlived its dispatcher, and in that case the worker's state overrides the peer's claim.
// A long checkpoint is stored in two parts: `head`, and `checkpoint` with a plus sign before the tail. The owner numbers
// each head, and `headId` says which one is stored.

const READ_OWNER = `
  local call, lease, node, epoch, ttl = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
  local oldLease, oldNode, oldEpoch, ending, presumed =
    unpack(redis.call('HMGET', call, 'lease', 'node', 'epoch', 'ending', 'presumed'))
  oldEpoch = tonumber(oldEpoch) or 0
  local function own(at, ...)
    redis.call('HSET', call, 'lease', lease, 'node', node, 'epoch', at, ...)
    redis.call('PEXPIRE', call, ttl)
  end
  local function clear()
    redis.call('DEL', call)
    if presumed then redis.call('HSET', call, 'presumed', presumed) end
  end
  local function writeTombstone(at, how)
    clear()
    own(at, 'ending', how)
  end`;

const FENCE = `
  if oldLease ~= lease and (oldEpoch > epoch or (oldEpoch == epoch and oldNode ~= node)) then
    return {'fenced', oldEpoch}
  end`;

export const CLAIM: LuaScript = {
  name: 'trunklineClaim',
  lua: `${READ_OWNER}
    if ending then return {'ended', ending} end
    if ARGV[6] ~= '' and ARGV[6] ~= oldLease then return {'taken'} end
    if ARGV[6] ~= '' then redis.call('HSETNX', call, 'presumed', oldEpoch)
    elseif presumed then redis.call('HDEL', call, 'presumed') end
    own(math.max(oldEpoch, epoch) + 1, 'headId', 0)
    redis.call('HSETNX', call, 'info', ARGV[5])
    redis.call('HSETNX', call, 'count', 0)
    return {'owned', oldEpoch, oldLease, oldNode, redis.call('HGETALL', call)}`,
};

/** The arguments from the fifth on are the names and values of all the call's other fields. */
export const REPLACE: LuaScript = {
  name: 'trunklineReplace',
  lua: `${READ_OWNER} ${FENCE}
    if ending and oldEpoch >= epoch then return {'fenced', oldEpoch} end
    clear()
    own(math.max(oldEpoch, epoch), unpack(ARGV, 5))
    return {'written', oldEpoch, oldLease, oldNode}`,
};

/**
 * Sets some fields, if the call is as its owner last left it. Otherwise the script returns 0, and the owner tries
 * `REPLACE`, which decides whether it is fenced. Nearly every write is one of these.
 */
export const APPEND: LuaScript = {
  name: 'trunklineAppend',
  lua: `
    local stored = redis.call('HMGET', KEYS[1], 'lease', 'epoch', 'count', 'headId')
    if stored[1] ~= ARGV[1] or tonumber(stored[2]) < tonumber(ARGV[2]) then return 0 end
    if stored[3] ~= ARGV[3] or stored[4] ~= ARGV[4] then return 0 end
    redis.call('HSET', KEYS[1], unpack(ARGV, 5))
    return 1`,
};

export const END: LuaScript = {
  name: 'trunklineEnd',
  lua: `${READ_OWNER} ${FENCE}
    writeTombstone(math.max(oldEpoch, epoch), ARGV[5])
    return {'written', oldEpoch, oldLease, oldNode}`,
};

/** Returns a call that a peer claimed as abandoned to the worker that was running the call all along. */
export const REVIVE: LuaScript = {
  name: 'trunklineRevive',
  lua: `${READ_OWNER}
    if tonumber(presumed) ~= epoch then return end
    redis.call('HDEL', call, 'ending')
    own(oldEpoch + 1)`,
};

/** Returns the epoch under which to store a call's record, or 0 if the call went on under a later owner. */
export const FINAL_EPOCH: LuaScript = {
  name: 'trunklineSettle',
  lua: `${READ_OWNER}
    if tonumber(presumed) == epoch then return oldEpoch + 1 end
    if oldEpoch > epoch then return 0 end
    if oldLease and not ending then
      lease = oldLease
      writeTombstone(epoch, ARGV[5])
    end
    return epoch`,
};
