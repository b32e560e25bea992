import { type AudioFormat, durationMs } from '@trunkline/audio';
import { PACKET_MS } from './packet.ts';
import { PacketLossConcealer } from './packet-loss-concealer.ts';

/** After this long with no audio, the sender is taken to be silent and not merely late. */
const UNDERRUN_MS = 100;
/** Senders suppress silence only after some silence, so a stream that stops mid-sound is probably just delayed. */
const UNDERRUN_IN_SOUND_MS = 500;
const MAX_CONCEALED_MS = 200;

/** Fills in audio during packet loss and silence suppression, because endpointing needs to hear the silence. */
export class GapFiller {
  readonly #format: AudioFormat;
  readonly #deliver: (audio: Uint8Array) => void;
  readonly #concealer: PacketLossConcealer;
  #packetMs = PACKET_MS;
  /** Time is counted in ticks, so that a stall in this process is not mistaken for a gap on the line. */
  #quietMs = 0;
  #filledMs = 0;

  constructor(format: AudioFormat, deliver: (audio: Uint8Array) => void) {
    this.#format = format;
    this.#deliver = deliver;
    this.#concealer = new PacketLossConcealer(format);
  }

  push(audio: Uint8Array): void {
    if (audio.length === 0) return;
    this.#packetMs = durationMs(this.#format, audio.length);
    this.#quietMs = this.#filledMs = 0;
    this.#concealer.heard(audio);
    this.#deliver(audio);
  }

  lost(packets: number): void {
    this.#fillTo(Math.min(packets * this.#packetMs, MAX_CONCEALED_MS));
  }

  /** Lets `ticks` of 20 ms pass. With `waiting`, later audio has come and is held back, so the sender is not silent. */
  tick(waiting = false, ticks = 1): void {
    // Audio that came during these ticks may have come in the last of them.
    this.#quietMs += (this.#quietMs === 0 ? 1 : ticks) * PACKET_MS;
    const overdueMs = this.#quietMs - this.#packetMs;
    if (overdueMs <= UNDERRUN_MS || waiting) return;
    if (overdueMs > UNDERRUN_IN_SOUND_MS || !this.#concealer.endsInSound) this.#fillTo(overdueMs);
  }

  #fillTo(gapMs: number): void {
    while (gapMs - this.#filledMs >= 1) {
      const ms = Math.min(PACKET_MS, gapMs - this.#filledMs);
      this.#filledMs += ms;
      this.#deliver(this.#concealer.fill(ms));
    }
  }
}
