import { setTimeout as sleep } from 'node:timers/promises';
import type { CallLookup, OwnedCall } from '@trunkline/cluster';
import type { CallInfo } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import type { ManagedCall, RecordWriter } from '../calls/call-table.ts';
import type { Uses } from '../core-parts.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { CallJournal, type JournalledCall, readJournal } from './call-journal.ts';
import { isStillRunning, processIdentity } from './process-identity.ts';

const SAVE_EVERY_MS = 250;
const RETRY_MS = 5_000;
const LOOK_EVERY_MS = 1_000;
/** In this time a live node writes its calls back to a Redis that has lost them, and a live worker reattaches. */
const UNCLAIMED_MS = 5_000;

export interface RecoveryOptions {
  readonly journalPath: string;
  /** Whether the call has a record, or had one. Rejects while the database cannot say. */
  wasRecorded(call: CallInfo): Promise<boolean>;
}

type RecoveryDependencies = Uses<'calls' | 'directory' | 'log'> & {
  readonly nodeId: string;
  readonly writeRecord: RecordWriter;
};

interface Leftover {
  readonly call: JournalledCall;
  /** What the directory has said of the call at every look since `since`. */
  seen?: { readonly state: CallLookup['state']; readonly since: number } | undefined;
}

/**
 * Gives a record and an end hook to each call that died with its machine. It journals this node's live calls, and at
 * the next start it ends those of which no worker, no other node and no record shows that they went on.
 */
export class CallRecovery {
  readonly #deps: RecoveryDependencies;
  readonly #options: RecoveryOptions;
  readonly #journal: CallJournal;
  /** The calls of earlier dispatchers. They stay in the journal until they are settled. */
  readonly #leftovers = new Map<string, Leftover>();
  readonly #identities = new WeakMap<WorkerProcess, string | undefined>();
  readonly #closed = new AbortController();
  #loops: Promise<void>[] = [];

  constructor(deps: RecoveryDependencies, options: RecoveryOptions) {
    this.#deps = deps;
    this.#options = options;
    this.#journal = new CallJournal(options.journalPath);
    deps.calls.on('added', ({ id }) => this.#leftovers.delete(id));
  }

  /** Reads the last dispatcher's journal, and starts this one's. */
  async open(): Promise<void> {
    const { calls, log } = this.#deps;
    const { journalPath } = this.#options;
    const found = await readJournal(journalPath).catch((error: unknown) => {
      log.error(
        { file: journalPath, error: messageOf(error) },
        'The calls of the last run cannot be read, and are lost',
      );
      return [];
    });
    for (const call of found) if (!calls.get(call.info.id)) this.#leftovers.set(call.info.id, { call });
    this.#loops.push(this.#keepJournal());
  }

  /** Call this once there are workers to run end hooks. */
  recover(): void {
    void this.#settleLeftovers();
  }

  /** Adds what the journal knows to a call that its gateway has brought back, and that the directory did not know. */
  withHistory(claimed: OwnedCall): OwnedCall {
    const { info, checkpoint, events } = this.#leftovers.get(claimed.info.id)?.call ?? claimed;
    return { info, epoch: claimed.epoch, checkpoint, events };
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.race([Promise.all(this.#loops), sleep(RETRY_MS, undefined, { ref: false })]);
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#closed.signal }).catch(() => {});
  }

  async #keepJournal(): Promise<void> {
    const { calls, log } = this.#deps;
    for (let failing = false, last = false; !last; ) {
      await this.#pause(failing ? RETRY_MS : SAVE_EVERY_MS);
      last = this.#closed.signal.aborted;
      const leftovers = [...this.#leftovers.values()].map(({ call }) => call);
      try {
        await this.#journal.save([...leftovers, ...calls.all().map(this.#journalled)]);
        failing = false;
      } catch (error) {
        const message = 'Live calls cannot be written to disk, so they would get no records if this machine died';
        if (!failing) log.warn({ error: messageOf(error) }, message);
        failing = true;
      }
    }
    await this.#journal.close();
  }

  readonly #journalled = (call: ManagedCall): JournalledCall => {
    const { info, epoch, checkpoint, checkpointParts, events, worker } = call;
    if (worker && !this.#identities.has(worker)) this.#identities.set(worker, processIdentity(worker.pid));
    return { info, epoch, checkpoint, checkpointParts, events, worker: worker && this.#identities.get(worker) };
  };

  async #settleLeftovers(): Promise<void> {
    while (this.#leftovers.size > 0 && !this.#closed.signal.aborted) {
      for (const [id, leftover] of this.#leftovers) {
        if (this.#closed.signal.aborted) return;
        // The database's fault is reported elsewhere, and the call waits for it.
        if (await this.#settle(leftover).catch(() => false)) this.#leftovers.delete(id);
      }
      await this.#pause(LOOK_EVERY_MS);
    }
  }

  /** Resolves to false if it is too early to tell what became of the call. */
  async #settle(leftover: Leftover): Promise<boolean> {
    const { calls, directory, nodeId, writeRecord } = this.#deps;
    const { call, seen } = leftover;
    const { info, seenAt } = call;
    leftover.seen = undefined;
    // A worker that is alive reattaches, or else writes the record itself.
    if (call.worker && isStillRunning(call.worker)) return false;
    if (await this.#options.wasRecorded(info)) return true;
    const status = await directory.status(info.id);
    if (!directory.healthy || (status.state === 'unknown' && status.lookUpFailed)) return false;
    if (status.state === 'live' && status.call.node !== nodeId) return true;
    leftover.seen = seen?.state === status.state ? seen : { state: status.state, since: performance.now() };
    if (performance.now() - leftover.seen.since < UNCLAIMED_MS) return false;
    // The gateway may have brought the call back during these look-ups.
    if (!this.#leftovers.has(info.id)) return true;

    if (status.state === 'ended') {
      // The machine died between the call's tombstone and its record. If the tombstone is another owner's, the jobs
      // process drops this record for its older epoch.
      await writeRecord(call, status.ending, seenAt);
      return true;
    }
    const claimed = await directory.claim(info);
    if (claimed.state === 'ended') return false;
    // Redis is newer than the journal, unless it has lost data.
    const isNewer = claimed.known && claimed.call.events.length >= call.events.length;
    await calls.record(
      isNewer ? claimed.call : this.withHistory(claimed.call),
      { reason: 'connection_lost' },
      'dispatcher',
      seenAt,
    );
    return true;
  }
}
