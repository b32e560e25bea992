import { durationMs, TELEPHONE } from '@trunkline/audio';
import { CALLER_FRAME_MS, frameClock } from '../caller/frame-clock.ts';
import type { Handset } from '../caller/line.ts';
import { isSound } from '../caller/playout-buffer.ts';

/**
 * Plays μ-law that the far end paces. Like a phone's jitter buffer, the player drops silence when it has fallen
 * behind. Otherwise one late burst would delay every later reply. With no audio sent ahead, a stall of this process
 * would be a gap in every reply, so its length is left out of the gap.
 */
export function pacedPlayout(handset: Handset): (audio: Uint8Array) => void {
  let playsUntilMs = 0;
  return (audio) => {
    const nowMs = performance.now();
    if (playsUntilMs - nowMs > CALLER_FRAME_MS && !audio.some(isSound)) return;
    playsUntilMs = Math.max(playsUntilMs, nowMs) + durationMs(TELEPHONE, audio.length);
    handset.play(new Uint8Array(audio), frameClock.stalledMs(nowMs));
  };
}
