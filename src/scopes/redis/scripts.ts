// Redis runs a script as one step, which is what keeps replicas from admitting too much between them.
// All go by Redis's clock, so that the replicas' clocks need not agree.

/** How long a place outlasts the last word from its replica. */
export const LEASE_MS = 5000;

/**
 * `index` lists a scope's keys, `window` is a hash of counts, and `places` holds the open responses.
 * Both sorted sets are scored by when each member expires.
 */
const PRELUDE = `
local index, window, places = KEYS[1], KEYS[2], KEYS[3]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local lease = now + ${LEASE_MS}

local function keep(key, expiry)
  redis.call('PEXPIREAT', key, expiry)
  redis.call('ZREMRANGEBYSCORE', index, '-inf', now - 1)
  redis.call('ZADD', index, expiry, key)
  redis.call('PEXPIREAT', index, redis.call('ZRANGE', index, -1, -1, 'WITHSCORES')[2])
end

local function charge(windowId, requests, tokens)
  if redis.call('HGET', window, 'id') ~= windowId then return end
  redis.call('HINCRBY', window, 'requests', requests)
  redis.call('HINCRBY', window, 'tokens', tokens)
end
`;

export const SCRIPTS = {
  /**
   * Takes a place's id, the window's length, then a cost and a limit ("" for none) for each of `COUNTERS`.
   * Gives the window's id, the time left in it, the index of the counter exceeded or -1, then the counts.
   */
  take: `${PRELUDE}
local place, windowMs = ARGV[1], ARGV[2]
local start = redis.call('HGET', window, 'start')
if not start or now >= start + windowMs then
  start = now
  redis.call('HSET', window, 'id', place, 'start', start, 'requests', 0, 'tokens', 0)
end
redis.call('ZREMRANGEBYSCORE', places, '-inf', now)
local id, requests, tokens = unpack(redis.call('HMGET', window, 'id', 'requests', 'tokens'))
local used = {tonumber(requests), tonumber(tokens), redis.call('ZCARD', places)}
keep(window, start + windowMs)

local after = {}
for i, count in ipairs(used) do
  local cost, limit = ARGV[2 * i + 1], tonumber(ARGV[2 * i + 2])
  after[i] = count + cost
  if limit and after[i] > limit then return {id, start + windowMs - now, i - 1, unpack(used)} end
end
charge(id, ARGV[3], ARGV[5])
redis.call('ZADD', places, lease, place)
keep(places, lease)
return {id, start + windowMs - now, -1, unpack(after)}`,

  /** Takes a place's id, its window's id and its output tokens. */
  release: `${PRELUDE}
redis.call('ZREM', places, ARGV[1])
charge(ARGV[2], 0, ARGV[3])`,

  /** Undoes a take, if it happened. Takes a place's id, its window's id ("" for the open one) and the tokens, negated. */
  refund: `${PRELUDE}
if redis.call('ZREM', places, ARGV[1]) == 0 then return end
charge(ARGV[2] ~= '' and ARGV[2] or redis.call('HGET', window, 'id') or '', -1, ARGV[3])`,

  /** Takes "restore" to add places that are missing too, or else "", then the places' ids. */
  renew: `${PRELUDE}
for i = 2, #ARGV do
  if ARGV[1] == 'restore' or redis.call('ZSCORE', places, ARGV[i]) then redis.call('ZADD', places, lease, ARGV[i]) end
end
keep(places, lease)`,

  clear: `
for _, key in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do redis.call('DEL', key) end
redis.call('DEL', KEYS[1])`,
};

export type ScriptName = keyof typeof SCRIPTS;
