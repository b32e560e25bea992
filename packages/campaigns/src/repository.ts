import type { LuaScript, RedisClient, RedisLink } from '@trunkline/cluster/redis';
import { keys } from '@trunkline/cluster/redis';
import {
  CAMPAIGN_VERSION,
  type CampaignPlan,
  type CampaignProgress,
  type CampaignRow,
  type CampaignState,
  type DialAttempt,
  OutboundError,
  type RowOutcome,
  type RowResult,
} from './campaign.ts';
import { APPEND, CREATE, FINISH, KEY_NAMES, PUT_BACK, SETTLE_ATTEMPT, TAKE, TRANSITION } from './scripts.ts';

export const DO_NOT_CALL = keys.campaigns('do-not-call');
/** The queue of rows in a campaign without calling hours. */
const NO_ZONE = '';

export interface CampaignHeader {
  readonly plan: CampaignPlan;
  readonly state: CampaignState;
  readonly problem: string | undefined;
}

export interface ActiveAttempt extends DialAttempt {
  readonly queue: string;
}

/** Runs Redis commands, and rejects with an `OutboundError` if Redis is down or a command fails. */
export async function runOrThrow<Result>(
  link: RedisLink,
  work: (redis: RedisClient) => Promise<Result>,
): Promise<Result> {
  const reply = await link.probe(async (redis) => ({ result: await work(redis) }));
  if (reply) return reply.result;
  const problem = link.healthy ? 'Redis refused a command, and the log says why' : 'Redis is away';
  throw new OutboundError('unavailable', `${problem}. It holds campaigns and the do-not-call list.`);
}

/** Reads and changes one campaign in Redis. */
export class CampaignRepository {
  readonly name: string;
  readonly #link: RedisLink;

  constructor(link: RedisLink, name: string) {
    this.#link = link;
    this.name = name;
  }

  async header(): Promise<CampaignHeader> {
    const { version, plan, state, problem } = await runOrThrow(this.#link, (redis) => redis.hgetall(this.#key('head')));
    if (!plan) throw new OutboundError('missing', `There is no campaign "${this.name}".`);
    if (Number(version) !== CAMPAIGN_VERSION)
      throw new OutboundError('conflict', `Campaign "${this.name}" was stored by a later release of Trunkline.`);
    return { plan: JSON.parse(plan), state: state as CampaignState, problem: problem || undefined };
  }

  /** False if the name is taken. */
  async create(plan: CampaignPlan): Promise<boolean> {
    return (
      (await this.#run(CREATE, this.#queues(await this.zones()), [JSON.stringify(plan), CAMPAIGN_VERSION])) === 'ok'
    );
  }

  /** False unless the campaign is loading, and holds `offset` rows. */
  async append(offset: number, rows: readonly CampaignRow[], allows: (to: string) => boolean): Promise<boolean> {
    const zones = [...new Set(rows.map(({ timeZone }) => timeZone ?? NO_ZONE))];
    const values = rows.flatMap(({ to, ...rest }) => {
      const zone = rest.timeZone ?? NO_ZONE;
      // The number comes first, where a script finds it without parsing users' text.
      return [JSON.stringify({ to, ...rest }), to, zone, allows(to) ? zones.indexOf(zone) : -1];
    });
    return (await this.#run(APPEND, this.#queues(zones), [offset, ...values])) === 1;
  }

  transition(from: readonly CampaignState[], to: CampaignState, problem = ''): Promise<CampaignState | 'missing'> {
    return this.#run(TRANSITION, [], [to, problem, ...from]);
  }

  zones(): Promise<string[]> {
    return runOrThrow(this.#link, (redis) => redis.smembers(this.#key('zones')));
  }

  /** The next row in one of `zones`, or how long to wait for it: -1 if none is due. */
  async take(callId: string, plan: CampaignPlan, zones: readonly string[]): Promise<CampaignRow | number> {
    const values = [callId, plan.concurrency, 60_000 / plan.callsPerMinute];
    const reply = await this.#run<number | [string]>(TAKE, this.#queues(zones), values);
    return typeof reply === 'number' ? reply : JSON.parse(reply[0]);
  }

  async putBack(callId: string, { timeZone = NO_ZONE }: CampaignRow): Promise<void> {
    await this.#run(PUT_BACK, this.#queues([timeZone]), [callId]);
  }

  async activeAttempts(): Promise<ActiveAttempt[]> {
    const entries = await runOrThrow(this.#link, (redis) => redis.hvals(this.#key('calling')));
    return entries.map((entry) => JSON.parse(entry)).map(({ queue, attempt }) => ({ ...JSON.parse(attempt), queue }));
  }

  /** Resolves to how many calls in a row have failed. */
  settle({ queue, ...attempt }: ActiveAttempt, outcome: RowOutcome, retryAfterMs = -1): Promise<number> {
    return this.#run(SETTLE_ATTEMPT, [queue], [attempt.callId, JSON.stringify(attempt), outcome, retryAfterMs]);
  }

  /** True once there is nothing left to do. */
  async finish(): Promise<boolean> {
    return (await this.#run(FINISH, [], [])) === 1;
  }

  async progress(): Promise<CampaignProgress> {
    const { plan, state, problem } = await this.header();
    const replies = await runOrThrow(this.#link, (redis) =>
      redis.multi().llen(this.#key('rows')).hlen(this.#key('calling')).hgetall(this.#key('counts')).exec(),
    );
    const [rows, calling, stored] = (replies ?? []).map(([, reply]) => reply) as [number, number, object];
    const concluded = Object.entries(stored).map(([outcome, count]) => [outcome, Number(count)] as const);
    const left = concluded.reduce((sum, [, count]) => sum - count, rows - calling);
    const counts = [[state === 'cancelled' ? 'cancelled' : 'waiting', left], ['calling', calling], ...concluded];
    return { ...plan, state, problem, rows, counts: Object.fromEntries(counts.filter(([, count]) => count !== 0)) };
  }

  /** Returns the rows' results in the order in which the rows were loaded. */
  async results(offset: number, limit: number): Promise<RowResult[]> {
    const { state } = await this.header();
    const fields = Array.from({ length: limit }, (_, index) => String(offset + index));
    const [rows, calling, attempts, outcomes] = await runOrThrow(this.#link, (redis) =>
      Promise.all([
        redis.lrange(this.#key('rows'), offset, offset + limit - 1),
        redis.hkeys(this.#key('calling')),
        redis.hmget(this.#key('attempts'), ...fields),
        redis.hmget(this.#key('outcomes'), ...fields),
      ]),
    );
    const idle = state === 'cancelled' ? 'cancelled' : 'waiting';
    return rows.map((row, index) => {
      const attempt = JSON.parse(attempts[index] ?? '{}');
      const outcome = outcomes[index] ?? (calling.includes(attempt.callId) ? 'calling' : idle);
      return { ...JSON.parse(row), ...attempt, outcome };
    });
  }

  async delete(): Promise<void> {
    const all = [...KEY_NAMES.map((part) => this.#key(part)), ...this.#queues(await this.zones())];
    await runOrThrow(this.#link, (redis) => redis.unlink(all));
  }

  #key(part: string): string {
    return keys.campaigns(`campaign:${this.name}:${part}`);
  }

  #queues(zones: readonly string[]): string[] {
    return zones.map((zone) => this.#key(`due:${zone}`));
  }

  #run<Result>(script: LuaScript, queues: readonly string[], values: readonly (string | number)[]): Promise<Result> {
    const all = [...KEY_NAMES.map((part) => this.#key(part)), DO_NOT_CALL, ...queues];
    return runOrThrow(this.#link, () => this.#link.run<Result>(script, all, values));
  }
}
