import { constants, type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type AudioFormat, durationMs, wavHeader } from '@trunkline/audio';
import { recycleFrames } from './stereo-frames.ts';

/** Past this much unwritten audio, pieces are skipped. Each piece has its own position, so the rest stay in time. */
const MAX_UNWRITTEN_BYTES = 8 * 1024 * 1024;
/**
 * A file that has not changed for `RECORDING_IDLE_MS` may be uploaded and removed. So after a shorter pause than that
 * the file is opened again, which starts a new part of the recording if it has gone.
 */
const REOPEN_AFTER_MS = 3000;

/** Interleaved frames, and their byte position in the file's audio. */
export interface Piece {
  readonly frames: Uint8Array;
  readonly position: number;
}

export interface FileOwner {
  /** False while the disk's space is needed for something else. */
  hasSpace(): boolean;
  skipped(ms: number): void;
  /** Called for the first of the writes that fail in a row. */
  failed(error: unknown): void;
}

/**
 * A PCM16 WAV file that is valid after every write. Each piece is written at the position for its time in the call, so
 * a worker that adopts the call goes on in the same file, and missed audio is silence.
 */
export class StereoFile {
  /** The last write failed. The next one tries again. */
  failing = false;
  readonly #path: string;
  readonly #format: AudioFormat;
  readonly #owner: FileOwner;
  #file: FileHandle | undefined;
  /** Resolves once all writes so far are done. */
  #written: Promise<void> = Promise.resolve();
  #writtenAt = 0;
  #length = 0;
  #unwritten = 0;

  constructor(path: string, format: AudioFormat, owner: FileOwner) {
    this.#path = path;
    this.#format = format;
    this.#owner = owner;
  }

  /** Pieces may come in any order. A piece's memory is reused once it is written. */
  write(piece: Piece): void {
    if (!this.#owner.hasSpace() || this.#unwritten > MAX_UNWRITTEN_BYTES) {
      this.#skip(piece);
      return;
    }
    this.#unwritten += piece.frames.length;
    this.#written = this.#written.then(() => this.#write(piece));
  }

  async close(): Promise<void> {
    await this.#written;
    await this.#closeFile();
  }

  async #closeFile(): Promise<void> {
    await this.#file?.close().catch((error: unknown) => this.#owner.failed(error));
    this.#file = undefined;
  }

  async #write(piece: Piece): Promise<void> {
    const { frames, position } = piece;
    const length = Math.max(this.#length, position + frames.length);
    const header = wavHeader(this.#format, length, 2);
    try {
      if (this.#file && Date.now() - this.#writtenAt > REOPEN_AFTER_MS) await this.#closeFile();
      this.#file ??= await this.#open();
      const { bytesWritten } = await this.#file.write(frames, 0, frames.length, header.length + position);
      if (bytesWritten < frames.length) throw new Error('The disk took only part of a write');
      await this.#file.write(header, 0, header.length, 0);
      this.#writtenAt = Date.now();
      this.#length = length;
      this.failing = false;
    } catch (error) {
      if (!this.failing) this.#owner.failed(error);
      this.failing = true;
      this.#skip(piece);
    }
    this.#unwritten -= frames.length;
    recycleFrames(frames);
  }

  async #open(): Promise<FileHandle> {
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
    return open(this.#path, constants.O_WRONLY | constants.O_CREAT, 0o600);
  }

  #skip({ frames }: Piece): void {
    this.#owner.skipped(durationMs(this.#format, frames.length / 2));
  }
}
