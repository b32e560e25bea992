import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSimulatedCarrier, startSimulatedProviders } from '@trunkline/simulator';
import { startReceiver } from '../../test/support/receiver.ts';
import { startS3 } from '../../test/support/s3.ts';
import { startTwoNodes } from '../../test/support/two-nodes.ts';
import { until } from '../../test/support/until.ts';

const RING_MS = 1000;
const TALK_MS = 4000;
const OUTAGE_MS = 20_000;
const ROWS_PER_CALL = 5;
const FINISH_MS = 60_000;

const numberOf = (row: number) => `+1415${2_000_000 + row}`;
const picksUp = (to: string) => Number(to.slice(-6)) % 4 !== 3;

async function storedCalls(node): Promise<{ id: string; to: string }[]> {
  const calls = [];
  for (let cursor = ''; cursor !== undefined; ) {
    const { items, next } = await node.get(`/v1/records?limit=200${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
    calls.push(...items);
    cursor = next;
  }
  return calls;
}

/** Two nodes, a fifth of the way through a campaign that has up to `calls` calls at once. */
async function midCampaign(own, calls: number, { records = {}, release = undefined } = {}) {
  const providers = own(await startSimulatedProviders());
  const receiver = own(await startReceiver());
  const carrier = own(
    await startSimulatedCarrier({
      callee(call) {
        if (!picksUp(call.to)) return sleep(RING_MS, 'no_answer');
        void sleep(RING_MS + TALK_MS).then(() => call.caller?.hangUp());
        return sleep(RING_MS, 'answer');
      },
    }),
  );
  const target = await startTwoNodes(
    own,
    {
      agents: { default: { ...providers.agent, greeting: 'Hello, this is a reminder.' } },
      gateways: { twilio: carrier.gateways.twilio },
      outbound: { allow: ['+1415*'], from: '+12025550199' },
      records: { ...receiver.config, ...records },
      maxCallsPerWorker: calls * 2,
    },
    { release, shippedTimeout: true },
  );
  const [a, b] = target.nodes;
  async function post(node, path: string, body?: object) {
    const response = await node.request('POST', `/v1/${path}`, body);
    if (!response.ok) throw new Error(await response.text());
  }
  const numbers = Array.from({ length: ROWS_PER_CALL * calls }, (_, row) => numberOf(row));
  const optedOut = numbers.filter((_, row) => row % 10 === 9);
  const late = optedOut.slice(-Math.ceil(optedOut.length / 10) - 1);
  await post(a, 'do-not-call', { numbers: optedOut.filter((to) => !late.includes(to)) });
  const callsPerMinute = Math.min(6000, (calls * 60_000) / (RING_MS + TALK_MS));
  await post(a, 'campaigns', { name: 'chaos', hours: 'any', concurrency: calls, callsPerMinute });
  for (let offset = 0; offset < numbers.length; offset += 1000)
    await post(a, 'campaigns/chaos/rows', { offset, rows: numbers.slice(offset, offset + 1000).map((to) => ({ to })) });
  await post(a, 'campaigns/chaos/start');
  await until(() => carrier.calls.length >= numbers.length / 5, FINISH_MS);
  // These people opt out in mid-campaign, some at each node. In an upgrade, the nodes then run different releases.
  if (release) await target.upgrade(a);
  for (const [index, to] of late.entries()) await post(target.nodes[index % 2], 'do-not-call', { numbers: [to] });

  /** Waits for the campaign's end, and holds what the carrier saw against the records and the results. */
  async function finish(): Promise<string> {
    const unlessLate = (condition) => until(condition, FINISH_MS).catch(() => {});
    await unlessLate(async () => (await b.get('/v1/campaigns/chaos')).state === 'finished');
    const dialled = carrier.calls.map(({ to }) => to);
    const missingFrom = (found) => dialled.filter((number) => !found.some(({ to }) => to === number)).length;
    await unlessLate(() => missingFrom(receiver.records) === 0);
    const results = await a.get('/v1/campaigns/chaos/results?format=json');
    const expected = (to) => (optedOut.includes(to) ? 'do_not_call' : picksUp(to) ? 'answered' : 'no_answer');
    const faults = {
      'records lost': missingFrom(await storedCalls(a)),
      'webhooks lost': missingFrom(receiver.records),
      'called twice': dialled.length - new Set(dialled).size,
      'opted-out numbers dialled': dialled.filter((to) => optedOut.includes(to)).length,
      'rows with a wrong outcome': results.filter(({ to, outcome }) => outcome !== expected(to)).length,
    };
    if (Object.values(faults).some(Boolean)) process.exitCode = 1;
    const counts = Object.entries(faults).map(([name, count]) => `${count} ${name}`);
    return `${dialled.length} calls for ${numbers.length} rows, of which ${optedOut.length} had opted out; ${counts.join(', ')}`;
  }

  /** Asks for a single call to a number that has opted out, and resolves to the answer's status. */
  const dialOptedOut = async () => (await a.request('POST', '/v1/calls', { to: optedOut.at(-1) })).status;
  return { target, carrier, finish, dialOptedOut };
}

export const campaignScenarios = {
  async 'database-outage'(own, calls) {
    const { target, carrier, finish, dialOptedOut } = await midCampaign(own, calls);
    await target.postgres.stop();
    const before = carrier.calls.length;
    const [status] = await Promise.all([dialOptedOut(), sleep(OUTAGE_MS)]);
    const meanwhile = `${carrier.calls.length - before} calls reached the carrier meanwhile, and a single call got ${status}`;
    await target.postgres.start();
    return `${meanwhile}; ${await finish()}`;
  },

  async 'redis-flush'(own, calls) {
    const { target, finish, dialOptedOut } = await midCampaign(own, calls);
    for (const pauseMs of [TALK_MS, TALK_MS, 0]) {
      await target.redis.cli('flushall');
      await sleep(pauseMs);
    }
    return `a single call got ${await dialOptedOut()}; ${await finish()}`;
  },

  async upgrade(own, calls, release) {
    if (!release) return 'skipped, since there is no --release';
    const { target, finish } = await midCampaign(own, calls, { release });
    await target.upgrade(target.nodes[1]);
    return finish();
  },

  async 'storage-outage'(own, calls) {
    const s3 = own(await startS3());
    const bucket = await s3.newBucket();
    const { target, carrier, finish } = await midCampaign(own, calls, { records: { recording: true, s3: bucket } });
    s3.freeze();
    await sleep(OUTAGE_MS);
    const waiting = target.nodes.flatMap(({ folder }) => readdirSync(join(folder, 'data/recordings'))).length;
    s3.thaw();
    const summary = await finish();
    const answered = carrier.calls.filter(({ caller }) => caller).length;
    const stored = async () => new Set((await s3.keys(bucket.bucket)).map((key) => key.split('.')[0])).size;
    await until(async () => (await stored()) >= answered, FINISH_MS).catch(() => (process.exitCode = 1));
    return `${waiting} files waited on disk, and ${await stored()} of ${answered} recordings were stored; ${summary}`;
  },
};
