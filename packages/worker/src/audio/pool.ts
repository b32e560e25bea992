import { isUint8Array } from 'node:util/types';
import { type AudioFormat, Converter, type PackedFormat, sameFormat } from '@trunkline/audio';
import { type AudioSink, type AudioWork, type Conversion, checkedFormat, messageOf } from '@trunkline/core';
import type { Logger } from 'pino';
import { Piscina } from 'piscina';
import { type Batch, type BatchResult, ChunkWriter, readChunks, type StreamSpec } from './batch.ts';
import { opus } from './packing/index.ts';

/** Past this much audio waiting for the VAD, it skips frames. Conversions never do. */
const MAX_WAITING_BYTES = 16 * 1024 * 1024;

type Work = Omit<Batch, 'chunks'>;
type ErrorListener = (error: Error) => void;

interface Stream {
  readonly id: number;
  readonly onWindow?: (probability: number, level: number) => void;
  readonly onAudio?: (audio: Uint8Array) => void;
  readonly onError: ErrorListener | undefined;
  onFinished?: (() => void) | undefined;
  /** Absent if its formats were refused. */
  spec?: StreamSpec;
  writtenBytes: number;
  windows: number;
}

/** Only the known fields, since one value that cannot be sent to the thread would fail the whole batch. */
function checked(format: PackedFormat): PackedFormat {
  const plain = checkedFormat(format);
  const { packing } = format;
  if (packing === undefined) return plain;
  if (packing === 'float32' || packing === 'ogg-opus') return { ...plain, packing };
  throw new TypeError(`The packing of audio must be float32 or ogg-opus, not ${String(packing)}.`);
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
  #chunks = new ChunkWriter();
  /** The audio of the batch in the pool, which is kept in case the batch is lost. */
  #sentChunks = new ChunkWriter();
  #waitingVoiceBytes = 0;
  #open: StreamSpec[] = [];
  #finish: Stream[] = [];
  #close: number[] = [];
  #restart = false;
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
    await this.#piscina.run({ restart: true, open: [], chunks: new Uint8Array(), finish: [], close: [] });
  }

  get waitingBytes(): number {
    return this.#chunks.length;
  }

  /** How long the batch in the pool has taken so far. */
  backlogMs(now: number): number {
    return now - (this.#runningSince ?? now);
  }

  detectVoice(
    format: AudioFormat,
    onWindow: (probability: number, level: number) => void,
    onError?: ErrorListener,
  ): AudioSink {
    const stream = this.#add({ onWindow, onError }, format);
    return {
      write: (audio) => {
        if (this.#waitingVoiceBytes < MAX_WAITING_BYTES) {
          this.#chunks.write(stream.id, audio, stream.writtenBytes);
          this.#waitingVoiceBytes += audio.length;
        }
        stream.writtenBytes += audio.length;
      },
      close: () => this.#remove(stream.id),
    };
  }

  convert(
    from: PackedFormat,
    to: PackedFormat,
    onAudio: (audio: Uint8Array) => void,
    live = false,
    onError?: ErrorListener,
  ): Conversion {
    if (sameFormat(from, to) && from.packing === to.packing) return passThrough(from, onAudio);
    const stream = this.#add({ onAudio, onError }, from, to);
    const { id } = stream;
    // Node unloads a library with the last thread that uses it, and libopus then crashes the process.
    if (from.packing === 'ogg-opus' || to.packing === 'ogg-opus')
      opus().catch((error: unknown) => this.#fail(id, messageOf(error)));
    return {
      write: (audio) => {
        // A user's own voice may give anything, and a wrong length would corrupt every stream after it in the batch.
        if (!isUint8Array(audio)) {
          this.#failSoon(id, 'Audio must be a Uint8Array or a Buffer.');
          return;
        }
        this.#chunks.write(id, audio, stream.writtenBytes);
        // A caller is waiting for a stream's first audio, so it does not wait for the tick.
        if (live || stream.writtenBytes === 0) this.#hurry();
        stream.writtenBytes += audio.length;
      },
      finish: (done) => {
        stream.onFinished = done;
        this.#finish.push(stream);
        this.#hurry();
      },
      close: () => {
        stream.onFinished = undefined;
        this.#remove(id);
      },
    };
  }

  /** Called every tick. While a batch is in the pool, the next one grows. */
  flush(): void {
    const idle = this.#chunks.length + this.#finish.length + this.#close.length === 0;
    if (idle || this.#closed || this.#runningSince !== undefined) return;
    const finishing = this.#finish;
    const work = {
      restart: this.#restart,
      open: this.#open,
      finish: finishing.map(({ id }) => id),
      close: this.#close,
    };
    [this.#sentChunks, this.#chunks] = [this.#chunks, this.#sentChunks];
    this.#chunks.clear();
    this.#waitingVoiceBytes = 0;
    this.#restart = false;
    this.#open = [];
    this.#finish = [];
    this.#close = [];
    this.#urgent = false;
    this.#runningSince = performance.now();
    void this.#run(work)
      .catch((error: unknown) => this.#runAgain(work, error))
      .then(
        (result) => this.#deliver(result),
        (error: unknown) => this.#giveUp(work, error),
      )
      .finally(() => this.#completed(finishing));
  }

  /** Stopping the thread in the middle of an inference would abort the process, so this waits. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#piscina.close();
  }

  #add(listeners: Pick<Stream, 'onWindow' | 'onAudio' | 'onError'>, from: PackedFormat, to?: PackedFormat): Stream {
    this.#nextId = (this.#nextId + 1) >>> 0;
    const id = this.#nextId;
    const stream: Stream = { ...listeners, id, writtenBytes: 0, windows: 0 };
    this.#streams.set(id, stream);
    try {
      stream.spec = { id, from: checked(from), ...(to && { to: checked(to) }) };
      this.#open.push(stream.spec);
    } catch (error) {
      this.#failSoon(id, messageOf(error));
    }
    return stream;
  }

  #remove(id: number): void {
    if (this.#streams.delete(id)) this.#close.push(id);
  }

  #hurry(): void {
    if (!this.#urgent) setImmediate(() => this.flush());
    this.#urgent = true;
  }

  #run(work: Work): Promise<BatchResult> {
    const chunks = this.#sentChunks.copy();
    return this.#piscina.run({ ...work, chunks }, { transferList: [chunks.buffer] });
  }

  /** piscina replaces a dead thread, and the new one knows no streams. */
  #runAgain(work: Work, error: unknown): Promise<BatchResult> {
    this.#log.error({ err: error }, 'A batch of audio failed, and is tried again');
    this.#open = [];
    return this.#run({ ...work, restart: true, open: this.#specs() });
  }

  #specs(): StreamSpec[] {
    return [...this.#streams.values()].flatMap(({ spec }) => spec ?? []);
  }

  /** A VAD takes its lost audio for silence when its next window comes. A conversion cannot do without it. */
  #giveUp({ finish }: Work, error: unknown): void {
    this.#log.error({ err: error }, 'A batch of audio was lost');
    const lost = new Set(finish);
    readChunks(this.#sentChunks.copy(), (id) => lost.add(id));
    for (const id of lost)
      if (this.#streams.get(id)?.onAudio) this.#fail(id, `The audio thread failed: ${messageOf(error)}`);
    this.#restart = true;
    this.#open = this.#specs();
  }

  #deliver({ windows, chunks, failures }: BatchResult): void {
    for (let at = 0; at < windows.length; at += 4) {
      const stream = this.#streams.get(windows[at] as number);
      if (!stream) continue;
      // Listeners count windows to know their position, so those of skipped or lost audio are reported as silence.
      while (stream.windows < (windows[at + 1] as number)) this.#deliverWindow(stream, 0, 0);
      this.#deliverWindow(stream, windows[at + 2] as number, windows[at + 3] as number);
    }
    readChunks(chunks, (id, audio) => {
      try {
        // A copy, since a view would keep every other call's audio in memory for as long as it is queued.
        this.#streams.get(id)?.onAudio?.(audio.slice());
      } catch (error) {
        this.#listenerFailed(error);
      }
    });
    for (const { id, message } of failures) this.#fail(id, message);
  }

  #deliverWindow(stream: Stream, probability: number, level: number): void {
    stream.windows++;
    try {
      if (this.#streams.has(stream.id)) stream.onWindow?.(probability, level);
    } catch (error) {
      this.#listenerFailed(error);
    }
  }

  #completed(finishing: readonly Stream[]): void {
    this.#runningSince = undefined;
    for (const stream of finishing) {
      this.#streams.delete(stream.id);
      try {
        stream.onFinished?.();
      } catch (error) {
        this.#listenerFailed(error);
      }
    }
    if (this.#urgent) this.flush();
  }

  /** The stream's owner is not called from within its own call to the stream. */
  #failSoon(id: number, message: string): void {
    queueMicrotask(() => this.#fail(id, message));
  }

  #fail(id: number, message: string): void {
    const stream = this.#streams.get(id);
    if (!stream) return;
    this.#remove(id);
    const error = new Error(message);
    try {
      if (stream.onError) stream.onError(error);
      else this.#log.error({ err: error }, 'A stream of audio failed');
    } catch (thrown) {
      this.#listenerFailed(thrown);
    }
  }

  #listenerFailed(error: unknown): void {
    this.#log.error({ err: error }, 'A call failed to take its audio');
  }
}
