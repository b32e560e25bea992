import { createReadStream } from 'node:fs';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import type { OwnedCall } from '@trunkline/cluster';
import type { CallEvent } from '@trunkline/core';

const VERSION = 1;
/** While no call changes, the time is still written this often. It becomes the end of calls that die with the machine. */
const TIME_EVERY_MS = 2_000;
/** After a call ends, the file is rewritten without it. The wait grows with the file, so the cost per call is constant. */
const REWRITE_WAIT_MS = { perCall: 40, most: 30_000 };
/** Even if no call ends, earlier checkpoints are dropped this often. */
const LONGEST_APPEND_MS = 60_000;
/** A rewrite lets other work run after serialising this many calls. */
const CALLS_PER_WRITE = 50;

export interface JournalledCall extends OwnedCall {
  /** The identity of the process that has the call. */
  readonly worker?: string | undefined;
  /** When the call was last known to be live. Absent while it is live under this dispatcher. */
  readonly seenAt?: number | undefined;
}

/**
 * A line with `info` starts a call afresh. A line with only `events` adds to its call. A line's checkpoint is either
 * whole, or the call's latest `head` followed by the line's `tail`.
 */
type Line =
  | { readonly version: number }
  | { readonly at: number }
  | { readonly ended: string }
  | ({ readonly id: string; readonly head?: string | undefined; readonly tail?: string } & Pick<
      JournalledCall,
      'events'
    > &
      Partial<JournalledCall>);

interface Written extends Omit<JournalledCall, 'events'> {
  /** The call's own list, which only grows. */
  readonly events: readonly CallEvent[];
  readonly eventCount: number;
}

const serialise = (line: Line) => `${JSON.stringify(line)}\n`;

/** Leaves out a head that was written with `before`. */
function checkpointOf({ checkpoint, checkpointParts: parts }: JournalledCall, before?: JournalledCall) {
  if (!parts) return { checkpoint };
  return { head: parts.head === before?.checkpointParts?.head ? undefined : parts.head, tail: parts.tail };
}

function parse(text: string): Line | undefined {
  try {
    return Object(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Resolves to the calls that had not ended. A line that a crash cut short is ignored. */
export async function readJournal(path: string): Promise<JournalledCall[]> {
  const calls = new Map<string, JournalledCall>();
  const heads = new Map<string, string>();
  let at = 0;
  try {
    for await (const text of createInterface({ input: createReadStream(path) })) {
      const line = parse(text);
      if (!line) continue;
      if ('version' in line && line.version !== VERSION) throw new Error(`It has the format ${line.version}.`);
      if ('at' in line) at = line.at;
      if ('ended' in line) calls.delete(line.ended);
      if (!('id' in line)) continue;
      const { id, head, tail, ...change } = line;
      if (head !== undefined) heads.set(id, head);
      if (tail !== undefined) change.checkpoint = heads.get(id) + tail;
      const before = change.info ? { events: [] } : calls.get(id);
      if (before)
        calls.set(id, { ...before, ...change, events: [...before.events, ...change.events] } as JournalledCall);
    }
  } catch (error) {
    if (Object(error).code !== 'ENOENT') throw error;
  }
  return [...calls.values()].map((call) => ({ ...call, seenAt: call.seenAt ?? at }));
}

/**
 * Keeps a node's live calls in one file of JSON lines, which exists only while there are any. Each `save` appends what
 * has changed in all calls, with one write and one sync. The file holds only what Redis would: the events and the
 * checkpoint, as the worker masked them.
 */
export class CallJournal {
  readonly #path: string;
  readonly #written = new Map<string, Written>();
  /** Absent before the first write and after a failed one, when the file must be written whole. */
  #file: FileHandle | undefined;
  #mayExist = true;
  #holdsEndedCalls = false;
  #rewrittenAt = 0;
  #appendedAt = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** Makes the file describe exactly these calls. One `save` must settle before the next begins. */
  async save(calls: readonly JournalledCall[]): Promise<void> {
    try {
      if (calls.length === 0) await this.#remove();
      else await this.#write(calls);
    } catch (error) {
      await this.close();
      await rm(this.#draftPath, { force: true });
      throw error;
    }
  }

  async close(): Promise<void> {
    const file = this.#file;
    this.#file = undefined;
    this.#written.clear();
    await file?.close().catch(() => {});
  }

  get #draftPath(): string {
    return `${this.#path}.draft`;
  }

  async #write(calls: readonly JournalledCall[]): Promise<void> {
    const ids = new Set(calls.map(({ info }) => info.id));
    const ended = [...this.#written.keys()].filter((id) => !ids.has(id));
    for (const id of ended) this.#written.delete(id);
    this.#holdsEndedCalls ||= ended.length > 0;
    const { perCall, most } = REWRITE_WAIT_MS;
    const waitMs = this.#holdsEndedCalls ? Math.min(most, perCall * calls.length) : LONGEST_APPEND_MS;
    if (!this.#file || performance.now() - this.#rewrittenAt >= waitMs) return this.#rewrite(calls);

    const changes = ended.map((id) => serialise({ ended: id })).join('') + this.#changesOf(calls);
    if (changes === '' && performance.now() - this.#appendedAt < TIME_EVERY_MS) return;
    this.#appendedAt = performance.now();
    await this.#file.writeFile(serialise({ at: Date.now() }) + changes);
    await this.#file.datasync();
  }

  #changesOf(calls: readonly JournalledCall[]): string {
    let lines = '';
    for (const call of calls) {
      const { info, epoch, checkpoint, events, worker, seenAt } = call;
      const before = this.#written.get(info.id);
      const hasNewCheckpoint = before?.checkpointParts !== call.checkpointParts || before?.checkpoint !== checkpoint;
      if (before?.events !== events || before.info !== info || before.worker !== worker) {
        lines += serialise({ id: info.id, info, epoch, worker, seenAt, ...checkpointOf(call), events });
      } else if (hasNewCheckpoint || before.eventCount < events.length) {
        const newer = hasNewCheckpoint && checkpointOf(call, before);
        lines += serialise({ id: info.id, ...newer, events: events.slice(before.eventCount) });
      } else continue;
      this.#written.set(info.id, { ...call, eventCount: events.length });
    }
    return lines;
  }

  async #rewrite(calls: readonly JournalledCall[]): Promise<void> {
    await this.close();
    this.#mayExist = true;
    const file = await open(this.#draftPath, 'w', 0o600);
    this.#file = file;
    await file.writeFile(serialise({ version: VERSION }) + serialise({ at: Date.now() }));
    for (let start = 0; start < calls.length; start += CALLS_PER_WRITE)
      await file.writeFile(this.#changesOf(calls.slice(start, start + CALLS_PER_WRITE)));
    await file.datasync();
    await rename(this.#draftPath, this.#path);
    const folder = await open(dirname(this.#path));
    await folder.sync().finally(() => folder.close());
    this.#holdsEndedCalls = false;
    this.#rewrittenAt = performance.now();
  }

  async #remove(): Promise<void> {
    if (!this.#mayExist) return;
    await this.close();
    await Promise.all([this.#path, this.#draftPath].map((path) => rm(path, { force: true })));
    this.#mayExist = false;
  }
}
