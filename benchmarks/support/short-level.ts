import { type Dialer, lossesIn, runLoad, ServerMeter, STANDARD_TURN_MS, standardScript } from '@trunkline/simulator';
import { standardSpeech } from './contender.ts';

const RAMP_MS = 1500;

export const LEVEL_COLUMNS = ['CPU ms per call-second', 'Response p50, ms', 'p95', 'Faults'];

/** One turn of every call, which is the whole of the standard call's cycle. Gives the cells under `LEVEL_COLUMNS`. */
export async function shortLevel(serverPid: number, dialer: Dialer, calls: number) {
  const result = await runLoad({
    dialer,
    calls,
    script: standardScript([standardSpeech()]),
    rampMs: RAMP_MS,
    durationMs: STANDARD_TURN_MS,
    meter: await ServerMeter.attach({ pids: [serverPid] }),
  });
  const { server, responseMs, gappedReplies } = result;
  const faults = [...lossesIn(result), ...(gappedReplies > 0 ? [`${gappedReplies} with a gap`] : [])];
  return [
    server?.cpuMsPerCallSecond.toFixed(2),
    responseMs?.p50.toFixed(0),
    responseMs?.p95.toFixed(0),
    faults.join(', ') || 'none',
  ];
}
