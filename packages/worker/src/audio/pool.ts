import { type AudioFormat, Converter, type PackedFormat, sameFormat } from '@trunkline/audio';
import type { AudioSink, AudioWork, Conversion } from '@trunkline/conversation';
import type { Logger } from 'pino';
import { Piscina } from 'piscina';
import { type Batch, type BatchResult, ChunkWriter, readChunks, type StreamSpec } from './batch.ts';

/** Past this much waiting audio, the VAD skips frames. Conversions never do. */
const MAX_WAITING_BYTES = 16 * 1024 * 1024;

interface Stream {
  readonly spec: StreamSpec;
  readonly onWindow?: (probability: number, level: number) => void;
  readonly onAudio?: (audio: Uint8Array) => void;
  onFinished?: () => void;
}

function passThrough(format: AudioFormat, onAudio: (audio: Uint8Array) => void): Conversion {
  let converter: Converter | undefined = new Converter(format, format);
  return {
    write(audio) {
      const whole = converter?.push(audio);
      if (whole?.length) onAudio(whole);
    },
    finish(done) {
      if (converter) done();
      converter = undefined;
    },
    close() {
      converter = undefined;
    },
  };
}

/** Sends every call's VAD and resampling to the pool thread, one batch at a time. */
export class AudioPool implements AudioWork {
  readonly #piscina: Piscina<Batch, BatchResult>;
  readonly #log: Logger;
  readonly #streams = new Map<number, Stream>();
  readonly #chunks = new ChunkWriter();
  #open: StreamSpec[] = [];
  #finish: number[] = [];
  #close: number[] = [];
  #nextId = 0;
  #runningSince: number | undefined;
  #urgent = false;
  #closed = false;

  constructor(threadFile: string, modelsDir: string, log: Logger) {
    // One thread: a worker owns one core, and streams' state must stay where it is.
    this.#piscina = new Piscina({ filename: threadFile, minThreads: 1, maxThreads: 1, workerData: { modelsDir } });
    this.#piscina.on('error', (error) => log.error({ err: error }, 'The audio thread failed'));
    this.#log = log;
  }

  /** Resolves once the model has loaded. */
  async ready(): Promise<void> {
    await this.#piscina.run({ open: [], chunks: new Uint8Array(), finish: [], close: [] });
  }

  get waitingBytes(): number {
    return this.#chunks.length;
  }

  /** How long the batch in the pool has taken so far. */
  backlogMs(now: number): number {
    return now - (this.#runningSince ?? now);
  }

  detectVoice(format: AudioFormat, onWindow: (probability: number, level: number) => void): AudioSink {
    const { id } = this.#add({ spec: { id: this.#takeId(), from: format }, onWindow }).spec;
    return {
      write: (audio) => {
        if (this.#chunks.length < MAX_WAITING_BYTES) this.#chunks.write(id, audio);
      },
      close: () => this.#remove(id),
    };
  }

  convert(from: PackedFormat, to: PackedFormat, onAudio: (audio: Uint8Array) => void, live = false): Conversion {
    if (sameFormat(from, to) && from.packing === to.packing) return passThrough(from, onAudio);
    const stream = this.#add({ spec: { id: this.#takeId(), from, to }, onAudio });
    const { id } = stream.spec;
    let written = false;
    return {
      write: (audio) => {
        this.#chunks.write(id, audio);
        // A caller is waiting for a stream's first audio, so it does not wait for the tick.
        if (live || !written) this.#hurry();
        written = true;
      },
      finish: (done) => {
        stream.onFinished = done;
        this.#finish.push(id);
        this.#hurry();
      },
      close: () => this.#remove(id),
    };
  }

  /** Called every tick. While a batch is in the pool, the next one grows. */
  flush(): void {
    const idle = this.#chunks.length + this.#finish.length + this.#close.length === 0;
    if (idle || this.#closed || this.#runningSince !== undefined) return;
    const chunks = this.#chunks.take();
    const batch: Batch = { open: this.#open, chunks, finish: this.#finish, close: this.#close };
    this.#open = [];
    this.#finish = [];
    this.#close = [];
    this.#urgent = false;
    this.#runningSince = performance.now();
    void this.#piscina
      .run(batch, { transferList: [chunks.buffer] })
      .then(
        (result) => this.#deliver(result),
        (error: unknown) => this.#reopenStreams(error),
      )
      .finally(() => this.#completed(batch));
  }

  /** Stopping the thread in the middle of an inference would abort the process, so this waits. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#piscina.close();
  }

  #takeId(): number {
    this.#nextId = (this.#nextId + 1) >>> 0;
    return this.#nextId;
  }

  #add(stream: Stream): Stream {
    this.#streams.set(stream.spec.id, stream);
    this.#open.push(stream.spec);
    return stream;
  }

  #remove(id: number): void {
    if (this.#streams.delete(id)) this.#close.push(id);
  }

  #hurry(): void {
    if (!this.#urgent) setImmediate(() => this.flush());
    this.#urgent = true;
  }

  #deliver({ windows, chunks }: BatchResult): void {
    for (let at = 0; at < windows.length; at += 3) {
      try {
        this.#streams.get(windows[at] as number)?.onWindow?.(windows[at + 1] as number, windows[at + 2] as number);
      } catch (error) {
        this.#listenerFailed(error);
      }
    }
    readChunks(chunks, (id, audio) => {
      try {
        // A copy, since a view would keep every other call's audio in memory for as long as it is queued.
        this.#streams.get(id)?.onAudio?.(audio.slice());
      } catch (error) {
        this.#listenerFailed(error);
      }
    });
  }

  #completed({ finish }: Batch): void {
    this.#runningSince = undefined;
    for (const id of finish) {
      const stream = this.#streams.get(id);
      this.#streams.delete(id);
      try {
        stream?.onFinished?.();
      } catch (error) {
        this.#listenerFailed(error);
      }
    }
    if (this.#urgent) this.flush();
  }

  #listenerFailed(error: unknown): void {
    this.#log.error({ err: error }, 'A call failed to take its audio');
  }

  /** piscina replaces a dead thread, and the new one knows no streams. */
  #reopenStreams(error: unknown): void {
    this.#log.error({ err: error }, 'A batch of audio was lost');
    this.#open = [...this.#streams.values()].map((stream) => stream.spec);
  }
}
