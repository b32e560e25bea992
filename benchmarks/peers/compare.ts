// The same callers and simulated providers against Trunkline and its peers, one after another on the same core.
// Run: npx tsx benchmarks/peers/compare.ts [--help]
import { writeFileSync } from 'node:fs';
import type { Capacity } from '@trunkline/simulator';
import { Argument, Command } from 'commander';
import { type Contender, capacityOf, levelAtCapacity } from '../support/contender.ts';
import { describeHardware, pinHarness } from '../support/cores.ts';
import { startTable } from '../support/table.ts';
import { buildTrunkline, startTrunkline } from '../support/trunkline.ts';
import { barChart } from './bar-chart.ts';
import { startLiveKit } from './livekit.ts';
import { startPipecat } from './pipecat.ts';

/** `startAt` only saves time: the search goes up or down from it. */
const CONTENDERS = {
  trunkline: { startAt: 500, start: () => startTrunkline({ redis: true }) },
  pipecat: { startAt: 20, start: () => startPipecat({ turnModel: false }) },
  livekit: { startAt: 5, start: startLiveKit },
  'trunkline-turn': { startAt: 220, start: () => startTrunkline({ redis: true, turnModel: true, tls: true }) },
  'pipecat-turn': { startAt: 10, start: () => startPipecat({ turnModel: true }) },
} satisfies Record<string, { startAt: number; start(): Promise<Contender> }>;

type Name = keyof typeof CONTENDERS;
const NAMES = Object.keys(CONTENDERS) as Name[];

const command = new Command('compare')
  .addArgument(new Argument('[contenders...]', 'default: all').choices(NAMES))
  .option('--chart <file>', 'write the capacities as an SVG chart')
  .parse();
const { chart } = command.opts<{ chart?: string }>();

function figureOf({ calls, limitedBy }: Capacity): string {
  return limitedBy === 'harness' || limitedBy === 'search' ? `${calls} or more` : String(calls);
}

const COLUMNS = ['Calls a core', 'p95 at one call, ms', 'p95 at capacity, ms', 'CPU ms per call-second', 'MB a call'];

function cellsOf(capacity: Capacity) {
  const level = levelAtCapacity(capacity);
  return [
    figureOf(capacity),
    capacity.baselineMs?.toFixed(0),
    level?.responseMs?.p95.toFixed(0),
    level?.server?.cpuMsPerCallSecond.toFixed(1),
    level?.server && (level.server.memoryBytesPerCall / 1e6).toFixed(1),
  ];
}

buildTrunkline();
pinHarness();
const results: [string, Capacity][] = [];
for (const name of command.args.length > 0 ? (command.args as Name[]) : NAMES) {
  const contender = await CONTENDERS[name].start();
  try {
    results.push([contender.name, await capacityOf(contender, CONTENDERS[name].startAt)]);
  } finally {
    await contender.stop();
  }
}

const printRow = startTable(`On ${describeHardware()}`, ...COLUMNS);
for (const [name, capacity] of results) printRow(name, ...cellsOf(capacity));

if (chart) {
  const bars = results.map(([label, capacity]) => ({
    label,
    value: capacity.calls,
    text: figureOf(capacity),
    highlighted: label.startsWith('Trunkline'),
  }));
  writeFileSync(chart, barChart('Calls a core', `Capacity for the standard call, on ${describeHardware()}`, bars));
}
