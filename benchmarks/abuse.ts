// Misbehaving peers, all at once and over and over, beside standard calls that should not notice.
// Run: npx tsx benchmarks/abuse.ts [--help]
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  describeLoad,
  faultsOf,
  percentiles,
  runLoad,
  startSimulatedProviders,
  twilioDialer,
} from '@trunkline/simulator';
import { Command } from 'commander';
import { wholeNumber } from '../apps/cli/src/options.ts';
import { AUTH_TOKEN } from '../test/support/cluster.ts';
import { withCleanUp } from '../test/support/rig.ts';
import { httpPeers } from './abuse/http-peers.ts';
import type { Peer } from './abuse/peer.ts';
import { streamPeers } from './abuse/stream-peers.ts';
import { telephonyPeers } from './abuse/telephony-peers.ts';
import { INSTRUCTIONS, standardLoad } from './support/contender.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { buildTrunkline, RTP_PORTS } from './support/trunkline.ts';
import { startWatchedServer } from './support/watched-server.ts';

/** Timeouts are checked once a second, and a close may take another. */
const GRACE_MS = 2500;
const REST_MS = 5000;
const NEW_CALL_EVERY_MS = 500;
const BASELINE_MS = 14_000;
const A_MINUTE_OF_SPEECH = 'Welcome to our restaurant. '.repeat(37);

const { calls, seconds, only } = new Command('abuse')
  .option('--calls <count>', 'how many good calls', wholeNumber(1, 5000), 100)
  .option('--seconds <count>', 'how long the peers misbehave', wholeNumber(1, 3600), 75)
  .option('--only <pattern>', 'run only the peers whose names match', (text) => new RegExp(text, 'i'), /./)
  .parse()
  .opts();
const peers = [...httpPeers, ...streamPeers, ...telephonyPeers].filter(({ name }) => only.test(name));

/** Runs a peer for as many whole rounds as fit before `endsAt`, and words the result as a table's row. */
async function repeat({ name, limit, allowedMs = 0, run }: Peer, cluster, endsAt: number): Promise<string> {
  const patienceMs = allowedMs + GRACE_MS;
  const endings = new Set<string>();
  const times: number[] = [];
  await sleep(Math.random() * Math.min(REST_MS, Math.max(0, endsAt - performance.now() - patienceMs) / 2));
  while (performance.now() + patienceMs < endsAt) {
    const startedAt = performance.now();
    const signal = AbortSignal.timeout(patienceMs);
    setMaxListeners(0, signal);
    const ending = await run(cluster, signal).catch((error) => `FAILED: ${error.message}`);
    endings.add(signal.aborted ? 'NOT ENDED' : ending);
    times.push(performance.now() - startedAt);
    await sleep(REST_MS);
  }
  const longest = times.length > 0 ? `${(Math.max(...times) / 1000).toFixed(2)} s` : 'not run';
  return `| ${[name, limit, [...endings].join(', '), longest, times.length].join(' | ')} |`;
}

/** Whether new calls still get in. */
async function dialThroughout(cluster, endsAt: number): Promise<string> {
  const times: number[] = [];
  let lost = 0;
  while (performance.now() < endsAt) {
    const caller = await cluster.dial({ record: false });
    if (caller.ending) lost++;
    else times.push(performance.now() - caller.dialledMs);
    await sleep(NEW_CALL_EVERY_MS);
    await caller.hangUp();
  }
  const { p50, p95, max } = percentiles(times.map(Math.round)) ?? {};
  return `${times.length} connected (p50 ${p50} ms, p95 ${p95} ms, max ${max} ms), ${lost} did not`;
}

buildTrunkline();
pinHarness();
await withCleanUp(async (own) => {
  const agent = { instructions: INSTRUCTIONS, ...own(await startSimulatedProviders()).agent };
  const server = await startWatchedServer(own, {
    agents: { default: agent, talkative: { ...agent, greeting: A_MINUTE_OF_SPEECH } },
    gateways: {
      twilio: { authToken: AUTH_TOKEN },
      browser: {},
      sip: { port: 0, rtpPorts: RTP_PORTS },
      audiosocket: { port: 0 },
    },
  });
  const { cluster } = server;
  const dialer = twilioDialer(cluster.webhookUrl, { authToken: AUTH_TOKEN });
  const load = await standardLoad({ ...server, dialer }, seconds * 1000);
  const alone = await runLoad({ ...load, calls: 1, durationMs: BASELINE_MS });

  let rows: Promise<string[]> | undefined;
  let newCalls: Promise<string> | undefined;
  const result = await runLoad({
    ...load,
    calls,
    onProgress: ({ phase, measuredMs }) => {
      if (phase !== 'measuring') return;
      const endsAt = performance.now() + load.durationMs - measuredMs;
      newCalls ??= dialThroughout(cluster, endsAt);
      rows ??= Promise.all(peers.map((peer) => repeat(peer, cluster, endsAt)));
    },
  });
  const faults = faultsOf(result, alone.responseMs.p95);
  const crashes = cluster.logs.filter(({ level }) => level === 'error').map(({ msg }) => msg);
  console.log(['| Peer | Limit | Ended by | Longest | Rounds |', '|---|---|---|---|---|', ...(await rows)].join('\n'));
  console.log(`\n${describeHardware()}\n${describeLoad(result)}`);
  console.log(`One call alone: p95 ${Math.round(alone.responseMs.p95)} ms`);
  console.log(`The good calls: ${faults.join(', ') || 'within the limits of capacity'}`);
  console.log(`New calls meanwhile: ${await newCalls}`);
  console.log(`Errors in the server's log: ${[...new Set(crashes)].join('; ') || 'none'}`);
})();
