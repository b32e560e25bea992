// A node with no cap set, under a burst of three times its capacity, and through a restart at 80% of it.
// Run: npx tsx benchmarks/overload.ts --capacity N [burst] [restart]
import { setTimeout as sleep } from 'node:timers/promises';
import { askServer } from '@trunkline/server/admin-client';
import { describeLoad, Load, STANDARD_TURN_MS } from '@trunkline/simulator';
import { Argument, Command } from 'commander';
import { wholeNumber } from '../apps/cli/src/options.ts';
import { Churn } from './soak/churn.ts';
import { standardLoad } from './support/contender.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { buildTrunkline, startTrunkline, untilSpare } from './support/trunkline.ts';

const BUSY_SHARE = 0.8;
const BURST = 3;
const LONGEST_CALL_MS = 6 * 60_000;

type Server = Awaited<ReturnType<typeof startTrunkline>>;

/** The node is half full and warm, as it would be when a burst comes. All the rest dial within two turns. */
async function burst(server: Server, capacity: number): Promise<void> {
  const options = await standardLoad(server);
  const load = new Load(options);
  await load.measure({ ...options, calls: Math.round(capacity / 2), durationMs: 0 });
  const result = await load.measure({
    ...options,
    calls: BURST * capacity,
    rampMs: 2 * STANDARD_TURN_MS,
    fromFirstDial: true,
  });
  await load.hangUp();
  console.log(`${describeLoad(result)}\nIt took ${Math.round((100 * result.connected) / capacity)}% of its capacity.`);
}

/** Callers come and go meanwhile, so that the node has calls to refuse. */
async function restart(server: Server, capacity: number): Promise<void> {
  const { dialer, script } = await standardLoad(server);
  const churn = new Churn(dialer, script, LONGEST_CALL_MS);
  await churn.start(Math.round(capacity * BUSY_SHARE));
  await sleep(STANDARD_TURN_MS);
  const before = churn.read();
  const { movedCalls, durationMs } = await askServer<{ movedCalls: number; durationMs: number }>(
    server.runtime,
    'POST',
    '/restart',
  );
  // The start of the new spare is part of the restart, and the replies that played meanwhile have yet to be judged.
  await untilSpare(server.runtime);
  await sleep(STANDARD_TURN_MS);
  const after = churn.read();
  await churn.stop();
  const counts = ['connected', 'refused', 'dropped', 'replies', 'gappedReplies', 'unanswered', 'cutShort'] as const;
  console.log(`Before the restart, ${before.live} calls were live and ${before.refused} had been refused.`);
  console.log(
    `It moved ${movedCalls} calls in ${Math.round(durationMs / 1000)} s, and added ${after.addedMs?.p95.toFixed(0)} ms at p95.`,
  );
  console.log(counts.map((name) => `${name} ${after[name] - before[name]}`).join(', '));
}

const SCENARIOS = { burst, restart };

const command = new Command('overload')
  .addArgument(new Argument('[scenarios...]').choices(Object.keys(SCENARIOS)).default(Object.keys(SCENARIOS)))
  .requiredOption('--capacity <calls>', 'what capacity.ts found on this machine', wholeNumber(1, 5000))
  .parse();

buildTrunkline();
pinHarness();
for (const name of command.processedArgs[0] as (keyof typeof SCENARIOS)[]) {
  const server = await startTrunkline({ production: true, node: { maxCallsPerWorker: undefined } });
  console.log(`\n${name}; ${describeHardware()}`);
  try {
    await untilSpare(server.runtime);
    await SCENARIOS[name](server, command.opts().capacity);
  } finally {
    await server.stop();
  }
}
