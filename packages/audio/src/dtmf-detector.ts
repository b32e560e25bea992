import { decodeInto } from './codec.ts';
import { COLUMN_HZ, KEYS, ROW_HZ } from './dtmf.ts';
import { type AudioFormat, bytesPerSample } from './format.ts';

const RATE = 8000;
/** A block is 10 ms, so a tone or a pause of 40 ms always covers three whole blocks, and one of 23 ms two. */
const BLOCK = 80;
const BLOCKS_TO_DECIDE = 3;
const WINDOW = BLOCKS_TO_DECIDE * BLOCK;

const ratioOf = (decibels: number) => 10 ** (decibels / 10);
/** The mean square of the faintest frequency that counts, which is about -39 dBm0. */
const MIN_POWER = ratioOf(-45);
/**
 * Twist is the difference in level between the two frequencies. ITU-T Q.24 asks for 8 dB one way and 4 dB the other,
 * and the rest allows for error in measuring.
 */
const TWIST = { min: ratioOf(-9.5), max: ratioOf(5.5) };
/** Q.24 accepts a frequency that is 1.5% off, and refuses one that is 3.5% off. */
const DEVIATION = { max: 0.025, step: 0.0025 };
/** The share of the power that the two frequencies must have. Speech spreads its power over many harmonics. */
const MIN_SHARE = { block: 0.6, window: 0.86 };
/** A key is still down while both of its frequencies keep this share of their power, whatever else is heard. */
const HELD_SHARE = 1 / 8;
/** The correlation of neighbouring samples in any key's tone. That of most speech is higher. */
const CORRELATION = { min: 0.25, max: 0.87 };

const FREQUENCIES = [...ROW_HZ, ...COLUMN_HZ];
const COLUMNS_AT = ROW_HZ.length;
const NO_KEY = -1;
/** Stands for a key that has been reported already, whichever key is found first. */
const ANY_KEY = -2;

const coefficientOf = (hz: number) => 2 * Math.cos((2 * Math.PI * hz) / RATE);
const COEFFICIENTS = Float64Array.from(FREQUENCIES, coefficientOf);

// Detection is synchronous, so every stream shares these.
const decoded = new Float32Array(4096);
const ordered = new Float32Array(WINDOW);
const powers = new Float64Array(FREQUENCIES.length);

/** The mean square of one frequency in the `ordered` window, by Goertzel's algorithm. */
function powerAt(hz: number): number {
  const coefficient = coefficientOf(hz);
  let last = 0;
  let before = 0;
  for (let i = 0; i < WINDOW; i++) {
    const next = (ordered[i] as number) - before + coefficient * last;
    before = last;
    last = next;
  }
  return goertzelPower(coefficient, last, before, WINDOW);
}

function goertzelPower(coefficient: number, last: number, before: number, length: number): number {
  return (2 * (last * last + before * before - coefficient * last * before)) / (length * length);
}

/** The power of the peak next to `hz` in the `ordered` window, or 0 if that peak is too far off. */
function peakNear(hz: number): number {
  let peak = powerAt(hz);
  const step = powerAt(hz * (1 + DEVIATION.step)) > peak ? DEVIATION.step : -DEVIATION.step;
  for (let deviation = step; Math.abs(deviation) <= DEVIATION.max; deviation += step) {
    const power = powerAt(hz * (1 + deviation));
    if (power <= peak) return peak;
    peak = power;
  }
  return 0;
}

/** Fills `powers` for one block. The filters run two at a time, since each step of one waits for its last. */
function measureBlock(samples: Float32Array, start: number): void {
  for (let row = 0; row < COLUMNS_AT; row++) {
    const low = COEFFICIENTS[row] as number;
    const high = COEFFICIENTS[COLUMNS_AT + row] as number;
    let lowLast = 0;
    let lowBefore = 0;
    let highLast = 0;
    let highBefore = 0;
    for (let i = start; i < start + BLOCK; i += 2) {
      const first = samples[i] as number;
      const second = samples[i + 1] as number;
      lowBefore = first - lowBefore + low * lowLast;
      highBefore = first - highBefore + high * highLast;
      lowLast = second - lowLast + low * lowBefore;
      highLast = second - highLast + high * highBefore;
    }
    powers[row] = goertzelPower(low, lowLast, lowBefore, BLOCK);
    powers[COLUMNS_AT + row] = goertzelPower(high, highLast, highBefore, BLOCK);
  }
}

function strongestFrom(first: number): number {
  let strongest = first;
  for (let i = first + 1; i < first + COLUMNS_AT; i++) {
    if ((powers[i] as number) > (powers[strongest] as number)) strongest = i;
  }
  return strongest;
}

const rowOf = (key: number) => key >> 2;
const columnOf = (key: number) => COLUMNS_AT + (key & 3);

/**
 * Finds key presses in audio, within the limits of ITU-T Q.24. Each 10 ms block gets a rough and
 * cheap test. Only when three in a row suggest one key are their 30 ms measured exactly.
 */
export class DtmfDetector {
  readonly #format: AudioFormat;
  readonly #onKey: (key: string) => void;
  /** This many samples are averaged into one at 8 kHz. */
  readonly #stride: number;
  /** A ring of the last three blocks. */
  readonly #window = new Float32Array(WINDOW);
  #at = 0;
  #sum = 0;
  #summed = 0;
  #candidate = NO_KEY;
  #candidateBlocks = 0;
  #held: number;
  #heldRowPower = 0;
  #heldColumnPower = 0;
  #missedBlocks = 0;

  /** With `midTone`, the audio begins within a tone that another detector has reported. */
  constructor(format: AudioFormat, onKey: (key: string) => void, midTone = false) {
    if (format.sampleRate % RATE !== 0) throw new RangeError(`Key tones cannot be found at ${format.sampleRate} Hz.`);
    this.#format = format;
    this.#onKey = onKey;
    this.#stride = format.sampleRate / RATE;
    this.#held = midTone ? ANY_KEY : NO_KEY;
  }

  /** True while the last key that was reported is still down. */
  get sounding(): boolean {
    return this.#held !== NO_KEY;
  }

  /** Takes any number of whole samples. */
  push(audio: Uint8Array): void {
    const maxBytes = decoded.length * bytesPerSample(this.#format);
    for (let from = 0; from < audio.length; from += maxBytes) {
      const piece = audio.length > maxBytes ? audio.subarray(from, from + maxBytes) : audio;
      const count = decodeInto(this.#format, piece, decoded);
      const keys = this.#scan(this.#stride === 1 ? count : this.#decimate(count));
      // The listener may play audio, which another detector then reads into the shared arrays.
      if (keys) for (const key of keys) this.#onKey(key);
    }
  }

  /** Brings `decoded` down to 8 kHz in place, and returns how many samples are left. */
  #decimate(count: number): number {
    const stride = this.#stride;
    let sum = this.#sum;
    let summed = this.#summed;
    let kept = 0;
    for (let i = 0; i < count; i++) {
      sum += decoded[i] as number;
      if (++summed < stride) continue;
      decoded[kept++] = sum / stride;
      sum = summed = 0;
    }
    this.#sum = sum;
    this.#summed = summed;
    return kept;
  }

  /** Returns the keys that went down in the first `count` samples of `decoded`. */
  #scan(count: number): string {
    const window = this.#window;
    let keys = '';
    for (let i = 0; i < count; ) {
      let at = this.#at;
      const blockEnd = at - (at % BLOCK) + BLOCK;
      for (const stop = Math.min(count, i + blockEnd - at); i < stop; ) window[at++] = decoded[i++] as number;
      this.#at = at % WINDOW;
      if (at === blockEnd && this.#beginsPress(blockEnd - BLOCK)) keys += KEYS[this.#held];
    }
    return keys;
  }

  #beginsPress(blockStart: number): boolean {
    const key = this.#suggestedKey(blockStart);
    this.#candidateBlocks = key === this.#candidate ? this.#candidateBlocks + 1 : 1;
    this.#candidate = key;
    if (this.sounding) this.#followHeldKey(key);
    if (key === NO_KEY || key === this.#held || this.#candidateBlocks < BLOCKS_TO_DECIDE) return false;
    if (!this.#windowHolds(key)) return false;
    this.#hold(key);
    return true;
  }

  /** The cheap test of one block. While a key is down, this always fills `powers` for the block. */
  #suggestedKey(start: number): number {
    const window = this.#window;
    let energy = 0;
    let correlation = 0;
    let previous = 0;
    for (let i = start; i < start + BLOCK; i++) {
      const sample = window[i] as number;
      energy += sample * sample;
      correlation += sample * previous;
      previous = sample;
    }
    const plausible =
      energy > BLOCK * MIN_POWER && correlation > CORRELATION.min * energy && correlation < CORRELATION.max * energy;
    if (!plausible && !this.sounding) return NO_KEY;
    measureBlock(window, start);
    const row = strongestFrom(0);
    const column = strongestFrom(COLUMNS_AT);
    const share = (BLOCK * ((powers[row] as number) + (powers[column] as number))) / energy;
    return plausible && share > MIN_SHARE.block ? COLUMNS_AT * row + column - COLUMNS_AT : NO_KEY;
  }

  /** The exact test, over the last three blocks. */
  #windowHolds(key: number): boolean {
    let power = 0;
    for (let i = 0; i < WINDOW; i++) {
      const sample = this.#window[(this.#at + i) % WINDOW] as number;
      ordered[i] = sample;
      power += (sample * sample) / WINDOW;
    }
    const row = peakNear(FREQUENCIES[rowOf(key)] as number);
    const column = row > MIN_POWER ? peakNear(FREQUENCIES[columnOf(key)] as number) : 0;
    const balanced = column > TWIST.min * row && column < TWIST.max * row;
    return column > MIN_POWER && balanced && row + column > MIN_SHARE.window * power;
  }

  #hold(key: number): void {
    this.#held = key;
    this.#heldRowPower = powers[rowOf(key)] as number;
    this.#heldColumnPower = powers[columnOf(key)] as number;
    this.#missedBlocks = 0;
  }

  #followHeldKey(suggested: number): void {
    const held = this.#held;
    const lasts =
      held >= 0 &&
      (powers[rowOf(held)] as number) > HELD_SHARE * this.#heldRowPower &&
      (powers[columnOf(held)] as number) > HELD_SHARE * this.#heldColumnPower;
    if (held === ANY_KEY && suggested !== NO_KEY) this.#hold(suggested);
    else if (lasts || suggested === held) this.#missedBlocks = 0;
    else if (++this.#missedBlocks >= BLOCKS_TO_DECIDE) this.#held = NO_KEY;
  }
}
