import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Line, Session, SessionHost } from '@trunkline/core';
import type { Logger } from 'pino';
import type { WorkerMetrics } from '../metrics.ts';
import type { SessionFactory } from '../session-runner.ts';
import { DiskReserve } from './disk-reserve.ts';
import { type RecordedCall, Recorder } from './recorder.ts';

/** At each tick, the next of several groups of recorders writes what is due, and notices that it is paused. */
const TICK_MS = 80;
const GROUPS = 4;

/** The recorder comes or goes when the call learns its tenant. */
interface Tap {
  recorder: Recorder | undefined;
}

/** Returns `line` with a tap that gives the agent's audio to the recorder. */
function tapOutput(line: Line, tap: Tap): Line {
  return {
    input: line.input,
    output: line.output,
    leadMs: line.leadMs,
    maxCallMs: line.maxCallMs,
    get canTransfer() {
      return line.canTransfer;
    },
    get held() {
      return line.held;
    },
    play(audio: Uint8Array) {
      tap.recorder?.played(audio);
      line.play(audio);
    },
    clear() {
      tap.recorder?.cleared();
      line.clear();
    },
    mark: (name: string) => line.mark(name),
    sendDigits: line.sendDigits?.bind(line),
    caption: line.caption?.bind(line),
    echoKey: line.echoKey?.bind(line),
  } satisfies Record<keyof Line, unknown> as Line;
}

/** Records a worker's calls. The caller's side comes from `SessionHost.inputTap`, and the agent's from the line. */
export class Recordings {
  readonly #pathOf: (callId: string) => string;
  readonly #log: Logger;
  readonly #metrics: WorkerMetrics;
  readonly #disk: DiskReserve;
  readonly #closing = new Set<Promise<void>>();
  /** Each open recording's tick. */
  readonly #groups = Array.from({ length: GROUPS }, () => new Set<() => void>());
  #opened = 0;
  #loggedLow = false;

  constructor(pathOf: (callId: string) => string, log: Logger, metrics: WorkerMetrics) {
    this.#pathOf = pathOf;
    this.#log = log;
    this.#metrics = metrics;
    this.#disk = new DiskReserve(dirname(pathOf('any')), (low) => metrics.observeRecordingPaused(low));
  }

  /** Resolves once it is known whether the disk has room for recordings. */
  start(): Promise<void> {
    let ticks = 0;
    setInterval(() => {
      for (const tick of this.#groups[ticks++ % GROUPS] ?? []) tick();
    }, TICK_MS).unref();
    return this.#disk.watch();
  }

  /** Returns a factory whose sessions are recorded if `isRecorded` says so of their tenants. */
  around(startSession: SessionFactory, isRecorded: (tenant: string | undefined) => boolean): SessionFactory {
    return ({ host, ...options }) => {
      const { id: callId, startedAt, tenant } = options.call;
      // A call that has no tenant may yet get one.
      if (tenant !== undefined && !isRecorded(tenant)) return startSession({ ...options, host });
      const path = this.#pathOf(callId);
      const origin = host.clock.now() - Math.max(0, Date.now() - startedAt);
      const call: RecordedCall = {
        nowMs: () => host.clock.now() - origin,
        mutedSpans: () =>
          session.mutedSpans?.().map((span) => ({ ...span, from: span.from - origin, to: span.to - origin })) ?? [],
        hasSpace: () => !this.#disk.low,
        skipped: (ms) => this.#metrics.observeRecordingSkipped(ms),
        failed: (error) => this.#log.error({ callId, err: error }, 'The recording has a gap; the call goes on'),
      };
      const newRecorder = () => {
        this.#logSpace();
        return new Recorder(path, host.line, host.audio, call);
      };
      const tap: Tap = { recorder: isRecorded(tenant) ? newRecorder() : undefined };
      const group = this.#groups[this.#opened++ % GROUPS] as Set<() => void>;
      let paused = false;
      const reportPause = () => {
        if (!tap.recorder || tap.recorder.paused === paused) return;
        paused = !paused;
        this.#logSpace();
        host.report({ type: 'recording', state: paused ? 'paused' : 'resumed' });
      };
      const tick = () => {
        tap.recorder?.tick();
        reportPause();
      };
      const close = async () => {
        const { recorder } = tap;
        tap.recorder = undefined;
        await recorder?.close();
      };
      const inputTap = {
        write: (audio: Uint8Array) => tap.recorder?.heard(audio),
        close: () => {
          reportPause();
          // The session is still freeing itself, and its last transcripts may add to the spans that must be silenced.
          if (group.delete(tick)) this.#track(Promise.resolve().then(close));
        },
      };
      const report: SessionHost['report'] = (event) => {
        host.report(event);
        if (event.type !== 'tenant') return;
        if (isRecorded(event.tenant)) tap.recorder ??= newRecorder();
        else this.#track(close().then(() => rm(path, { force: true }).catch(call.failed)));
      };
      const session: Session = startSession({
        ...options,
        host: { ...host, line: tapOutput(host.line, tap), inputTap, report },
      });
      group.add(tick);
      return session;
    };
  }

  /** Resolves once the recordings of calls that have left are on disk. */
  async written(): Promise<void> {
    await Promise.all(this.#closing);
  }

  /** Logs a change in disk space. Only a worker that is recording a call logs it, so spare workers stay quiet. */
  #logSpace(): void {
    const { low, space } = this.#disk;
    if (low === this.#loggedLow) return;
    this.#loggedLow = low;
    if (low) this.#log.warn(space, 'Recording is paused, to keep the remaining disk space for call records');
    else this.#log.info(space, 'Recording has resumed, since there is disk space again');
  }

  #track(closing: Promise<void>): void {
    this.#closing.add(closing);
    void closing.finally(() => this.#closing.delete(closing));
  }
}
