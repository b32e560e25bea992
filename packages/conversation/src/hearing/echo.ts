import { type AudioFormat, byteLengthOf, decodeInto, durationMs } from '@trunkline/audio';
import { VAD_WINDOW_MS } from '../contracts/session.ts';

/** Echo is looked for up to this many windows, 768 ms, after the audio that causes it. */
const DELAYS = 24;
/** Holds the delays behind the present and the audio sent ahead of it. */
const SLOTS = 128;
/** Old windows fade with a time constant of 6 s. */
const MEMORY = 0.995;
const MIN_CORRELATION = 0.72;
/** What is louder than this is the caller, however well it follows the agent. */
const MAX_GAIN = 0.6;
/** What is fainter than this is the line's noise. */
const MIN_GAIN = 0.01;
/** A window this much louder than the expected echo holds the caller's voice. */
const MARGIN = 1.8;

let scratch = new Float32Array(0);

function levelOf(format: AudioFormat, audio: Uint8Array): number {
  if (scratch.length < audio.length) scratch = new Float32Array(audio.length);
  const count = decodeInto(format, audio, scratch);
  let sum = 0;
  for (let i = 0; i < count; i += 2) sum += (scratch[i] as number) ** 2;
  return Math.sqrt((2 * sum) / Math.max(1, count));
}

/**
 * Tells the agent's own voice, come back down the line, from the caller's. Echo rises and falls with what was
 * played, a fixed time later and at a fixed loss; both are learnt from the loudness of the two directions.
 */
export class EchoDetector {
  /** The line is known to return the agent's voice. */
  echoing = false;
  readonly #levels = new Float32Array(SLOTS);
  /** Which moment each of `#levels` belongs to. */
  readonly #slots = new Float64Array(SLOTS).fill(-1);
  readonly #products = new Float64Array(DELAYS);
  readonly #playedEnergy = new Float64Array(DELAYS);
  #heardEnergy = 0;
  #kept: { products: Float64Array; playedEnergy: Float64Array; heardEnergy: number } | undefined;
  #lastSlot = Number.NEGATIVE_INFINITY;
  #delay = 0;
  #gain = 0;

  /** Notes audio that starts to play at `at`. */
  played(format: AudioFormat, audio: Uint8Array, at: number): void {
    const end = at + durationMs(format, audio.length);
    for (let slot = Math.floor(at / VAD_WINDOW_MS); slot * VAD_WINDOW_MS < end; slot++) {
      const from = byteLengthOf(format, Math.max(0, slot * VAD_WINDOW_MS - at));
      const level = levelOf(format, audio.subarray(from, byteLengthOf(format, (slot + 1) * VAD_WINDOW_MS - at)));
      this.#levels[slot % SLOTS] = Math.max(level, this.#levelAt(slot));
      this.#slots[slot % SLOTS] = slot;
      this.#lastSlot = slot;
    }
  }

  /** What was due to play after `at` never will. */
  cleared(at: number): void {
    this.#lastSlot = Math.min(this.#lastSlot, Math.floor(at / VAD_WINDOW_MS) + 1);
    for (let i = 0; i < SLOTS; i++) if ((this.#slots[i] as number) > this.#lastSlot) this.#slots[i] = -1;
  }

  /** A sound has begun that may be the caller's. */
  suspectCaller(): void {
    this.#kept = {
      products: this.#products.slice(),
      playedEnergy: this.#playedEnergy.slice(),
      heardEnergy: this.#heardEnergy,
    };
  }

  /** It was. A caller who keeps answering after the same delay would otherwise be learnt as an echo. */
  forgetCaller(): void {
    if (!this.#kept) return;
    this.#products.set(this.#kept.products);
    this.#playedEnergy.set(this.#kept.playedEnergy);
    this.#heardEnergy = this.#kept.heardEnergy;
    this.#kept = undefined;
  }

  /** Whether the agent's voice explains a window of the caller's audio that ended at `at`. */
  explains(level: number, at: number): boolean {
    const slot = Math.floor(at / VAD_WINDOW_MS);
    // Until an echo is known, a sound that follows the agent's last word is an answer.
    if (slot - this.#lastSlot > (this.echoing ? DELAYS : 0)) return false;
    // A known echo is not unlearnt because the caller talks over it.
    const expected = this.#gain * this.#peakAround(slot - this.#delay);
    this.#learn(this.echoing ? Math.min(level, expected * MARGIN) : level, slot);
    return this.echoing && level <= this.#gain * this.#peakAround(slot - this.#delay) * MARGIN;
  }

  #learn(level: number, slot: number): void {
    this.#heardEnergy = this.#heardEnergy * MEMORY + level * level;
    let best = 0;
    for (let delay = 0; delay < DELAYS; delay++) {
      const played = this.#levelAt(slot - delay);
      const product = (this.#products[delay] as number) * MEMORY + level * played;
      const energy = (this.#playedEnergy[delay] as number) * MEMORY + played * played;
      this.#products[delay] = product;
      this.#playedEnergy[delay] = energy;
      if (energy === 0 || product * product <= best * energy) continue;
      best = (product * product) / energy;
      this.#delay = delay;
      this.#gain = product / energy;
    }
    this.echoing = best > MIN_CORRELATION * this.#heardEnergy && this.#gain > MIN_GAIN && this.#gain < MAX_GAIN;
  }

  #levelAt(slot: number): number {
    return slot >= 0 && this.#slots[slot % SLOTS] === slot ? (this.#levels[slot % SLOTS] as number) : 0;
  }

  /** Jitter moves an echo by a window or two, and a room draws it out. */
  #peakAround(slot: number): number {
    let peak = 0;
    for (let near = slot - 3; near <= slot + 2; near++) peak = Math.max(peak, this.#levelAt(near));
    return peak;
  }
}
