import { rm, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@trunkline/core/errors';
import type { Logger } from 'pino';
import { type Runtime, runtimePath, writeRuntime } from './runtime.ts';

const CHECK_MS = 1000;

/**
 * Writes `runtime.json`, and writes it again if it goes missing. A failed write is logged and does not stop the server.
 */
export class RuntimeWriter {
  readonly #dataDir: string;
  readonly #log: Logger;
  #state: 'unwritten' | 'failing' | 'written' = 'unwritten';
  #writing = Promise.resolve();
  #removed = false;

  constructor(dataDir: string, log: Logger) {
    this.#dataDir = dataDir;
    this.#log = log;
  }

  /** Resolves after the first attempt. */
  keep(runtime: Runtime): Promise<void> {
    this.#writing = this.#writeIfMissing(runtime);
    void this.#writing
      .then(() => sleep(CHECK_MS, undefined, { ref: false }))
      .then(() => this.#removed || void this.keep(runtime));
    return this.#writing;
  }

  async remove(): Promise<void> {
    this.#removed = true;
    await this.#writing;
    // A file that is left behind does no harm, since a crash leaves one too.
    await rm(runtimePath(this.#dataDir), { force: true }).catch(() => {});
  }

  async #writeIfMissing(runtime: Runtime): Promise<void> {
    if (this.#state === 'written' && (await stat(runtimePath(this.#dataDir)).catch(() => false))) return;
    try {
      await writeRuntime(this.#dataDir, runtime);
      this.#state = 'written';
    } catch (error) {
      const message =
        'runtime.json cannot be written, so commands such as "status" will not find this server until it can';
      if (this.#state !== 'failing') this.#log.error({ error: messageOf(error) }, message);
      this.#state = 'failing';
    }
  }
}
