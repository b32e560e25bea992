// Production calls with a form that come and go for a long time, through provider faults and restarts; then, what is left over.
// Run: npx tsx benchmarks/soak.ts [--help]. Ctrl-C ends it early, with its report.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { ServerMeter, twilioDialer } from '@trunkline/simulator';
import { Command } from 'commander';
import { wholeNumber } from '../apps/cli/src/options.ts';
import { AUTH_TOKEN } from '../test/support/cluster.ts';
import { startPostgres } from '../test/support/postgres.ts';
import { ask, withCleanUp } from '../test/support/rig.ts';
import { Churn } from './soak/churn.ts';
import { MemoryLog } from './soak/memory-log.ts';
import { describeRecords } from './soak/records.ts';
import { breakProvider, restart, withBackup } from './soak/troubles.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { describeLeftovers, processesOf, takeStock } from './support/leftovers.ts';
import { ProductionCall } from './support/production-call.ts';
import { buildTrunkline } from './support/trunkline.ts';
import { startWatchedServer } from './support/watched-server.ts';

const MINUTE_MS = 60_000;
const BARGE_IN_SHARE = 0.1;
/** All in the first third, so that one worker lives through the rest. */
const RESTART_MINUTES = [2, 5, 8];
/** Longer than a spent token and an idle connection are kept. */
const SETTLE_MS = 75_000;

const { calls, minutes } = new Command('soak')
  .option('--calls <count>', 'how many calls to keep up', wholeNumber(1, 5000), 400)
  .option('--minutes <count>', 'for how long', wholeNumber(1, 1440), 30)
  .parse()
  .opts();

const interrupted = new AbortController();
const pause = (ms: number) => sleep(Math.max(0, ms), undefined, { signal: interrupted.signal }).catch(() => {});
/** A long run goes on past a failed reading, and says so. */
const attempt = (step: Promise<string>, withinMs = MINUTE_MS) =>
  Promise.race([step, sleep(withinMs, 'NO ANSWER', { ref: false })]).catch((error) => `FAILED: ${error}`);

function describeCalls({ connected, dropped, refused, failed, unanswered, cutShort, replies, gappedReplies }): string {
  const losses = `${dropped} dropped, ${refused} refused, ${failed} failed`;
  return `${connected} calls, ${losses}; ${replies} replies, ${unanswered} unanswered, ${cutShort} cut short, ${gappedReplies} with a gap`;
}

/** Counts the server's warnings and errors, and forgets its log. */
function countComplaints(cluster, counts: Record<string, number>): void {
  const lines = cluster.output.split('\n');
  cluster.output = lines.pop();
  for (const line of lines.filter((each) => each && !each.includes('"level":"info"'))) {
    const message = (/"msg":"(.*)"/.exec(line)?.[1] ?? line).replace(/\d+/g, 'N').slice(0, 120);
    counts[message] = (counts[message] ?? 0) + 1;
  }
}

buildTrunkline();
pinHarness();
await withCleanUp(async (own) => {
  const call = new ProductionCall({ forms: true });
  const [first, second] = [own(await call.startProviders()), own(await call.startProviders({ backup: true }))];
  // The database would have a machine of its own, so it shares the harness's core.
  const postgres = own(await startPostgres());
  const databaseUrl = await postgres.newDatabase();
  const agents = { default: { ...call.agent, ...withBackup(first, second) } };
  const config = { agents, databaseUrl, records: { recording: true }, maxCallsPerWorker: undefined };
  const server = await startWatchedServer(own, config, [`NODE_EXTRA_CA_CERTS=${call.certificate.certFile}`]);
  const { cluster } = server;
  // One call opens whatever is opened on first use.
  const pioneer = await cluster.dial();
  await ask(pioneer);
  await pioneer.hangUp();
  await cluster.record(pioneer.callId);
  await sleep(5000);
  const idle = await takeStock(server);
  const meter = await ServerMeter.attach(server);
  cluster.output = '';

  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort());
  process.on('uncaughtException', (error) => console.log(`THE HARNESS FAILED: ${error.stack}`));
  const churn = new Churn(
    twilioDialer(cluster.webhookUrl, { authToken: AUTH_TOKEN }),
    { ...call.script, bargeInShare: BARGE_IN_SHARE },
    Math.min(4, minutes / 2) * MINUTE_MS,
  );
  const memory = new MemoryLog();
  // The providers share this loop with the callers, so a stall of its own is heard as a gap in every reply.
  const harnessDelay = monitorEventLoopDelay();
  harnessDelay.enable();
  const complaints: Record<string, number> = {};
  console.log(`${calls} calls for ${minutes} minutes; ${describeHardware()}`);
  await churn.start(calls);

  for (let minute = 1; minute <= minutes && !interrupted.signal.aborted; minute++) {
    const startedAt = performance.now();
    const loopBefore = performance.eventLoopUtilization();
    const usage = await meter.start();
    harnessDelay.reset();
    await pause(20_000);
    const troubles = [await breakProvider(first, minute - 1)];
    if (RESTART_MINUTES.includes(minute) && minute <= Math.ceil(minutes / 3)) {
      await pause(10_000);
      troubles.push(await attempt(restart(cluster), 3 * MINUTE_MS));
    }
    await pause(startedAt + MINUTE_MS - performance.now());

    const reading = churn.read();
    const { cores, loopLagP99UnderMs = '?' } = await usage(calls);
    const busy = Math.round(100 * performance.eventLoopUtilization(loopBefore).utilization);
    const parts = [
      `${minute} min: ${reading.live} live, ${describeCalls(reading)}`,
      `added p95 ${Math.round(reading.addedMs?.p95)} ms, CPU ${Math.round(100 * cores)}%, lag p99 under ${loopLagP99UnderMs} ms`,
      await attempt(processesOf(server).then((processes) => memory.add(minute, processes))),
      `harness ${busy}% busy, longest stall ${Math.round(harnessDelay.max / 1e6)} ms, ${Math.round(process.memoryUsage.rss() / 1e6)} MB`,
      troubles.join(', '),
    ];
    console.log(parts.join(' | '));
    countComplaints(cluster, complaints);
  }

  console.log(await attempt(churn.stop().then(() => '')));
  const total = churn.read();
  console.log(`In all: ${describeCalls(total)}; ${total.bargeIns} barge-ins, ${total.reconnects} reconnects`);
  for (const [how, count] of Object.entries(total.endings)) console.log(`  ${count} × ${how}`);
  console.log(await attempt(describeRecords(databaseUrl, [pioneer.callId, ...churn.callIds])));
  console.log(`\n${memory.describe()}\n`);
  console.log(await attempt(describeLeftovers(server, idle, SETTLE_MS), 2 * SETTLE_MS));
  countComplaints(cluster, complaints);
  console.log("\nThe server's warnings and errors");
  for (const [message, count] of Object.entries(complaints)) console.log(`  ${count} × ${message}`);
})();
// A line that never finished hanging up must not keep the run alive.
process.exit();
