import { bytesPerSample, isSimpleRatio, type PackedFormat } from '@trunkline/audio';
import { BatchConverter } from '@trunkline/inference/batch-converter';
import { SileroVad } from '@trunkline/inference/vad';
import { type Batch, type BatchResult, ChunkWriter, readChunks, type StreamSpec } from './batch.ts';
import { openTranscoder, type Transcoder } from './packing/index.ts';
import { type AudioProcessor, openChain } from './processors/chain.ts';
import { AUDIO_PROCESSORS } from './processors/index.ts';
import { VadJob } from './vad-job.ts';

/** Takes a stream's audio. What it makes of that is in the result of the same batch. */
interface Sink {
  write(audio: Uint8Array): void;
  finish(): void;
}

/** A job that turns audio into other audio: a conversion, or the chain of processors. */
interface Transform {
  readonly from: PackedFormat;
  readonly sink: Sink;
  started: boolean;
}

/** Runs the pool's batches in the audio thread. Filter and model state stay here, so a batch carries only audio. */
export class AudioThread {
  readonly #vad: SileroVad;
  readonly #processors: readonly AudioProcessor[];
  readonly #vadJobs = new Map<number, VadJob>();
  readonly #transforms = new Map<number, Transform>();
  /** One for each pair of rates that has been used. Rates are a provider's or a codec's, so there are few. */
  readonly #converters = new Map<string, BatchConverter>();
  readonly #output = new ChunkWriter();
  #failures: { id: number; message: string }[] = [];
  #knowsStreams = false;

  private constructor(vad: SileroVad, processors: readonly AudioProcessor[]) {
    this.#processors = processors;
    this.#vad = vad;
  }

  static async load(modelsDir: string, processors = AUDIO_PROCESSORS): Promise<AudioThread> {
    return new AudioThread(await SileroVad.load(modelsDir), processors);
  }

  /** A stream's own fault is listed in the result. A rejection means that the whole batch is lost. */
  async process(batch: Batch): Promise<BatchResult> {
    if (batch.restart) {
      this.#vadJobs.clear();
      this.#transforms.clear();
      this.#converters.clear();
    } else if (!this.#knowsStreams) throw new Error('The audio thread was replaced, and the new one has no streams.');
    this.#knowsStreams = true;
    this.#output.clear();
    this.#failures = [];
    for (const spec of batch.open) await this.#open(spec).catch((error) => this.#fail(spec.id, error));

    const due: VadJob[] = [];
    readChunks(batch.chunks, (id, audio, position) => {
      try {
        const job = this.#vadJobs.get(id);
        if (job) this.#detect(job, audio, position, due);
        else this.#transform(id, audio, position);
      } catch (error) {
        this.#fail(id, error);
      }
    });
    for (const id of batch.finish) {
      try {
        this.#transforms.get(id)?.sink.finish();
      } catch (error) {
        this.#fail(id, error);
      }
    }
    for (const id of [...batch.finish, ...batch.close]) this.#close(id);
    for (const converter of this.#converters.values()) await converter.run();

    const windows: number[] = [];
    await this.#vad.run(
      due.map((job) => job.stream),
      (index, probability, level) => {
        const job = due[index] as VadJob;
        windows.push(job.id, job.window++, probability, level);
      },
    );
    for (const job of due) job.due = false;
    return { windows: new Float64Array(windows), chunks: this.#output.copy(), failures: this.#failures };
  }

  async #open(spec: StreamSpec): Promise<void> {
    const { id, from } = spec;
    const add = (sink: Sink) => void this.#transforms.set(id, { from, sink, started: false });
    switch (spec.type) {
      case 'vad':
        return void this.#vadJobs.set(id, new VadJob(this.#vad, id, from, 0));
      case 'convert':
        return add(await this.#openConversion(id, from, spec.to));
      case 'process':
        return add(this.#sinkOf(id, { push: openChain(this.#processors, from), flush: () => new Uint8Array(0) }));
    }
  }

  async #openConversion(id: number, from: PackedFormat, to: PackedFormat): Promise<Sink> {
    const rates = [from.sampleRate, to.sampleRate] as const;
    if (from.packing || to.packing || rates[0] === rates[1] || !isSimpleRatio(...rates))
      return this.#sinkOf(id, await openTranscoder(from, to));
    const converter = this.#converters.get(rates.join()) ?? (await BatchConverter.create(...rates));
    this.#converters.set(rates.join(), converter);
    return converter.open(from, to, (audio) => this.#emit(id, audio));
  }

  #sinkOf(id: number, transcoder: Transcoder): Sink {
    return {
      write: (audio) => this.#emit(id, transcoder.push(audio)),
      finish: () => this.#emit(id, transcoder.flush()),
    };
  }

  #detect(known: VadJob, audio: Uint8Array, position: number, due: VadJob[]): void {
    let job = known;
    if (position !== known.position) {
      job = new VadJob(this.#vad, known.id, known.from, position);
      this.#vadJobs.set(known.id, job);
    }
    job.write(audio);
    if (job.due || !job.stream.hasWindow) return;
    job.due = true;
    due.push(job);
  }

  #transform(id: number, audio: Uint8Array, position: number): void {
    const transform = this.#transforms.get(id);
    if (!transform) return;
    const { from, sink, started } = transform;
    transform.started = true;
    // A stream that a dead thread began may go on in the middle of a sample. Padding keeps the samples aligned.
    if (!started && from.packing !== 'ogg-opus') {
      const sampleBytes = from.packing ? Float32Array.BYTES_PER_ELEMENT : bytesPerSample(from);
      sink.write(new Uint8Array(position % sampleBytes));
    }
    sink.write(audio);
  }

  #emit(id: number, audio: Uint8Array): void {
    if (audio.length > 0) this.#output.write(id, audio);
  }

  #fail(id: number, error: unknown): void {
    this.#close(id);
    this.#failures.push({ id, message: `Audio could not be processed: ${String(error)}` });
  }

  #close(id: number): void {
    this.#vadJobs.delete(id);
    this.#transforms.delete(id);
  }
}
