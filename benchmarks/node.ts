// What a node costs apart from talking: its start, each command's, its idle memory, setting calls up and holding them.
// Run: npx tsx benchmarks/node.ts [--help]
import { setTimeout as sleep } from 'node:timers/promises';
import { Caller, ifHeard, percentiles, ServerMeter, startSimulatedProviders, twilioDialer } from '@trunkline/simulator';
import { Command } from 'commander';
import { wholeNumber } from '../apps/cli/src/options.ts';
import { AUTH_TOKEN, CLI, startCluster, TOLERANT } from '../test/support/cluster.ts';
import { startRedis } from '../test/support/redis.ts';
import { withCleanUp } from '../test/support/rig.ts';
import { processesOf } from './support/leftovers.ts';
import { describeProfiles, prepareProfiling } from './support/profile.ts';
import { sparseDialer } from './support/sparse-dialer.ts';
import { buildTrunkline } from './support/trunkline.ts';

const CALLS_A_SECOND = 100;
const COMMANDS = ['--help', 'status', 'schema', 'models list', 'doctor'];
/** One frame in 10 s keeps a stream open. */
const HELD_FRAME_EVERY = 500;
const REST_MS = 3000;
const DIALS_AT_ONCE = 20;
/** Providers with no sockets, of which the simulated ones would need two a call. */
const MUTE_PROVIDERS = `
  const idle = { write() {}, finalize() {}, close() {} };
  const mute = { name: 'mute', local: true, formatFor: (line) => line, open: () => idle };
  export default (config) => ({ ...config, agents: { default: { ...config.agents.default, stt: mute, tts: mute } } });`;

const { rounds, setUps, held, profile } = new Command('node')
  .option('--profile', 'run only the set-ups, with CPU profiles of the dispatcher and the worker')
  .option('--rounds <count>', 'how many times to time each start', wholeNumber(1, 100), 3)
  .option('--set-ups <count>', 'how many calls to time to their greeting', wholeNumber(1, 100_000), 1000)
  .option('--held <count>', 'how many calls to hold at once', wholeNumber(1, 6000), 5000)
  .parse()
  .opts();

async function medianMs(action: () => Promise<{ close?(): unknown }>): Promise<number> {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const startedAt = performance.now();
    const result = await action();
    times.push(performance.now() - startedAt);
    await result.close?.();
  }
  return Math.round(percentiles(times).p50);
}

/** As fast as the server takes them. */
async function inTurns(count: number, dial: () => Promise<unknown>): Promise<void> {
  let dialled = 0;
  const line = async () => {
    while (dialled++ < count) await dial();
  };
  await Promise.all(Array.from({ length: DIALS_AT_ONCE }, line));
}

async function describeMemory(server): Promise<string> {
  await sleep(REST_MS);
  const processes = await processesOf(server);
  return processes.map(({ role, memoryBytes }) => `${role} ${Math.round(memoryBytes / 1e6)} MB`).join(', ');
}

async function startServer(own, config: object, options?: object) {
  const cluster = own(
    await startCluster({ ...config, redisUrl: own(await startRedis()).url, maxCallsPerWorker: 3000 }, options),
  );
  await cluster.untilSpare();
  return { cluster, pids: [cluster.pid] };
}

const timeStarts = withCleanUp(async (own, agent) => {
  const config = { redisUrl: own(await startRedis()).url, agents: { default: agent } };
  console.log(`Start to ready, one worker: ${await medianMs(() => startCluster(config))} ms`);
  const { cluster } = await startServer(own, config);
  for (const command of COMMANDS) {
    const run = async () => {
      const result = await cluster.cli(...command.split(' '));
      if (result.code !== 0) throw new Error(`trunkline ${command} failed:\n${result.stdout}${result.stderr}`);
      return result;
    };
    console.log(`trunkline ${command}: ${await medianMs(run)} ms`);
  }
});

const timeSetUps = withCleanUp(async (own, agent) => {
  const profiling = profile ? prepareProfiling() : undefined;
  const server = await startServer(
    own,
    { agents: { default: { ...agent, greeting: 'Hello, how can I help?' } } },
    { command: [process.execPath, ...(profiling?.nodeArguments ?? []), CLI] },
  );
  const toggleProfiles = async () => {
    if (!profiling) return;
    for (const { pid } of [server.cluster, ...(await server.cluster.get('/v1/workers'))]) process.kill(pid, 'SIGUSR2');
    await sleep(1000);
  };
  console.log(`Idle: ${await describeMemory(server)}`);
  // The first call makes the greeting's audio.
  const first = await server.cluster.dial();
  await first.waitForReply();
  await first.hangUp();
  const timeGreeting = async () => {
    const caller = await server.cluster.dial({ record: false });
    const greeting = await ifHeard(caller.waitForSound());
    await caller.hangUp();
    return greeting ? greeting.startMs - caller.dialledMs : [];
  };
  await inTurns(Math.ceil(setUps / 2), timeGreeting);
  await sleep(REST_MS);
  await toggleProfiles();
  const usage = await (await ServerMeter.attach(server)).start();
  const times = await Promise.all(
    Array.from({ length: setUps }, (_, call) => sleep((call * 1000) / CALLS_A_SECOND).then(timeGreeting)),
  );
  const { cores, processes } = await usage(1);
  const shares = processes.map((each) => `${each.name} ${Math.round(100 * each.cores)}%`).join(', ');
  const { count, p50, p95 } = percentiles(times.flat());
  const spread = `p50 ${p50.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms; ${count} of ${setUps} greeted`;
  console.log(`Webhook to cached greeting, ${CALLS_A_SECOND} new calls a second: ${spread}`);
  console.log(`  Meanwhile ${Math.round(100 * cores)}% of a core: ${shares}`);
  await toggleProfiles();
  if (profiling) console.log(describeProfiles(profiling.folder));
});

const holdCalls = withCleanUp(async (own, agent) => {
  const patient = { ...agent, limits: { idlePromptMs: 600_000, silenceMs: 900_000 } };
  const server = await startServer(
    own,
    { ...TOLERANT, workers: 2, agents: { default: patient } },
    { code: MUTE_PROVIDERS },
  );
  const twilio = twilioDialer(server.cluster.webhookUrl, { authToken: AUTH_TOKEN });
  const dialer = sparseDialer(twilio, (frame) => frame % HELD_FRAME_EVERY === 0);
  const callers: Caller[] = [];
  await inTurns(held, () => {
    const caller = new Caller(dialer, { record: false });
    callers.push(caller);
    return caller.answered;
  });
  const memory = await describeMemory(server);
  console.log(`Holding ${(await server.cluster.get('/v1/node')).calls} of ${held} calls: ${memory}`);
  server.cluster.signalAll('SIGKILL');
  await Promise.all(callers.map((caller) => caller.hangUp()));
});

buildTrunkline();
await withCleanUp(async (own) => {
  const { agent } = own(await startSimulatedProviders());
  for (const part of profile ? [timeSetUps] : [timeStarts, timeSetUps, holdCalls]) await part(agent);
})();
