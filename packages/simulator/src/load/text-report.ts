import type { Capacity, Level } from './capacity.ts';
import { GAP_MS } from './load-caller.ts';
import type { Percentiles } from './percentiles.ts';
import type { HarnessHealth, LoadResult, Progress } from './run.ts';
import type { ServerUsage } from './server-meter.ts';

const RECOMMENDED_SHARE = 0.75;

export const ms = (value: number | undefined) => (value === undefined ? '–' : `${Math.round(value)} ms`);
export const percent = (share: number) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
export const mb = (bytes: number) => `${(bytes / 1e6).toFixed(bytes < 1e7 ? 2 : 0)} MB`;
const callCount = (calls: number) => `${calls} ${calls === 1 ? 'call' : 'calls'}`;

function spread({ p50, p95, p99, max }: Percentiles): string {
  return `p50 ${ms(p50)}, p95 ${ms(p95)}, p99 ${ms(p99)}, max ${ms(max)}`;
}

export function describeProgress({ phase, calls, live, measuredMs, outcomes }: Progress): string {
  const { replies, responseMs, refused, failed, dropped, unanswered, cutShort } = outcomes;
  const clock = phase === 'measuring' ? ` ${Math.round(measuredMs / 1000)} s` : '';
  const lost = refused + failed + dropped + unanswered + cutShort;
  return `${phase}${clock}: ${live}/${calls} calls, ${replies} replies, p95 ${ms(responseMs?.p95)}, ${lost} lost`;
}

type Row = readonly [label: string, text: string | undefined];

function serverRows(server: ServerUsage): Row[] {
  const { cores, cpuMsPerCallSecond, memoryBytes, idleMemoryBytes, memoryBytesPerCall, loopLagP99UnderMs } = server;
  return [
    ['Server CPU', `${percent(cores)} of a core, ${cpuMsPerCallSecond.toFixed(2)} ms per call-second`],
    ['Server memory', `${mb(memoryBytes)} (idle ${mb(idleMemoryBytes)}), ${mb(memoryBytesPerCall)} a call`],
    ...server.processes.map(
      (each): Row => [
        `  ${each.name}`,
        `${percent(each.cores)} (kernel ${percent(each.systemCores)}), ${mb(each.memoryBytes)}`,
      ],
    ),
    ['Loop lag', loopLagP99UnderMs === undefined ? undefined : `p99 under ${ms(loopLagP99UnderMs)}`],
  ];
}

function describeHarness({ cores, busyShare, frameLateP99Ms, bottleneck }: HarnessHealth): string {
  const health = `${percent(cores)} of a core, ${percent(busyShare)} busy, frames ${frameLateP99Ms.toFixed(1)} ms late at p99`;
  if (!bottleneck) return health;
  return `${health}\n\nThe harness was the bottleneck, so these figures understate the server. Give it a core of its own.`;
}

export function describeLoad(result: LoadResult): string {
  const { connected, refused, failed, dropped, reconnects, replies, gappedReplies, unanswered, cutShort } = result;
  const rows: Row[] = [
    [
      'Calls',
      `${connected} connected, ${refused} refused, ${failed} failed, ${dropped} dropped, ${reconnects} reconnects`,
    ],
    ...Object.entries(result.endings).map(([how, count]): Row => ['', `${count} × ${how}`]),
    [
      'Replies',
      `${replies} heard, ${gappedReplies} with a gap over ${GAP_MS} ms, ${cutShort} cut short, ${unanswered} missing`,
    ],
    ['Response', result.responseMs && spread(result.responseMs)],
    ['Added', result.addedMs && `${spread(result.addedMs)} (${result.addedMs.count} turns)`],
    ['Barge-in', result.bargeInMs && `${spread(result.bargeInMs)} (${result.bargeInMs.count} times)`],
    ['Connect', result.connectMs && spread(result.connectMs)],
    ['Greeting', result.greetingMs && spread(result.greetingMs)],
    ['Refusal', result.refusalMs && spread(result.refusalMs)],
    ...(result.server ? serverRows(result.server) : []),
    ['Harness', describeHarness(result.harness)],
  ];
  const lines = rows.filter(([, text]) => text).map(([label, text]) => `${label.padEnd(15)} ${text}`);
  return [`${callCount(result.calls)}, measured for ${Math.round(result.measuredMs / 1000)} s`, ...lines].join('\n');
}

export function describeLevel({ calls, responseMs, addedMs, server, harness, faults }: Level): string {
  return [
    callCount(calls).padStart(11),
    `p50 ${ms(responseMs?.p50).padStart(7)}`,
    `p95 ${ms(responseMs?.p95).padStart(7)}`,
    ...(addedMs ? [`added ${ms(addedMs.p95).padStart(6)}`] : []),
    ...(server ? [`CPU ${percent(server.cores).padStart(4)}`, mb(server.memoryBytes).padStart(7)] : []),
    `harness ${percent(harness.busyShare).padStart(4)}`,
    faults.length > 0 ? `FAILS: ${faults.join(', ')}` : 'ok',
  ].join('  ');
}

export function recommendedCallsPerWorker({ calls }: Capacity, workers: number): number {
  return Math.max(1, Math.floor((RECOMMENDED_SHARE * calls) / workers));
}

const CAVEATS: Record<Capacity['limitedBy'], string | undefined> = {
  server: undefined,
  refusals: 'The server refused more. If that was its call cap, raise the cap and search again.',
  harness: 'The harness fell behind before the server did. Give it a core of its own and search again.',
  search: 'The search ended before it closed in on a limit.',
};

/** Describes the result, then its caveats. `workers` is known only for a Trunkline server. */
export function describeCapacity(capacity: Capacity, workers?: number): string[] {
  const caveat = CAVEATS[capacity.limitedBy];
  if (capacity.calls === 0) return ['Not even one call met the limits.', ...(caveat ? [caveat] : [])];
  const lines = [`Capacity: ${caveat ? 'at least ' : ''}${callCount(capacity.calls)}`];
  if (caveat) lines.push(caveat);
  if (workers) {
    const basis = `${percent(RECOMMENDED_SHARE)} of that, over ${workers} ${workers === 1 ? 'worker' : 'workers'}`;
    lines.push(
      `For a fixed cap, in place of the node's own: maxCallsPerWorker: ${recommendedCallsPerWorker(capacity, workers)} (${basis})`,
    );
  }
  return lines;
}
