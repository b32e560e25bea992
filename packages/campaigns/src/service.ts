import type { RedisConfig } from '@trunkline/cluster';
import { connect, keys, type RedisClient, RedisLink } from '@trunkline/cluster/redis';
import type { Log } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import { Queue, Worker } from 'bullmq';
import { IANAZone } from 'luxon';
import {
  CAMPAIGN_VERSION,
  type CampaignDialler,
  type CampaignPlan,
  type CampaignProgress,
  type CampaignRow,
  type CampaignState,
  MAX_BATCH_ROWS,
  MAX_CAMPAIGN_ROWS,
  OutboundError,
  type RowResult,
} from './campaign.ts';
import { CampaignRepository, DO_NOT_CALL, runOrThrow } from './repository.ts';
import { CAMPAIGN_TICK_MS, runTick } from './tick.ts';

const QUEUE = 'campaigns';
const NAMES = keys.campaigns('names');
const DEADLINE_MS = 5000;
const CONCURRENT_TICKS = 64;

interface TickJob {
  readonly version: number;
  readonly name: string;
}

const TRANSITIONS = {
  start: { from: ['loading'], to: 'running' },
  resume: { from: ['paused'], to: 'running' },
  pause: { from: ['running'], to: 'paused' },
  cancel: { from: ['loading', 'running', 'paused'], to: 'cancelled' },
} as const satisfies Record<string, { from: CampaignState[]; to: CampaignState }>;

/** The cluster's campaigns. Each campaign is a repeating job, whose ticks run on whichever node is free. */
export class Campaigns {
  readonly #link: RedisLink;
  readonly #dialler: CampaignDialler;
  readonly #log: Log;
  readonly #queue: Queue<TickJob>;
  readonly #worker: Worker<TickJob>;
  readonly #connection: RedisClient;

  private constructor(config: RedisConfig, link: RedisLink, dialler: CampaignDialler, log: Log) {
    this.#link = link;
    this.#dialler = dialler;
    this.#log = log;
    this.#connection = connect(config, { maxRetriesPerRequest: null });
    const options = { prefix: keys.queue, skipVersionCheck: true, connection: this.#connection };
    this.#queue = new Queue(QUEUE, { ...options, streams: { events: { maxLen: 100 } } });
    this.#worker = new Worker<TickJob>(QUEUE, ({ data }) => this.#run(data), {
      ...options,
      concurrency: CONCURRENT_TICKS,
      runRetryDelay: 1000,
    });
    // The link reports an outage once, whereas these emitters would report each attempt to reconnect.
    const ignore = () => {};
    this.#connection.on('error', ignore);
    this.#queue.on('error', ignore);
    this.#worker.on('error', ignore);
  }

  static async open(config: RedisConfig, dialler: CampaignDialler, log: Log): Promise<Campaigns> {
    return new Campaigns(config, await RedisLink.open(config, log, DEADLINE_MS), dialler, log);
  }

  /** Nothing is dialled until the campaign has its rows and is started. */
  async create(plan: CampaignPlan): Promise<void> {
    await runOrThrow(this.#link, (redis) => redis.sadd(NAMES, plan.name));
    if (await this.#repository(plan.name).create(plan)) return;
    throw new OutboundError(
      'conflict',
      `Campaign "${plan.name}" exists. To call its numbers again, choose another name.`,
    );
  }

  async append(name: string, offset: number, rows: readonly CampaignRow[]): Promise<void> {
    const repository = this.#repository(name);
    const { plan } = await repository.header();
    if (offset + rows.length > MAX_CAMPAIGN_ROWS)
      throw new OutboundError('invalid', `A campaign may have ${MAX_CAMPAIGN_ROWS} rows.`);
    for (const zone of new Set(rows.map(({ timeZone }) => timeZone))) {
      if (zone === undefined ? plan.hours === 'any' : IANAZone.create(zone).isValid) continue;
      throw new OutboundError('invalid', 'With calling hours, each row needs a timeZone such as America/New_York.');
    }
    if (await repository.append(offset, rows, (to) => this.#dialler.allows(to))) return;
    throw new OutboundError('conflict', `Campaign "${name}" has started, or does not hold ${offset} rows.`);
  }

  async command(name: string, command: keyof typeof TRANSITIONS): Promise<CampaignProgress> {
    const repository = this.#repository(name);
    const { from, to } = TRANSITIONS[command];
    await repository.header();
    // The job is scheduled first, so that no crash leaves a running campaign without its job.
    if (to === 'running') await this.#schedule(name);
    const state = await repository.transition(from, to);
    if (state !== to) throw new OutboundError('conflict', `Campaign "${name}" is ${state}.`);
    return repository.progress();
  }

  progress(name: string): Promise<CampaignProgress> {
    return this.#repository(name).progress();
  }

  async list(): Promise<CampaignProgress[]> {
    const names = await runOrThrow(this.#link, (redis) => redis.smembers(NAMES));
    const all = await Promise.allSettled(names.sort().map((name) => this.progress(name)));
    return all.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  }

  async *results(name: string): AsyncGenerator<RowResult[]> {
    for (let offset = 0; ; offset += MAX_BATCH_ROWS) {
      const page = await this.#repository(name).results(offset, MAX_BATCH_ROWS);
      if (page.length === 0) return;
      yield page;
    }
  }

  async delete(name: string): Promise<void> {
    const { state, counts } = await this.progress(name);
    if (state === 'running' || state === 'paused' || counts.calling)
      throw new OutboundError('conflict', `Cancel campaign "${name}" first, and let its calls end.`);
    await this.#repository(name).delete();
    await runOrThrow(this.#link, (redis) => redis.srem(NAMES, name));
  }

  /** Resolves to how many numbers were added or removed. */
  setDoNotCall(numbers: readonly string[], listed: boolean): Promise<number> {
    return runOrThrow(this.#link, (redis) =>
      listed ? redis.sadd(DO_NOT_CALL, ...numbers) : redis.srem(DO_NOT_CALL, ...numbers),
    );
  }

  async isDoNotCall(number: string): Promise<boolean> {
    return (await runOrThrow(this.#link, (redis) => redis.sismember(DO_NOT_CALL, number))) === 1;
  }

  /** Stops running ticks on this node, which leaves them to other nodes. */
  stopRounds(): Promise<void> {
    return this.#worker.close(!this.#link.healthy);
  }

  async close(): Promise<void> {
    await this.stopRounds();
    this.#connection.disconnect();
    this.#link.close();
  }

  #repository(name: string): CampaignRepository {
    return new CampaignRepository(this.#link, name);
  }

  #schedule(name: string): Promise<unknown> {
    const job = {
      name: 'round',
      data: { version: CAMPAIGN_VERSION, name },
      opts: { removeOnComplete: true, removeOnFail: true },
    };
    return runOrThrow(this.#link, () => this.#queue.upsertJobScheduler(name, { every: CAMPAIGN_TICK_MS }, job));
  }

  async #run({ version, name }: TickJob): Promise<void> {
    if (version !== CAMPAIGN_VERSION) return;
    try {
      if (!(await runTick(this.#repository(name), this.#dialler))) return;
    } catch (error) {
      if (!(error instanceof OutboundError))
        this.#log.error({ campaign: name, reason: messageOf(error) }, 'A round failed');
      if (!(error instanceof OutboundError && error.kind === 'missing')) return;
    }
    await this.#queue.removeJobScheduler(name);
  }
}
