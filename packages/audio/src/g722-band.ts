// ITU-T G.722, sections 3.5 and 3.6: the adaptive step size and predictor that each sub-band has.

const { max, min } = Math;

/** 2^(i/32), scaled by 2048. */
const STEP_MANTISSAS = Int16Array.from({ length: 32 }, (_, i) => Math.round(2048 * 2 ** (i / 32)));

export function clamp(value: number, limit: number): number {
  return max(-limit, min(value, limit - 1));
}

/**
 * Updates one coefficient of the predictor's zero section: the weight decays, and moves by whether the two differences
 * agree in sign.
 */
function adaptZero(weight: number, nudge: number, difference: number, earlier: number): number {
  return ((weight * 255) >> 8) + ((difference ^ earlier) < 0 ? -nudge : nudge);
}

/**
 * The ADPCM state of one sub-band. An encoder and its decoder each update one from the same codes, and so stay in step.
 */
export class SubBand {
  /** The next sample, as predicted. */
  estimate = 0;
  step: number;
  readonly #maxLogStep: number;
  readonly #stepShift: number;
  #logStep = 0;
  #zeroEstimate = 0;
  #pole1 = 0;
  #pole2 = 0;
  #partial1 = 0;
  #partial2 = 0;
  #lastDoubled = 0;
  readonly #zeros = new Int32Array(6);
  readonly #differences = new Int32Array(6);

  constructor(maxLogStep: number, stepShift: number) {
    this.#maxLogStep = maxLogStep;
    this.#stepShift = stepShift;
    this.step = (2048 >> stepShift) << 2;
  }

  /** `level` is the quantised difference in steps, scaled by 2^15; `growth` is what its code adds to the step's logarithm. */
  adapt(level: number, growth: number): void {
    const difference = (this.step * level) >> 15;
    const logStep = max(0, min(((this.#logStep * 127) >> 7) + growth, this.#maxLogStep));
    this.#logStep = logStep;
    this.step = (((STEP_MANTISSAS[(logStep >> 6) & 31] as number) << (logStep >> 11)) >> this.#stepShift) << 2;

    const partial = this.#zeroEstimate + difference;
    const agrees1 = (partial ^ this.#partial1) >= 0;
    const agrees2 = (partial ^ this.#partial2) >= 0;
    this.#partial2 = this.#partial1;
    this.#partial1 = partial;
    const pull = clamp(agrees1 ? -clamp(this.#pole1 << 2, 32768) : this.#pole1 << 2, 32768) >> 7;
    const pole2 = max(-12288, min(pull + (agrees2 ? 128 : -128) + ((this.#pole2 * 127) >> 7), 12288));
    const stable = 15360 - pole2;
    const pole1 = max(-stable, min((agrees1 ? 192 : -192) + ((this.#pole1 * 255) >> 8), stable));
    this.#pole1 = pole1;
    this.#pole2 = pole2;

    const zeros = this.#zeros;
    const differences = this.#differences;
    const nudge = difference === 0 ? 0 : 128;
    let zeroEstimate = 0;
    for (let tap = 0, newer = difference; tap < 6; tap++) {
      const older = differences[tap] as number;
      const weight = adaptZero(zeros[tap] as number, nudge, difference, older);
      zeros[tap] = weight;
      differences[tap] = newer;
      zeroEstimate += (weight * newer) >> 14;
      newer = older;
    }

    const doubled = clamp((this.estimate + difference) << 1, 32768);
    const poleEstimate = clamp(((pole1 * doubled) >> 15) + ((pole2 * this.#lastDoubled) >> 15), 32768);
    this.#lastDoubled = doubled;
    this.#zeroEstimate = clamp(zeroEstimate, 32768);
    this.estimate = clamp(poleEstimate + this.#zeroEstimate, 32768);
  }
}
