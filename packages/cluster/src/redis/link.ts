import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import type { RedisConfig } from './config.ts';
import { connect, type RedisClient } from './connect.ts';
import { isOutage } from './errors.ts';

/** Nothing waits in a queue or is sent twice: a late write could undo a newer one. */
const FAIL_FAST = { enableOfflineQueue: false, autoResendUnfulfilledCommands: false, maxRetriesPerRequest: 0 };
/** A connection that has waited this long for a reply is replaced, since the server may have vanished. */
const SOCKET_TIMEOUT_MS = 5_000;
const START_WAIT_MS = 3_000;
/** Failures are logged at most this often, since a failing command may be sent many times a second. */
const FAILURE_LOG_MS = 10_000;
const REFUSED_CREDENTIALS = /WRONGPASS|NOAUTH/;

/** A replica that takes over may lack the last writes that its master acknowledged. */
export const REPLICATION_LAG_MS = 30_000;

/** Lua that touches only the keys it is given, all of one hash slot. */
export interface LuaScript {
  readonly name: string;
  readonly lua: string;
}

type Argument = string | number;

/** Lua that sets `now` from the server's clock, which is the one clock that all nodes share. */
export const LUA_NOW = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/**
 * A Redis connection with a circuit breaker: each command has a deadline, and during an outage commands fail at once.
 */
export class RedisLink extends EventEmitter<{ connected: []; lost: []; commandFailed: [] }> {
  readonly redis: RedisClient;
  readonly #config: RedisConfig;
  readonly #log: Log;
  readonly #deadlineMs: number;
  readonly #subscribers: RedisClient[] = [];
  #state: 'starting' | 'up' | 'down' | 'closed' = 'starting';
  #batch: Promise<void> | undefined;
  #batchAt = 0;
  #failedCommands = 0;
  #nextFailureLogAt = 0;

  private constructor(config: RedisConfig, log: Log, deadlineMs: number) {
    super();
    this.#config = config;
    this.#log = log;
    this.#deadlineMs = deadlineMs;
    this.redis = connect(config, { ...FAIL_FAST, socketTimeout: SOCKET_TIMEOUT_MS });
    this.redis.on('ready', () => this.emit('connected'));
    this.redis.on('error', (error) => this.markDown(messageOf(error)));
    this.redis.on('close', () => this.#state === 'up' && this.markDown('the connection closed'));
  }

  /** Waits for the first attempt to connect. Rejects only if Redis refuses the credentials. */
  static async open(config: RedisConfig, log: Log, deadlineMs: number): Promise<RedisLink> {
    const link = new RedisLink(config, log, deadlineMs);
    const failure = await firstAttempt(link.redis);
    if (failure === undefined) link.#state = 'up';
    else if (REFUSED_CREDENTIALS.test(failure)) {
      link.close();
      throw new Error('Redis refused the credentials. Put the right username and password in redisUrl.');
    } else link.markDown(failure);
    return link;
  }

  get healthy(): boolean {
    return this.#state === 'up';
  }

  /** Resolves to undefined if Redis is down or late, or if this command fails. */
  attempt<Result>(work: (redis: RedisClient) => Promise<Result>): Promise<Result | undefined> {
    return this.healthy ? this.#withDeadline(work) : Promise.resolve(undefined);
  }

  /** Like `attempt`, but the command is also sent while Redis is marked as down. Success ends the outage. */
  async probe<Result>(work: (redis: RedisClient) => Promise<Result>): Promise<Result | undefined> {
    if (this.redis.status !== 'ready') return undefined;
    const result = await this.#withDeadline(work);
    if (result !== undefined && this.#state === 'down') {
      this.#state = 'up';
      this.#log.info({}, 'Redis is back');
    }
    return result;
  }

  /**
   * Resolves at once if the link has been idle for `everyMs`, and otherwise when the next batch starts. The commands of one batch
   * share one socket write and one read, which cost far more than a command does.
   */
  nextBatch(everyMs: number): Promise<void> {
    if (!this.healthy || performance.now() > this.#batchAt + everyMs) this.#batchAt = performance.now();
    else this.#batch ??= sleep(everyMs).then(() => this.#startBatch());
    return (this.healthy && this.#batch) || Promise.resolve();
  }

  /** Runs a Lua script. Call this within `attempt` or `probe`. The result is not checked against its type. */
  run<Result>({ name, lua }: LuaScript, keys: readonly string[], args: readonly Argument[]): Promise<Result> {
    if (!(name in this.redis)) this.redis.defineCommand(name, { lua });
    return Reflect.get(this.redis, name).call(this.redis, keys.length, keys, args);
  }

  /** Resolves once subscribed, or once the first attempt has failed. Messages sent during an outage are lost. */
  async subscribe(channel: string, listener: (message: string) => void): Promise<void> {
    const subscriber = connect(this.#config, FAIL_FAST);
    this.#subscribers.push(subscriber);
    // The main connection reports what goes wrong.
    const ignore = () => {};
    const subscribe = () => subscriber.subscribe(channel).catch(ignore);
    subscriber.on('error', ignore).on('ready', subscribe);
    subscriber.on('message', (_channel: string, message: string) => {
      try {
        listener(message);
      } catch (error) {
        this.#log.warn({ channel, err: error }, 'A message from Redis could not be handled');
      }
    });
    if (this.healthy && (await firstAttempt(subscriber)) === undefined) await this.attempt(subscribe);
  }

  /** Begins an outage, which the next successful `probe` ends. */
  markDown(reason: string): void {
    if (this.#state === 'down' || this.#state === 'closed') return;
    this.#state = 'down';
    this.emit('lost');
    this.#log.warn({ reason }, 'Redis is away; this node works alone until it returns');
  }

  close(): void {
    this.#state = 'closed';
    for (const client of [this.redis, ...this.#subscribers]) client.disconnect();
  }

  #startBatch(): void {
    this.#batch = undefined;
    this.#batchAt = performance.now();
    if (!('stream' in this.redis)) return;
    const { stream } = this.redis;
    stream.cork();
    process.nextTick(() => stream.uncork());
  }

  #withDeadline<Result>(work: (redis: RedisClient) => Promise<Result>): Promise<Result | undefined> {
    return new Promise((resolve) => {
      let settled = false;
      const settle = (result: Result | undefined, error?: unknown) => {
        if (settled) return;
        settled = true;
        clearTimeout(timer);
        if (error !== undefined) this.#fail(error);
        resolve(result);
      };
      // If this process stalled, the reply is already in the socket. `setImmediate` lets the reply be read first.
      const timer = setTimeout(
        () => setImmediate(settle, undefined, `no answer in ${this.#deadlineMs} ms`),
        this.#deadlineMs,
      );
      work(this.redis).then(settle, (error) => settle(undefined, error));
    });
  }

  #fail(error: unknown): void {
    if (isOutage(error)) {
      this.markDown(messageOf(error));
      return;
    }
    this.emit('commandFailed');
    this.#failedCommands++;
    if (performance.now() < this.#nextFailureLogAt) return;
    this.#nextFailureLogAt = performance.now() + FAILURE_LOG_MS;
    // The parser quotes the value that it could not read, which may be a transcript.
    const reason = Object(error).name === 'SyntaxError' ? 'a stored value is not JSON' : messageOf(error);
    this.#log.error({ reason, failuresSoFar: this.#failedCommands }, 'A Redis command failed');
  }
}

/** Resolves to the reason that the client did not become ready, or to undefined if it did. */
function firstAttempt(client: RedisClient): Promise<string | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, START_WAIT_MS, `no answer in ${START_WAIT_MS} ms`);
    const settle = (failure?: string) => {
      clearTimeout(timer);
      resolve(failure);
    };
    client.once('ready', () => settle());
    client.once('error', (error: Error & { lastNodeError?: Error }) => settle((error.lastNodeError ?? error).message));
    // A cluster hides each node's own error behind a general one, which comes later.
    client.on('node error', (error: Error) => REFUSED_CREDENTIALS.test(error.message) && settle(error.message));
  });
}
