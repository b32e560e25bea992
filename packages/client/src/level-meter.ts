/** The level is measured only when it is read, so a page that shows no meter pays nothing. */
export class LevelMeter {
  readonly node: AnalyserNode;
  readonly #samples = new Float32Array(1024);

  constructor(context: BaseAudioContext) {
    this.node = new AnalyserNode(context, { fftSize: this.#samples.length });
  }

  /** The RMS level of the last few hundredths of a second, from 0 to 1. */
  get level(): number {
    this.node.getFloatTimeDomainData(this.#samples);
    return Math.hypot(...this.#samples) / Math.sqrt(this.#samples.length);
  }
}
