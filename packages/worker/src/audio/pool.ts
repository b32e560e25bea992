import { isUint8Array } from 'node:util/types';
import { type AudioFormat, type PackedFormat, sameFormat } from '@trunkline/audio';
import {
  type AudioSink,
  type AudioWork,
  type Conversion,
  checkedFormat,
  convertInline,
  messageOf,
} from '@trunkline/core';
import type { Logger } from 'pino';
import { Piscina } from 'piscina';
import { type AudioJob, type Batch, type BatchResult, ChunkWriter, readChunks, type StreamSpec } from './batch.ts';
import { opus } from './packing/index.ts';
import { type AudioProcessor, openChain } from './processors/chain.ts';
import { AUDIO_PROCESSORS } from './processors/index.ts';

/** Past this much audio waiting for the VAD, further frames are skipped. Other jobs never skip audio. */
const MAX_WAITING_VAD_BYTES = 16 * 1024 * 1024;

type Work = Omit<Batch, 'chunks'>;
type ErrorListener = (error: Error) => void;

type Listeners = Partial<Pick<Stream, 'onWindow' | 'onAudio' | 'onError'>>;

interface StreamOwner {
  write(stream: Stream, audio: Uint8Array): void;
  finish(stream: Stream): void;
  close(stream: Stream): void;
}

/**
 * One job's stream of audio. The object is both the sink that a call writes to and the pool's record of the job,
 * because each further object that a frame touches costs a cache miss for every call.
 */
class Stream implements Conversion {
  readonly #owner: StreamOwner;
  readonly id: number;
  /** The number of bytes written so far. */
  position = 0;
  /** The number of VAD windows delivered so far. */
  windows = 0;
  closed = false;
  /** The stream's audio is sent at once instead of at the next tick. */
  live = false;
  readonly onWindow: ((probability: number, level: number) => void) | undefined;
  readonly onAudio: ((audio: Uint8Array) => void) | undefined;
  readonly onError: ErrorListener | undefined;
  onFinished: (() => void) | undefined;
  /** A stream whose formats were refused has no spec. */
  spec: StreamSpec | undefined;

  constructor(owner: StreamOwner, id: number, { onWindow, onAudio, onError }: Listeners) {
    this.#owner = owner;
    this.id = id;
    this.onWindow = onWindow;
    this.onAudio = onAudio;
    this.onError = onError;
  }

  write(audio: Uint8Array): void {
    this.#owner.write(this, audio);
  }

  finish(done: () => void): void {
    this.onFinished = done;
    this.#owner.finish(this);
  }

  close(): void {
    this.onFinished = undefined;
    this.#owner.close(this);
  }
}

/**
 * Copies only a format's known fields, since one value that cannot be sent to the thread would fail the whole batch.
 */
function checked(format: PackedFormat): PackedFormat {
  const plain = checkedFormat(format);
  const { packing } = format;
  if (packing === undefined) return plain;
  if (packing === 'float32' || packing === 'ogg-opus') return { ...plain, packing };
  throw new TypeError(`The packing of audio must be float32 or ogg-opus, not ${String(packing)}.`);
}

/** Runs a chain of light processors on the event loop. */
function inlineChain(
  process: (audio: Uint8Array) => Uint8Array,
  onAudio: (audio: Uint8Array) => void,
  onError: ErrorListener,
): AudioSink {
  let open = true;
  return {
    write(audio) {
      if (!open) return;
      let processed: Uint8Array;
      try {
        processed = process(audio);
      } catch (error) {
        open = false;
        queueMicrotask(() => onError(error as Error));
        return;
      }
      if (processed.length > 0) onAudio(processed);
    },
    close() {
      open = false;
    },
  };
}

/** Sends every call's VAD, conversions and heavy processors to the audio thread, one batch at a time. */
export class AudioPool implements AudioWork {
  readonly #piscina: Piscina<Batch, BatchResult>;
  readonly #log: Logger;
  readonly #processors: readonly AudioProcessor[];
  readonly #owner: StreamOwner = {
    write: (stream, audio) => this.#write(stream, audio),
    finish: (stream) => {
      this.#finish.push(stream);
      this.#flushSoon();
    },
    close: (stream) => this.#remove(stream),
  };
  readonly #streams = new Map<number, Stream>();
  #chunks = new ChunkWriter();
  /** The audio of the batch in the pool, which is kept in case the batch is lost. */
  #sentChunks = new ChunkWriter();
  #waitingVadBytes = 0;
  #open: StreamSpec[] = [];
  #finish: Stream[] = [];
  #close: number[] = [];
  #restart = false;
  #nextId = 0;
  #runningSince: number | undefined;
  #urgent = false;
  #closed = false;

  constructor(threadFile: string, modelsDir: string, log: Logger, processors = AUDIO_PROCESSORS) {
    // There is one thread, because a worker has one core and each stream's state must stay in one place.
    this.#piscina = new Piscina({ filename: threadFile, minThreads: 1, maxThreads: 1, workerData: { modelsDir } });
    this.#piscina.on('error', (error) => log.error({ err: error }, 'The audio thread failed'));
    this.#log = log;
    this.#processors = processors;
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
    return this.#add({ onWindow, onError }, () => ({ type: 'vad', from: checkedFormat(format) }));
  }

  convert(
    from: PackedFormat,
    to: PackedFormat,
    onAudio: (audio: Uint8Array) => void,
    live = false,
    onError?: ErrorListener,
  ): Conversion {
    if (sameFormat(from, to) && from.packing === to.packing) return convertInline(from, to, onAudio);
    const stream = this.#add({ onAudio, onError }, () => ({ type: 'convert', from: checked(from), to: checked(to) }));
    stream.live = live;
    // This thread loads libopus too, because the process crashes if Node unloads it with a dead audio thread.
    if (from.packing === 'ogg-opus' || to.packing === 'ogg-opus')
      opus().catch((error: unknown) => this.#fail(stream.id, messageOf(error)));
    return stream;
  }

  processInput(
    format: AudioFormat,
    onAudio: (audio: Uint8Array) => void,
    onError: ErrorListener,
  ): AudioSink | undefined {
    const processors = this.#processors;
    if (processors.length === 0) return undefined;
    if (!processors.some(({ heavy }) => heavy)) return inlineChain(openChain(processors, format), onAudio, onError);
    return this.#add({ onAudio, onError }, () => ({ type: 'process', from: checkedFormat(format) }));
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
    this.#waitingVadBytes = 0;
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

  /** Waits for the running batch, because stopping the thread in the middle of an inference would abort the process. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#piscina.close();
  }

  /** If `describe` refuses a format, only this stream fails. */
  #add(listeners: Listeners, describe: () => AudioJob): Stream {
    this.#nextId = (this.#nextId + 1) >>> 0;
    const id = this.#nextId;
    const stream = new Stream(this.#owner, id, listeners);
    this.#streams.set(id, stream);
    try {
      stream.spec = { ...describe(), id };
      this.#open.push(stream.spec);
    } catch (error) {
      this.#failSoon(id, messageOf(error));
    }
    return stream;
  }

  #write(stream: Stream, audio: Uint8Array): void {
    if (stream.onWindow) {
      if (this.#waitingVadBytes < MAX_WAITING_VAD_BYTES) this.#chunks.write(stream.id, audio, stream.position);
      this.#waitingVadBytes += audio.length;
    } else if (isUint8Array(audio)) {
      this.#chunks.write(stream.id, audio, stream.position);
      // A caller is waiting for a stream's first audio, so that audio does not wait for the tick.
      if (stream.live || stream.position === 0) this.#flushSoon();
    } else {
      // A user's own TTS may give anything, and a wrong length would corrupt every later stream in the batch.
      this.#failSoon(stream.id, 'Audio must be a Uint8Array or a Buffer.');
      return;
    }
    stream.position += audio.length;
  }

  #remove(stream: Stream): void {
    stream.closed = true;
    if (this.#streams.delete(stream.id)) this.#close.push(stream.id);
  }

  #flushSoon(): void {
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

  /** Drops a batch that failed twice. A VAD stream counts the lost audio as silence, and any other stream fails. */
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
      if (!stream.closed) stream.onWindow?.(probability, level);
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

  /** Fails a stream in a microtask, so that its listener is not called from within a method of the stream. */
  #failSoon(id: number, message: string): void {
    queueMicrotask(() => this.#fail(id, message));
  }

  #fail(id: number, message: string): void {
    const stream = this.#streams.get(id);
    if (!stream) return;
    this.#remove(stream);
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
