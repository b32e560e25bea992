// The same callers and simulated providers against Trunkline and its peers, in turn on the same core.
// Run: npx tsx benchmarks/peers/compare.ts [--help]
import { writeFileSync } from 'node:fs';
import type { Capacity } from '@trunkline/simulator';
import { Argument, Command } from 'commander';
import { wholeNumber } from '../../apps/cli/src/options.ts';
import { addedWhenIdle, type Contender, capacityOf, levelAtCapacity } from '../support/contender.ts';
import { describeHardware, pinHarness } from '../support/cores.ts';
import { startTable } from '../support/table.ts';
import { buildTrunkline, startTrunkline, untilSpare, type Variant } from '../support/trunkline.ts';
import { barChart } from './bar-chart.ts';
import { startLiveKit } from './livekit.ts';
import { startPipecat } from './pipecat.ts';

/** After the first round, a search starts at this share of the last capacity. */
const RESTART_SHARE = 0.94;

async function trunkline(variant: Variant): Promise<Contender> {
  const started = await startTrunkline(variant);
  await untilSpare(started.runtime);
  return started;
}

/** `startAt` only saves time: the search goes up or down from it. */
const CONTENDERS = {
  trunkline: { startAt: 420, start: () => trunkline({ production: true }) },
  release: { startAt: 200, start: () => trunkline({ production: true, release }) },
  pipecat: { startAt: 17, start: () => startPipecat({ turnModel: false, production: true }) },
  'trunkline-standard': { startAt: 500, start: () => trunkline({}) },
  'pipecat-standard': { startAt: 20, start: () => startPipecat({ turnModel: false }) },
  'livekit-standard': { startAt: 5, start: startLiveKit },
} satisfies Record<string, { startAt: number; start(): Promise<Contender> }>;

type Name = keyof typeof CONTENDERS;

const command = new Command('compare')
  .addArgument(new Argument('[contenders...]').choices(Object.keys(CONTENDERS)).default(['trunkline', 'pipecat']))
  .option('--rounds <count>', 'how many times each contender takes its turn', wholeNumber(1, 9), 3)
  .option('--release <folder>', 'a built checkout, for the contender "release"')
  .option('--chart <file>', 'write the median capacities as an SVG chart')
  .parse();
const { chart, rounds, release } = command.opts<{ chart?: string; rounds: number; release?: string }>();
const [names] = command.processedArgs as [Name[]];
if (names.includes('release') && !release) throw new Error('The contender "release" needs --release.');

function figureOf({ calls, limitedBy }: Capacity): string {
  return limitedBy === 'harness' || limitedBy === 'search' ? `${calls} or more` : String(calls);
}

buildTrunkline();
pinHarness();
const results = new Map<Name, { label: string; runs: Capacity[] }>();
for (let round = 0; round < rounds; round++) {
  for (const name of names) {
    const contender = await CONTENDERS[name].start();
    const { runs = [] } = results.get(name) ?? {};
    const last = runs.at(-1);
    try {
      const startAt = last?.calls ? Math.ceil(last.calls * RESTART_SHARE) : CONTENDERS[name].startAt;
      // A peer that adds over 100 ms with no load at all would otherwise have no capacity.
      const baselineMs = last?.baselineMs ?? (name === 'trunkline' ? 0 : await addedWhenIdle(contender));
      const capacity = await capacityOf(contender, { startAt, baselineMs });
      results.set(name, { label: contender.name, runs: [...runs, capacity] });
    } finally {
      await contender.stop();
    }
  }
}

const medianOf = (runs: Capacity[]) => runs.toSorted((a, b) => a.calls - b.calls)[runs.length >> 1] as Capacity;
const columns = ['Calls a core', 'Each round', 'Baseline, ms', 'p95 added, ms', 'CPU ms per call-second', 'MB a call'];
const printRow = startTable(`On ${describeHardware()}`, ...columns);
for (const { label, runs } of results.values()) {
  const median = medianOf(runs);
  const { addedMs, server } = levelAtCapacity(median) ?? {};
  printRow(
    label,
    figureOf(median),
    runs.map(figureOf).join(', '),
    median.baselineMs?.toFixed(0),
    addedMs?.p95.toFixed(0),
    server?.cpuMsPerCallSecond.toFixed(2),
    server && (server.memoryBytesPerCall / 1e6).toFixed(1),
  );
}

if (chart) {
  const bars = [...results].map(([name, { label, runs }]) => ({
    label: label.replace(', production call', ''),
    value: medianOf(runs).calls,
    text: figureOf(medianOf(runs)),
    highlighted: name.startsWith('trunkline'),
  }));
  const call = names.some((name) => name.endsWith('standard')) ? 'Calls' : 'Production calls';
  writeFileSync(chart, barChart(`${call} a core`, `The median of ${rounds} rounds, on ${describeHardware()}`, bars));
}
