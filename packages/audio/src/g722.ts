// ITU-T G.722 at 64 kbit/s. Each byte codes two 16 kHz samples: 2 bits for the band over 4 kHz, then 6 for the band under it.
import { clamp, SubBand } from './g722-band.ts';

const { imul } = Math;
const mirrored = (half: number[]) => [...half, ...half.toReversed()];
const negated = (values: number[]) => values.map((value) => -value);

/** The quadrature mirror filter, which splits the bands and joins them again. */
const QMF = Int32Array.from(mirrored([3, -11, -11, 53, 12, -156, 32, 362, -210, -805, 951, 3876]));
const HISTORY = QMF.length - 2;

/** The low band's decision levels, in steps scaled by 2^12. */
const LOW_BOUNDS = Int16Array.from([
  35, 72, 110, 150, 190, 233, 276, 323, 370, 422, 473, 530, 587, 650, 714, 786, 858, 940, 1023, 1121, 1219, 1339, 1458,
  1612, 1765, 1980, 2195, 2557, 2919,
]);
const HIGH_BOUND = 564;

const FINE = [
  24808, 21904, 19008, 16704, 14984, 13512, 12280, 11192, 10232, 9360, 8576, 7856, 7192, 6576, 6000, 5456, 4944, 4464,
  4008, 3576, 3168, 2776, 2400, 2032, 1688, 1360, 1040, 728,
];
const COARSE = [20456, 12896, 8968, 6288, 4240, 2584, 1200];
const GROWTH = [3042, 1198, 538, 334, 172, 58, -30];

/** These tables are indexed by code. The low band is decoded with all six bits, and adapts on the first four. */
const LOW_DECODED = Int16Array.from([-136, -136, -136, -136, ...negated(FINE), ...FINE, 432, 136, -432, -136]);
const LOW_LEVELS = Int16Array.from([0, ...negated(COARSE), ...COARSE, 0]);
const LOW_GROWTH = Int16Array.from([-60, ...GROWTH, ...GROWTH, -60]);
const HIGH_LEVELS = Int16Array.from([-7408, -1616, 7408, 1616]);
const HIGH_GROWTH = Int16Array.from([798, -214, 798, -214]);

const BLOCK = 160;
/** The stream's history, followed by one block. Coding is synchronous, so all streams share this array. */
const window = new Int32Array(HISTORY + 2 * BLOCK);

/** The filter's even or odd taps, over the window from `at`. */
function halfFilter(at: number, parity: 0 | 1): number {
  let sum = 0;
  for (let tap: number = parity; tap < QMF.length; tap += 2) {
    sum = (sum + imul(window[at + tap] as number, QMF[tap] as number)) | 0;
  }
  return sum;
}

class Coder {
  protected readonly low = new SubBand(18432, 8);
  protected readonly high = new SubBand(22528, 10);
  readonly #history = new Int32Array(HISTORY);

  /** Calls `code` for each block of up to 160 bytes, with the window ready for it. */
  protected inBlocks(bytes: number, code: (from: number, to: number) => void): void {
    for (let from = 0; from < bytes; from += BLOCK) {
      const count = Math.min(BLOCK, bytes - from);
      window.set(this.#history);
      code(from, from + count);
      for (let i = 0; i < HISTORY; i++) this.#history[i] = window[2 * count + i] as number;
    }
  }

  protected adapt(code: number): void {
    this.low.adapt(LOW_LEVELS[(code >> 2) & 15] as number, LOW_GROWTH[(code >> 2) & 15] as number);
    this.high.adapt(HIGH_LEVELS[code >> 6] as number, HIGH_GROWTH[code >> 6] as number);
  }
}

function quantiseLow(error: number, step: number): number {
  const size = error < 0 ? ~error : error;
  let interval = 0;
  while (interval < LOW_BOUNDS.length && size >= ((LOW_BOUNDS[interval] as number) * step) >> 12) interval++;
  return (error >= 0 ? 61 : interval < 2 ? 63 : 33) - interval;
}

function quantiseHigh(error: number, step: number): number {
  const small = (error < 0 ? ~error : error) < (HIGH_BOUND * step) >> 12;
  return (error < 0 ? 0 : 2) + (small ? 1 : 0);
}

export class G722Encoder extends Coder {
  /** Codes 16 kHz PCM16 into `target`, a byte for every four, and returns how many it wrote. */
  encode(pcm: Uint8Array, target: Uint8Array): number {
    const { low, high } = this;
    this.inBlocks(pcm.length >> 2, (from, to) => {
      for (let i = HISTORY, at = 4 * from; at < 4 * to; i++, at += 2) {
        window[i] = (((pcm[at] as number) | ((pcm[at + 1] as number) << 8)) << 16) >> 16;
      }
      for (let n = from, at = 0; n < to; n++, at += 2) {
        const even = halfFilter(at, 0);
        const odd = halfFilter(at, 1);
        const lowCode = quantiseLow(((odd + even) >> 14) - low.estimate, low.step);
        const code = (quantiseHigh(((odd - even) >> 14) - high.estimate, high.step) << 6) | lowCode;
        target[n] = code;
        this.adapt(code);
      }
    });
    return pcm.length >> 2;
  }
}

export class G722Decoder extends Coder {
  /** Writes 16 kHz PCM16 into `target`, four bytes for each of `codes`, and returns how many it wrote. */
  decode(codes: Uint8Array, target: Uint8Array): number {
    const { low, high } = this;
    this.inBlocks(codes.length, (from, to) => {
      for (let n = from, at = 0; n < to; n++, at += 2) {
        const code = codes[n] as number;
        const lowSample = clamp(low.estimate + ((low.step * (LOW_DECODED[code & 63] as number)) >> 15), 16384);
        const highSample = clamp(high.estimate + ((high.step * (HIGH_LEVELS[code >> 6] as number)) >> 15), 16384);
        this.adapt(code);
        window[HISTORY + at] = lowSample + highSample;
        window[HISTORY + at + 1] = lowSample - highSample;
        const first = clamp(halfFilter(at, 1) >> 11, 32768);
        const second = clamp(halfFilter(at, 0) >> 11, 32768);
        target[4 * n] = first;
        target[4 * n + 1] = first >> 8;
        target[4 * n + 2] = second;
        target[4 * n + 3] = second >> 8;
      }
    });
    return 4 * codes.length;
  }
}
