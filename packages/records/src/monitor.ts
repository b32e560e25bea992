import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { diskSpace } from './disk.ts';
import type { DiskSpace, RecordsHealth, RecordsProblem } from './health.ts';
import { type OutboxWriter, RETRY_MS } from './outbox-writer.ts';
import type { Records } from './reader.ts';

/** Has the dispatcher's writer try the disk every second, and joins what it finds with what the jobs process says. */
export class RecordsMonitor {
  readonly #writer: OutboxWriter;
  readonly #records: Records;
  #disk: DiskSpace | undefined;
  #inOutbox = 0;

  constructor(writer: OutboxWriter, records: Records) {
    this.#writer = writer;
    this.#records = records;
  }

  get health(): RecordsHealth {
    const problems = this.#problems();
    const waitingInOutbox = problems.length > 0 ? this.#inOutbox : 0;
    return { problems, waitingInMemory: this.#writer.waiting, waitingInOutbox, disk: this.#disk };
  }

  /** Goes on for as long as the process runs. */
  async run(): Promise<never> {
    const { outbox } = this.#writer;
    for (;;) {
      await this.#writer.retry();
      this.#disk = await diskSpace(dirname(outbox.folder)).catch(() => undefined);
      this.#inOutbox = this.#problems().length > 0 ? await outbox.count().catch(() => 0) : 0;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }

  #problems(): RecordsProblem[] {
    return [this.#writer.problem, this.#records.problem].filter((problem) => problem !== undefined);
  }
}
