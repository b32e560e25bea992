// How many standard calls Trunkline carries on one core, with the callers and simulated providers on another.
// Run: npx tsx benchmarks/capacity.ts [--help]
import { writeFileSync } from 'node:fs';
import type { NodeView, WorkerView } from '@trunkline/dispatcher';
import { describeCapacity, describeLoad, htmlReport, type Progress, runLoad } from '@trunkline/simulator';
import { CODEC_NAMES } from '@trunkline/sip';
import { Command, Option } from 'commander';
import { askServer } from '../apps/cli/src/admin-client.ts';
import { wholeNumber } from '../apps/cli/src/calling/options.ts';
import { clearProgress } from '../apps/cli/src/calling/progress-line.ts';
import { until } from '../test/support/until.ts';
import { capacityOf, LEVEL_MS, levelAtCapacity, standardLoad } from './support/contender.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { describeProfiles, prepareProfiling } from './support/profile.ts';
import { buildTrunkline, startTrunkline, type Variant } from './support/trunkline.ts';

interface Options extends Variant {
  readonly calls?: number;
  readonly profile?: boolean;
  readonly startAt: number;
  readonly seconds: number;
  readonly report?: string;
}

const callCount = wholeNumber(1, 5000);
const options = new Command('capacity')
  .option('--redis', "use Redis, on the server's core")
  .option('--wideband', 'resample to a 16 kHz STT and from a 24 kHz TTS')
  .option('--turn-model', 'use the turn model, with one turn in five in doubt')
  .option('--tls', 'reach the providers over TLS')
  .addOption(new Option('--sip <codec>', 'call over SIP and RTP').choices(CODEC_NAMES))
  .option('--recording', 'record every call')
  .option('--cap <calls>', 'with --calls: set maxCallsPerWorker, so that the rest are refused', callCount)
  .option('--seconds <count>', 'how long to measure each level', wholeNumber(1, 3600), Math.round(LEVEL_MS / 1000))
  .option('--start-at <calls>', 'where the search starts', callCount, 400)
  .option('--report <file>', "write the search's HTML report")
  .option('--calls <count>', 'run this one level, and no search', callCount)
  .option('--profile', 'with --calls: take CPU profiles of the worker, its threads and the dispatcher')
  .parse()
  .opts<Options>();
if (options.profile && !options.calls) throw new Error('--profile needs --calls.');

buildTrunkline();
pinHarness();
const profiling = options.profile ? prepareProfiling() : undefined;
const trunkline = await startTrunkline(options, profiling?.nodeArguments);
const durationMs = options.seconds * 1000;

async function runLevel(calls: number): Promise<void> {
  // The spare starts after the node is ready, and would count as the calls' cost.
  await until(async () => (await askServer<NodeView>(trunkline.runtime, 'GET', '/node')).spares.length > 0);
  const load = await standardLoad(trunkline, durationMs);
  const workers = await askServer<WorkerView[]>(trunkline.runtime, 'GET', '/workers');
  let profiled = false;
  const onProgress = (progress: Progress) => {
    load.onProgress?.(progress);
    if (!profiling || profiled === (progress.phase === 'measuring')) return;
    profiled = !profiled;
    for (const { pid } of [trunkline.runtime, ...workers]) process.kill(pid, 'SIGUSR2');
  };
  const result = await runLoad({ ...load, calls, onProgress });
  clearProgress();
  console.log(`${trunkline.name}; ${describeHardware()}\n${describeLoad(result)}`);
  if (profiling) console.log(`\n${describeProfiles(profiling.folder)}`);
}

async function search(): Promise<void> {
  const capacity = await capacityOf(trunkline, options.startAt, durationMs);
  const level = levelAtCapacity(capacity);
  const target = `${trunkline.name}; ${describeHardware()}`;
  console.log(['', target, ...describeCapacity(capacity), '', level ? describeLoad(level) : ''].join('\n'));
  if (options.report) writeFileSync(options.report, htmlReport(capacity, { target, workers: 1, date: new Date() }));
}

try {
  await (options.calls ? runLevel(options.calls) : search());
} finally {
  await trunkline.stop();
}
