import { constants, type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type AudioFormat, ByteQueue, byteLengthOf, wavHeader } from '@trunkline/audio';

/** Past this much unwritten audio, pieces are left out. Each has its own place, so the rest stays in time. */
const MAX_UNWRITTEN_BYTES = 2 * 1024 * 1024;

function interleave(left: Uint8Array, right: Uint8Array): Uint8Array {
  const frames = new Uint8Array(2 * left.length);
  for (let at = 0; at < left.length; at += 2) {
    frames[2 * at] = left[at] as number;
    frames[2 * at + 1] = left[at + 1] as number;
    frames[2 * at + 2] = right[at] as number;
    frames[2 * at + 3] = right[at + 1] as number;
  }
  return frames;
}

/**
 * A PCM16 WAV file that is valid after every write. Audio goes to the place that its time gives
 * it, so a worker that adopts the call goes on in the same file, and what was missed is silence.
 */
export class StereoFile {
  readonly #format: AudioFormat;
  readonly #channels = [new ByteQueue(), new ByteQueue()] as const;
  readonly #onError: (error: unknown) => void;
  /** Resolves, to nothing after a failure, once all writes so far are done. */
  #file: Promise<FileHandle | undefined>;
  #position: number;
  #unwritten = 0;

  constructor(path: string, format: AudioFormat, fromMs: number, onError: (error: unknown) => void) {
    this.#format = format;
    this.#onError = onError;
    this.#position = 2 * byteLengthOf(format, fromMs);
    this.#file = mkdir(dirname(path), { recursive: true, mode: 0o700 })
      .then(() => open(path, constants.O_WRONLY | constants.O_CREAT, 0o600))
      .catch((error: unknown) => void onError(error));
  }

  add(channel: 0 | 1, audio: Uint8Array): void {
    const [left, right] = this.#channels;
    this.#channels[channel].push(audio);
    const length = Math.min(left.length, right.length);
    if (length === 0) return;
    const frames = interleave(left.take(length), right.take(length));
    const position = this.#position;
    this.#position += frames.length;
    if (this.#unwritten > MAX_UNWRITTEN_BYTES) return;
    this.#unwritten += frames.length;
    this.#file = this.#file.then((file) => file && this.#write(file, frames, position));
  }

  async close(): Promise<void> {
    await (await this.#file)?.close().catch(this.#onError);
  }

  async #write(file: FileHandle, frames: Uint8Array, position: number): Promise<FileHandle | undefined> {
    const header = wavHeader(this.#format, position + frames.length, 2);
    try {
      await file.write(frames, 0, frames.length, header.length + position);
      await file.write(header, 0, header.length, 0);
      this.#unwritten -= frames.length;
      return file;
    } catch (error) {
      this.#onError(error);
      await file.close().catch(() => {});
      return undefined;
    }
  }
}
