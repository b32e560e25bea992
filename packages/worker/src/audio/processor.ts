import { type AudioFormat, Converter, decodeInto, pcm16 } from '@trunkline/audio';
import { SileroVad, type VadStream } from '@trunkline/inference/vad';
import { type Batch, type BatchResult, ChunkWriter, readChunks } from './batch.ts';
import { openTranscoder, type Transcoder } from './packing/index.ts';

interface Detector {
  readonly id: number;
  readonly format: AudioFormat;
  /** Absent where the model takes the line's rate, and a sample cannot be split. */
  readonly converter: Converter | undefined;
  readonly stream: VadStream;
  due: boolean;
}

const USUAL_FRAME_SAMPLES = 160;

/** The pool thread's side. Filter and model state stay here, so a batch carries audio only. */
export class AudioProcessor {
  readonly #vad: SileroVad;
  readonly #detectors = new Map<number, Detector>();
  readonly #converters = new Map<number, Transcoder>();
  readonly #output = new ChunkWriter();
  readonly #usualFrame = new Float32Array(USUAL_FRAME_SAMPLES);

  private constructor(vad: SileroVad) {
    this.#vad = vad;
  }

  static async load(modelsDir: string): Promise<AudioProcessor> {
    return new AudioProcessor(await SileroVad.load(modelsDir));
  }

  async process(batch: Batch): Promise<BatchResult> {
    for (const { id, from, to } of batch.open) {
      if (to) this.#converters.set(id, await openTranscoder(from, to));
      else this.#openDetector(id, from);
    }
    const due: Detector[] = [];
    readChunks(batch.chunks, (id, audio) => {
      const detector = this.#detectors.get(id);
      if (detector) this.#feed(detector, audio, due);
      else this.#emit(id, this.#converters.get(id)?.push(audio));
    });
    for (const id of batch.finish) this.#emit(id, this.#converters.get(id)?.flush());
    for (const id of [...batch.finish, ...batch.close]) {
      this.#detectors.delete(id);
      this.#converters.delete(id);
    }

    const windows: number[] = [];
    await this.#vad.run(
      due.map((detector) => detector.stream),
      (index, probability, level) => windows.push(due[index]?.id ?? -1, probability, level),
    );
    for (const detector of due) detector.due = false;
    return { windows: Float64Array.from(windows), chunks: this.#output.take() };
  }

  #openDetector(id: number, from: AudioFormat): void {
    const rate = from.sampleRate < 16000 ? 8000 : 16000;
    const direct = from.sampleRate === rate && from.encoding !== 'pcm16';
    const format = direct ? from : pcm16(rate);
    const converter = direct ? undefined : new Converter(from, format);
    this.#detectors.set(id, { id, format, converter, stream: this.#vad.createStream(rate), due: false });
  }

  #feed(detector: Detector, audio: Uint8Array, due: Detector[]): void {
    const bytes = detector.converter ? detector.converter.push(audio) : audio;
    const count = detector.converter ? bytes.length / 2 : bytes.length;
    const samples = count === USUAL_FRAME_SAMPLES ? this.#usualFrame : new Float32Array(count);
    decodeInto(detector.format, bytes, samples, 0);
    detector.stream.write(samples);
    if (detector.due || !detector.stream.hasWindow) return;
    detector.due = true;
    due.push(detector);
  }

  #emit(id: number, audio: Uint8Array | undefined): void {
    if (audio?.length) this.#output.write(id, audio);
  }
}
