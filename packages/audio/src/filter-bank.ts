/** A low-pass filter cut into one short filter for each position that an output can have between two inputs. */
export interface FilterBank {
  /** Every `up` outputs use `down` inputs. */
  readonly up: number;
  readonly down: number;
  /** Inputs that one output depends on, half of them ahead of it. */
  readonly taps: number;
  /** `up` rows of `taps` weights. Row p serves an output p/up of a sample after input `taps / 2 - 1`. */
  readonly weights: Float64Array;
}

/** The share of the lower rate's band that passes unchanged: 3,400 Hz on a telephone line. */
const PASSBAND = 0.85;
const STOPBAND_DB = 84;
const MAX_CACHED_BANKS = 64;

const banks = new Map<string, FilterBank>();

/** Streams between the same two rates share one bank. */
export function filterBank(fromRate: number, toRate: number): FilterBank {
  const divisor = greatestCommonDivisor(fromRate, toRate);
  const up = toRate / divisor;
  const down = fromRate / divisor;
  const key = `${up}/${down}`;
  const bank = banks.get(key) ?? design(up, down);
  if (banks.size < MAX_CACHED_BANKS) banks.set(key, bank);
  return bank;
}

/** A Kaiser-windowed sinc whose stop band starts at the lower rate's Nyquist frequency. */
function design(up: number, down: number): FilterBank {
  const nyquist = Math.min(1, up / down);
  const cutoff = (nyquist * (1 + PASSBAND)) / 2;
  const halfLength = (STOPBAND_DB - 7.95) / (2.285 * Math.PI * nyquist * (1 - PASSBAND)) / 2;
  const beta = 0.1102 * (STOPBAND_DB - 8.7);
  const taps = 2 * Math.ceil(halfLength);
  const gain = cutoff / besselI0(beta);

  const weights = new Float64Array(up * taps).map((_, index) => {
    const distance = (index % taps) - (taps / 2 - 1) - Math.floor(index / taps) / up;
    return gain * sinc(cutoff * distance) * besselI0(beta * Math.sqrt(1 - ((2 * distance) / taps) ** 2));
  });
  return { up, down, taps, weights };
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
