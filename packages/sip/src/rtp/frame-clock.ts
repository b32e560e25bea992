import { PACKET_MS } from './packet.ts';

/** Milliseconds on a clock that all of a machine's processes and threads share. */
function machineTime(): number {
  const time = process.hrtime();
  return time[0] * 1000 + time[1] / 1e6;
}

/** Counts 20 ms frames on that clock. */
export function currentFrame(): number {
  return Math.floor(machineTime() / PACKET_MS);
}

export function msUntilFrame(frame: number): number {
  return frame * PACKET_MS - machineTime();
}
