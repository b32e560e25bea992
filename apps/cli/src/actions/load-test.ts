import { writeFile } from 'node:fs/promises';
import type { WorkerView } from '@trunkline/dispatcher';
import { askServer } from '@trunkline/server/admin-client';
import {
  type CallerScript,
  describeCapacity,
  describeLevel,
  describeLoad,
  FIELD_REPLY_TIMEOUT_MS,
  findCapacity,
  htmlReport,
  type Level,
  type LoadOptions,
  lossesIn,
  recommendedCallsPerWorker,
  runLoad,
  ServerMeter,
  STANDARD_SPEECH_MS,
  standardScript,
  syntheticSpeech,
} from '@trunkline/simulator';
import { checkOutput, readSpeech } from '@trunkline/tester/calls/files';
import { type LoadTarget, type LoadTargetOptions, openLoadTarget } from '@trunkline/tester/calls/load-target';
import { clearProgress, showProgress } from './progress-line.ts';

export interface LoadTestOptions extends LoadTargetOptions {
  readonly calls: number;
  readonly duration: number;
  readonly ramp?: number;
  readonly in?: readonly string[];
  readonly bargeIn?: number;
  readonly pid?: readonly number[];
  readonly findCapacity?: boolean;
  readonly maxCalls: number;
  readonly report: string;
  readonly json?: boolean;
}

type Load = Omit<LoadOptions, 'calls'>;

const BARGE_IN_PERCENT = 10;
/** A bot on real providers may give replies of any length, and take longer over them. */
const ANY_REPLY = { minReplyMs: 0, replyTimeoutMs: FIELD_REPLY_TIMEOUT_MS };

async function scriptFor(options: LoadTestOptions): Promise<CallerScript> {
  const speech = options.in ? await Promise.all(options.in.map(readSpeech)) : [syntheticSpeech(STANDARD_SPEECH_MS)];
  const simulated = options.simulate || options.providers !== undefined;
  if (!simulated && !options.in) {
    console.error('The callers babble, and a real recogniser may find no words in that. Give them speech with --in.');
  }
  const bargeInShare = (options.bargeIn ?? (options.findCapacity ? 0 : BARGE_IN_PERCENT)) / 100;
  return { ...standardScript(speech, options.timing), ...(simulated ? {} : ANY_REPLY), bargeInShare };
}

async function meterFor({ server }: LoadTarget, extraPids: readonly number[] = []): Promise<ServerMeter | undefined> {
  const pids = [...(server ? [server.pid] : []), ...extraPids];
  const meter = await ServerMeter.attach({ pids, metricsUrl: server && `${server.adminUrl}/metrics` });
  if (!meter) console.error("CPU and memory are not measured: that needs Linux, and the server's --pid.");
  return meter;
}

async function runOneLevel(load: Load, { calls, json }: LoadTestOptions): Promise<boolean> {
  const result = await runLoad({ ...load, calls });
  clearProgress();
  console.log(json ? JSON.stringify(result, null, 2) : describeLoad(result));
  return lossesIn(result).length === 0;
}

async function runSearch(load: Load, options: LoadTestOptions, target: string, workers?: number): Promise<boolean> {
  const onLevel = (level: Level) => {
    clearProgress();
    console.error(describeLevel(level));
  };
  const capacity = await findCapacity(load, { startAt: options.calls, maxCalls: options.maxCalls, growth: 2, onLevel });
  clearProgress();
  if (capacity.levels.length === 0) return false;
  const { report } = options;
  await writeFile(report, htmlReport(capacity, { target, workers, date: new Date() }));
  const maxCallsPerWorker = workers && capacity.calls ? recommendedCallsPerWorker(capacity, workers) : undefined;
  console.log(
    options.json
      ? JSON.stringify({ ...capacity, maxCallsPerWorker, report }, null, 2)
      : [...describeCapacity(capacity, workers), `Report: ${report}`].join('\n'),
  );
  return capacity.calls > 0;
}

/** Resolves to whether the server passed. Ctrl-C hangs up, and reports what has been measured. */
export async function runLoadTest(url: string | undefined, options: LoadTestOptions): Promise<boolean> {
  if (options.seed !== undefined && options.timing !== 'field') throw new Error('--seed is for --timing field.');
  if (options.findCapacity && options.timing === 'field') {
    throw new Error('--find-capacity looks for 100 ms of added delay, and field timing varies by more than that.');
  }
  if (options.findCapacity) await checkOutput(options.report, options.in ?? []);
  const script = await scriptFor(options);
  const target = await openLoadTarget(url, options);
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());
  try {
    const workers = target.server && (await askServer<WorkerView[]>(target.server, 'GET', '/workers')).length;
    const load: Load = {
      dialer: target.dialer,
      script,
      durationMs: options.duration * 1000,
      rampMs: options.ramp === undefined ? undefined : options.ramp * 1000,
      meter: await meterFor(target, options.pid),
      signal: interrupted.signal,
      onProgress: showProgress,
    };
    return await (options.findCapacity ? runSearch(load, options, target.name, workers) : runOneLevel(load, options));
  } finally {
    await target.close();
  }
}
