import { bytesPerSample, type PackedFormat } from '@trunkline/audio';
import { SileroVad } from '@trunkline/inference/vad';
import { type Batch, type BatchResult, ChunkWriter, readChunks, type StreamSpec } from './batch.ts';
import { Detector } from './detector.ts';
import { openTranscoder, type Transcoder } from './packing/index.ts';

interface Conversion {
  readonly from: PackedFormat;
  readonly transcoder: Transcoder;
  started: boolean;
}

/** The pool thread's side. Filter and model state stay here, so a batch carries audio only. */
export class AudioProcessor {
  readonly #vad: SileroVad;
  readonly #detectors = new Map<number, Detector>();
  readonly #conversions = new Map<number, Conversion>();
  readonly #output = new ChunkWriter();
  #failures: { id: number; message: string }[] = [];
  #knowsStreams = false;

  private constructor(vad: SileroVad) {
    this.#vad = vad;
  }

  static async load(modelsDir: string): Promise<AudioProcessor> {
    return new AudioProcessor(await SileroVad.load(modelsDir));
  }

  /** A stream's own fault is listed in the result. A rejection means that the whole batch is lost. */
  async process(batch: Batch): Promise<BatchResult> {
    if (batch.restart) {
      this.#detectors.clear();
      this.#conversions.clear();
    } else if (!this.#knowsStreams) throw new Error('The audio thread was replaced, and the new one has no streams.');
    this.#knowsStreams = true;
    this.#output.clear();
    this.#failures = [];
    for (const spec of batch.open) await this.#open(spec).catch((error) => this.#fail(spec.id, error));

    const due: Detector[] = [];
    readChunks(batch.chunks, (id, audio, position) => {
      try {
        const detector = this.#detectors.get(id);
        if (detector) this.#detect(detector, audio, position, due);
        else this.#convert(id, audio, position);
      } catch (error) {
        this.#fail(id, error);
      }
    });
    for (const id of batch.finish) {
      try {
        this.#emit(id, this.#conversions.get(id)?.transcoder.flush());
      } catch (error) {
        this.#fail(id, error);
      }
    }
    for (const id of [...batch.finish, ...batch.close]) this.#close(id);

    const windows: number[] = [];
    await this.#vad.run(
      due.map((detector) => detector.stream),
      (index, probability, level) => {
        const detector = due[index] as Detector;
        windows.push(detector.id, detector.window++, probability, level);
      },
    );
    for (const detector of due) detector.due = false;
    return { windows: Float64Array.from(windows), chunks: this.#output.copy(), failures: this.#failures };
  }

  async #open({ id, from, to }: StreamSpec): Promise<void> {
    if (to) this.#conversions.set(id, { from, transcoder: await openTranscoder(from, to), started: false });
    else this.#detectors.set(id, new Detector(this.#vad, id, from, 0));
  }

  #detect(known: Detector, audio: Uint8Array, position: number, due: Detector[]): void {
    let detector = known;
    if (position !== known.position) {
      detector = new Detector(this.#vad, known.id, known.from, position);
      this.#detectors.set(known.id, detector);
    }
    detector.write(audio);
    if (detector.due || !detector.stream.hasWindow) return;
    detector.due = true;
    due.push(detector);
  }

  #convert(id: number, audio: Uint8Array, position: number): void {
    const conversion = this.#conversions.get(id);
    if (!conversion) return;
    const { from, transcoder, started } = conversion;
    conversion.started = true;
    // A stream that another thread began may go on in the middle of a sample, and all the rest would be noise.
    if (!started && from.packing !== 'ogg-opus') {
      const sampleBytes = from.packing ? Float32Array.BYTES_PER_ELEMENT : bytesPerSample(from);
      this.#emit(id, transcoder.push(new Uint8Array(position % sampleBytes)));
    }
    this.#emit(id, transcoder.push(audio));
  }

  #emit(id: number, audio: Uint8Array | undefined): void {
    if (audio?.length) this.#output.write(id, audio);
  }

  #fail(id: number, error: unknown): void {
    this.#close(id);
    this.#failures.push({ id, message: `Audio could not be processed: ${String(error)}` });
  }

  #close(id: number): void {
    this.#detectors.delete(id);
    this.#conversions.delete(id);
  }
}
