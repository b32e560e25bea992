import { byteLengthOf, TELEPHONE } from '@trunkline/audio';
import {
  CallerAudio,
  type CallerScript,
  type Capacity,
  type Dialer,
  describeLevel,
  findCapacity,
  type Level,
  type LoadOptions,
  runLoad,
  ServerMeter,
  type ServerProcesses,
  STANDARD_SPEECH_MS,
  STANDARD_TURN_MS,
  standardScript,
} from '@trunkline/simulator';
import { clearProgress, showProgress } from '../../apps/cli/src/actions/progress-line.ts';
import { hasRecordings, recording } from '../../test/support/recordings.ts';

/** A bot that is up, on the server's core and the simulated providers. */
export interface Contender extends ServerProcesses {
  readonly name: string;
  readonly dialer: Dialer;
  /** Default: the standard call's. */
  readonly script?: CallerScript | undefined;
  stop(): Promise<void>;
}

export const INSTRUCTIONS = 'You take table bookings.';
/** Enough calls that their turns show a p95, and few enough to be no load even for a peer. */
const IDLE_CALLS = 7;
/** Two turns of every call. */
export const LEVEL_MS = 2 * STANDARD_TURN_MS;

/** A whole sentence in a woman's voice, which happens to last 2.6 s once the silence around it is cut. */
export function standardSpeech(): CallerAudio {
  if (!hasRecordings) throw new Error("The callers' voice is missing. Install Debian's asterisk-core-sounds-en-wav.");
  const from = byteLengthOf(TELEPHONE, 280);
  return new CallerAudio(recording('dir-nomore').subarray(from, from + byteLengthOf(TELEPHONE, STANDARD_SPEECH_MS)));
}

/** Call it while the contender is idle. */
export async function standardLoad(contender: Contender, durationMs = LEVEL_MS): Promise<Omit<LoadOptions, 'calls'>> {
  return {
    dialer: contender.dialer,
    script: contender.script ?? standardScript([standardSpeech()]),
    durationMs,
    meter: await ServerMeter.attach(contender),
    onProgress: process.stderr.isTTY ? showProgress : undefined,
  };
}

/** What a contender adds to the providers' delays at p95 with hardly any load. Undefined for the standard call. */
export async function addedWhenIdle(contender: Contender): Promise<number | undefined> {
  if (!contender.script) return undefined;
  const load = await standardLoad(contender);
  const { addedMs } = await runLoad({ ...load, script: { ...load.script, warmUpTurns: 1 }, calls: IDLE_CALLS });
  console.error(`With ${IDLE_CALLS} calls, ${contender.name} adds ${addedMs?.p95.toFixed(0)} ms at p95.`);
  return Math.max(0, addedMs?.p95 ?? 0);
}

interface SearchOptions {
  readonly startAt: number;
  readonly durationMs?: number;
  readonly baselineMs?: number | undefined;
}

/**
 * A production call's levels are held to `baselineMs` above the providers' own delays. Otherwise, or if it is undefined,
 * they are held to what one call measures.
 */
export async function capacityOf(
  contender: Contender,
  { startAt, durationMs, baselineMs }: SearchOptions,
): Promise<Capacity> {
  const onLevel = (level: Level) => {
    clearProgress();
    console.error(describeLevel(level));
  };
  console.error(`\n${contender.name}`);
  return findCapacity(await standardLoad(contender, durationMs), {
    startAt,
    baselineMs,
    maxCalls: 5000,
    growth: 1.07,
    onLevel,
  });
}

export function levelAtCapacity({ levels, calls }: Capacity): Level | undefined {
  return levels.find((level) => level.calls === calls);
}
