import type { LuaScript } from '../redis/link.ts';

// A call is one hash: lease, node, epoch, info, checkpoint, the count of its events, and each batch of events under the
// index of the batch's first event. A tombstone keeps only lease, node, epoch and ending. Either may have the field
// `presumed`: the epoch at which a peer claimed the call as abandoned because the owner's heartbeat stopped. The call's
// worker may have outlived its dispatcher, and in that case the worker's state overrides the peer's claim.

const READ_OWNER = `
  local call, lease, node, epoch, ttl = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
  local oldLease, oldNode, oldEpoch, ending, count, presumed =
    unpack(redis.call('HMGET', call, 'lease', 'node', 'epoch', 'ending', 'count', 'presumed'))
  oldEpoch = tonumber(oldEpoch) or 0
  local function own(at)
    redis.call('HSET', call, 'lease', lease, 'node', node, 'epoch', at)
    redis.call('PEXPIRE', call, ttl)
  end
  local function clear()
    redis.call('DEL', call)
    if presumed then redis.call('HSET', call, 'presumed', presumed) end
  end
  local function writeTombstone(at, how)
    clear()
    own(at)
    redis.call('HSET', call, 'ending', how)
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
    own(math.max(oldEpoch, epoch) + 1)
    redis.call('HSETNX', call, 'info', ARGV[5])
    redis.call('HSETNX', call, 'count', 0)
    return {'owned', oldEpoch, oldLease, oldNode, redis.call('HGETALL', call)}`,
};

export const WRITE: LuaScript = {
  name: 'trunklineWrite',
  lua: `${READ_OWNER} ${FENCE}
    local info, checkpoint, from, to, events = ARGV[5], ARGV[6], ARGV[7], ARGV[8], ARGV[9]
    if ending and oldEpoch >= epoch then return {'fenced', oldEpoch} end
    if info ~= '' then
      clear()
      redis.call('HSET', call, 'info', info, 'count', 0)
    elseif oldLease ~= lease or count ~= from then
      return {'behind'}
    end
    own(math.max(oldEpoch, epoch))
    if checkpoint ~= '' then redis.call('HSET', call, 'checkpoint', checkpoint) end
    if from ~= to then redis.call('HSET', call, 'count', to, from, events) end
    return {'written', oldEpoch, oldLease, oldNode}`,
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
