import { decode } from '@trunkline/audio';
import { LevelMeter } from './level-meter.ts';
import { SPEAKER_FORMAT } from './protocol.ts';

/** Sound after silence starts this late, which covers the audio thread's block and a little network jitter. */
const START_DELAY_MS = 60;

/**
 * Plays chunks end to end. The context runs at the wire's rate and each chunk starts on the exact sample at which
 * the last ends, so the browser resamples one unbroken stream and no join clicks.
 */
export class Speaker {
  readonly #context = new AudioContext({ sampleRate: SPEAKER_FORMAT.sampleRate });
  readonly #meter = new LevelMeter(this.#context);
  /** Chunks that have not finished, oldest first, each with what waits for its end. */
  #playing: { source: AudioBufferSourceNode; waiting: (() => void)[] }[] = [];
  #nextSample = 0;

  constructor() {
    this.#meter.node.connect(this.#context.destination);
  }

  get level(): number {
    return this.#meter.level;
  }

  /** Browsers suspend an audio context that was made outside a click until the page is given the microphone. */
  wake(): void {
    void this.#context.resume();
  }

  play(audio: Uint8Array): void {
    const samples = decode(SPEAKER_FORMAT, audio);
    if (samples.length === 0) return;
    const { sampleRate, currentTime } = this.#context;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate });
    buffer.copyToChannel(samples, 0);

    if (this.#nextSample <= currentTime * sampleRate) {
      this.#nextSample = Math.round((currentTime + START_DELAY_MS / 1000) * sampleRate);
    }
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.onended = () => this.#finish(this.#playing.findIndex((chunk) => chunk.source === source) + 1);
    source.connect(this.#meter.node);
    source.start(this.#nextSample / sampleRate);
    this.#nextSample += samples.length;
    this.#playing.push({ source, waiting: [] });
  }

  /** Runs `action` once all that was given so far has played, or has been cleared. */
  afterPlayback(action: () => void): void {
    const last = this.#playing.at(-1);
    if (last) last.waiting.push(action);
    else action();
  }

  clear(): void {
    for (const { source } of this.#playing) source.stop();
    this.#nextSample = 0;
    this.#finish(this.#playing.length);
  }

  close(): void {
    this.#playing = [];
    void this.#context.close();
  }

  #finish(count: number): void {
    for (const { waiting } of this.#playing.splice(0, count)) for (const action of waiting) action();
  }
}
