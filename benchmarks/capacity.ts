// How many production calls Trunkline carries on one core, with the callers and simulated providers on another.
// Run: npx tsx benchmarks/capacity.ts [--help]
import { writeFileSync } from 'node:fs';
import type { WorkerView } from '@trunkline/dispatcher';
import { askServer } from '@trunkline/server/admin-client';
import {
  describeCapacity,
  describeLoad,
  htmlReport,
  type Progress,
  runLoad,
  STANDARD_TURN_MS,
} from '@trunkline/simulator';
import { CODEC_NAMES } from '@trunkline/sip';
import { Command, Option } from 'commander';
import { clearProgress } from '../apps/cli/src/actions/progress-line.ts';
import { wholeNumber } from '../apps/cli/src/options.ts';
import { addedWhenIdle, capacityOf, LEVEL_MS, levelAtCapacity, standardLoad } from './support/contender.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { MAX_TURNS_A_CALL } from './support/field-turns.ts';
import { describeProfiles, prepareProfiling } from './support/profile.ts';
import { buildTrunkline, startTrunkline, untilSpare, type Variant } from './support/trunkline.ts';

interface Options extends Variant {
  readonly standard?: boolean;
  readonly calls?: number;
  readonly profile?: boolean;
  readonly startAt: number;
  readonly seconds: number;
  readonly report?: string;
}

const MAX_SECONDS = Math.floor(((MAX_TURNS_A_CALL - 10) * STANDARD_TURN_MS) / 1000);

const callCount = wholeNumber(1, 5000);
const options = new Command('capacity')
  .addOption(
    new Option('--standard', 'the standard call: fixed delays, and no TLS, Redis or recording').conflicts('full'),
  )
  .option('--full', 'add the turn model, a form, knowledge, and noise on a fifth of the calls')
  .option('--wideband', 'resample to a 16 kHz STT and from a 24 kHz TTS')
  .addOption(new Option('--sip <codec>', 'call over SIP and RTP').choices(CODEC_NAMES))
  .addOption(
    new Option('--srtp', 'call over SIP and SRTP, in PCMU unless --sip names a codec').implies({ sip: 'PCMU' }),
  )
  .addOption(
    new Option('--webrtc', 'make standard calls as browsers do, over WebRTC')
      .conflicts('sip')
      .implies({ standard: true }),
  )
  .option('--release <folder>', 'measure a built checkout of another release')
  .option(
    '--seconds <count>',
    'how long to measure each level',
    wholeNumber(1, MAX_SECONDS),
    Math.round(LEVEL_MS / 1000),
  )
  .option('--start-at <calls>', 'where the search starts', callCount, 400)
  .option('--report <file>', "write the search's HTML report")
  .option('--calls <count>', 'run this one level, and no search', callCount)
  .option('--seed <number>', 'chooses the delays of field timing', wholeNumber(0, 2 ** 32), 1)
  .option('--profile', 'with --calls: take CPU profiles of the worker, its threads and the dispatcher')
  .parse()
  .opts<Options>();
if (options.profile && !options.calls) throw new Error('--profile needs --calls.');

buildTrunkline();
pinHarness();
const profiling = options.profile ? prepareProfiling() : undefined;
const trunkline = await startTrunkline({ ...options, production: !options.standard }, profiling?.nodeArguments);
const durationMs = options.seconds * 1000;

async function runLevel(calls: number): Promise<void> {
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
  // The full agent waits longer on purpose where a turn leaves doubt, and the release waits longer at every turn.
  const baselineMs = options.standard || options.full || options.release ? await addedWhenIdle(trunkline) : 0;
  const capacity = await capacityOf(trunkline, { startAt: options.startAt, durationMs, baselineMs });
  const level = levelAtCapacity(capacity);
  const target = `${trunkline.name}; ${describeHardware()}`;
  console.log(['', target, ...describeCapacity(capacity), '', level ? describeLoad(level) : ''].join('\n'));
  if (options.report) writeFileSync(options.report, htmlReport(capacity, { target, workers: 1, date: new Date() }));
}

try {
  await untilSpare(trunkline.runtime);
  await (options.calls ? runLevel(options.calls) : search());
} finally {
  await trunkline.stop();
}
// The threads of the WebRTC library would keep this process running.
process.exit();
