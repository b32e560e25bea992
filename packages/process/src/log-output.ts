import { write, writeSync } from 'node:fs';

/** Lines past this are dropped, so that a stalled reader or a full disk costs neither calls nor memory. */
const MAX_BUFFERED_BYTES = 4 * 1024 * 1024;
/** Writes of up to this size are atomic on a pipe that several processes share. */
const PIPE_BUF = 4096;
const RETRY_MS = 100;
const EXIT_WAIT_MS = 2000;

/**
 * Writes log lines without blocking, and tries again until they are taken. Pino's own destination fails on a
 * full disk: it retries for ever as the process exits, and stays silent for good once its buffer has filled.
 */
export class LogOutput {
  readonly #fd: number;
  /** The lines that are waiting to be written. */
  readonly #lines: Buffer[] = [];
  #bytes = 0;
  #busy = false;

  constructor(fd: number) {
    this.#fd = fd;
    process.on('exit', () => this.#flushAtExit());
  }

  write(text: string): void {
    const line = Buffer.from(text);
    if (this.#bytes + line.length > MAX_BUFFERED_BYTES) return;
    this.#lines.push(line);
    this.#bytes += line.length;
    if (!this.#busy) this.#writeNext();
  }

  #writeNext(): void {
    this.#busy = this.#lines.length > 0;
    if (!this.#busy) return;
    const chunk = this.#takeChunk();
    write(this.#fd, chunk, (error, written) => {
      // A pipe that has lost its reader never gets another, so nothing more is written.
      if (error?.code === 'EPIPE') return;
      this.#putBack(chunk.subarray(error ? 0 : written));
      if (error) setTimeout(() => this.#writeNext(), RETRY_MS).unref();
      else this.#writeNext();
    });
  }

  /** Waits briefly for a slow pipe, and gives up at once on any other error, such as a full disk. */
  #flushAtExit(): void {
    const deadline = performance.now() + EXIT_WAIT_MS;
    while (this.#lines.length > 0 && performance.now() < deadline) {
      const chunk = this.#takeChunk();
      try {
        this.#putBack(chunk.subarray(writeSync(this.#fd, chunk)));
      } catch (error) {
        if (Object(error).code !== 'EAGAIN') return;
        this.#putBack(chunk);
      }
    }
  }

  /** As many whole lines as one atomic write takes, and at least one. */
  #takeChunk(): Buffer {
    let total = 0;
    const tooMany = this.#lines.findIndex(({ length }) => {
      total += length;
      return total > PIPE_BUF;
    });
    const chunk = Buffer.concat(this.#lines.splice(0, tooMany < 0 ? this.#lines.length : Math.max(1, tooMany)));
    this.#bytes -= chunk.length;
    return chunk;
  }

  #putBack(rest: Buffer): void {
    if (rest.length > 0) this.#lines.unshift(rest);
    this.#bytes += rest.length;
  }
}
