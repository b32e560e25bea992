/** A polyphase low-pass filter: one short filter for each position that an output can have between two inputs. */
export interface FilterBank {
  /** Every `up` outputs use `down` inputs. */
  readonly up: number;
  readonly down: number;
  /** Inputs that one output depends on, half of them ahead of it. */
  readonly taps: number;
  /** There are `up` rows, unless the rates have so little in common that nearby positions must share a row. */
  readonly rows: number;
  /** `rows` rows of `taps` weights. Row p serves an output p/rows of a sample after input `taps / 2 - 1`. */
  readonly weights: Float64Array;
}

/** The share of the lower rate's band that passes unchanged: 3,400 Hz on a telephone line. */
const PASSBAND = 0.85;
const STOPBAND_DB = 84;
/** Rounding an output's position to one of this many, per sample of the lower rate, errs by less than -90 dB. */
const MAX_POSITIONS = 32_768;
/** The kernels read taps in groups of this many. */
const TAP_GROUP = 4;
const MAX_CACHED_WEIGHTS = 4_000_000;

const banks = new Map<string, FilterBank>();
let cachedWeights = 0;

/** Streams between the same two rates share one bank. */
export function filterBank(fromRate: number, toRate: number): FilterBank {
  const divisor = greatestCommonDivisor(fromRate, toRate);
  const up = toRate / divisor;
  const down = fromRate / divisor;
  const key = `${up}/${down}`;
  const cached = banks.get(key);
  if (cached) return cached;

  const bank = design(up, down);
  cachedWeights += bank.weights.length;
  if (cachedWeights > MAX_CACHED_WEIGHTS) {
    banks.clear();
    cachedWeights = bank.weights.length;
  }
  banks.set(key, bank);
  return bank;
}

/** True among 8, 16, 24 and 48 kHz, where even a short chunk uses each row many times. */
export function isSimpleRatio(first: number, second: number): boolean {
  return Math.max(first, second) <= 6 * greatestCommonDivisor(first, second);
}

/** A Kaiser-windowed sinc whose stop band starts at the lower rate's Nyquist frequency. */
function design(up: number, down: number): FilterBank {
  const nyquist = Math.min(1, up / down);
  const cutoff = (nyquist * (1 + PASSBAND)) / 2;
  const length = (STOPBAND_DB - 7.95) / (2.285 * Math.PI * nyquist * (1 - PASSBAND));
  const beta = 0.1102 * (STOPBAND_DB - 8.7);
  const group = isSimpleRatio(up, down) ? TAP_GROUP * down : TAP_GROUP;
  const taps = group * Math.ceil(length / group);
  const rows = Math.min(up, Math.ceil(MAX_POSITIONS * nyquist));
  const gain = cutoff / besselI0(beta);

  const weights = new Float64Array(rows * taps).map((_, index) => {
    const distance = (index % taps) - (taps / 2 - 1) - Math.floor(index / taps) / rows;
    return gain * sinc(cutoff * distance) * besselI0(beta * Math.sqrt(1 - ((2 * distance) / taps) ** 2));
  });
  return { up, down, taps, rows, weights };
}

function sinc(x: number): number {
  return x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x);
}

function besselI0(x: number): number {
  let sum = 1;
  for (let k = 1, term = 1; term > 1e-12 * sum; k++) {
    term *= (x * x) / (4 * k * k);
    sum += term;
  }
  return sum;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
