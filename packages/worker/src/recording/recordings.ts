import { dirname } from 'node:path';
import type { Line, Session } from '@trunkline/core';
import type { Logger } from 'pino';
import type { WorkerMetrics } from '../metrics.ts';
import type { SessionFactory } from '../session-runner.ts';
import { DiskReserve } from './disk-reserve.ts';
import { Recorder } from './recorder.ts';

/** How often the recorders write what is due, and notice that they are paused. */
const TICK_MS = 100;

/** Returns `line` with a tap that gives the agent's audio to the recorder. */
function tapOutput(line: Line, recorder: Recorder): Line {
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
      recorder.played(audio);
      line.play(audio);
    },
    clear() {
      recorder.cleared();
      line.clear();
    },
    mark: (name: string) => line.mark(name),
    sendDigits: line.sendDigits?.bind(line),
    caption: line.caption?.bind(line),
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
  readonly #ticks = new Set<() => void>();
  #loggedLow = false;

  constructor(pathOf: (callId: string) => string, log: Logger, metrics: WorkerMetrics) {
    this.#pathOf = pathOf;
    this.#log = log;
    this.#metrics = metrics;
    this.#disk = new DiskReserve(dirname(pathOf('any')), (low) => metrics.observeRecordingPaused(low));
  }

  /** Resolves once it is known whether the disk has room for recordings. */
  start(): Promise<void> {
    setInterval(() => {
      for (const tick of this.#ticks) tick();
    }, TICK_MS).unref();
    return this.#disk.watch();
  }

  /** Returns a factory whose sessions are recorded. */
  around(startSession: SessionFactory): SessionFactory {
    return ({ host, ...options }) => {
      const { id: callId, startedAt } = options.call;
      const origin = host.clock.now() - Math.max(0, Date.now() - startedAt);
      const recorder = new Recorder(this.#pathOf(callId), host.line, host.audio, {
        nowMs: () => host.clock.now() - origin,
        mutedSpans: () =>
          session.mutedSpans?.().map((span) => ({ ...span, from: span.from - origin, to: span.to - origin })) ?? [],
        hasSpace: () => !this.#disk.low,
        skipped: (ms) => this.#metrics.observeRecordingSkipped(ms),
        failed: (error) => this.#log.error({ callId, err: error }, 'The recording has a gap; the call goes on'),
      });
      this.#logSpace();
      let paused = false;
      const tick = () => {
        recorder.tick();
        if (recorder.paused === paused) return;
        paused = !paused;
        this.#logSpace();
        host.report({ type: 'recording', state: paused ? 'paused' : 'resumed' });
      };
      const inputTap = {
        write: (audio: Uint8Array) => recorder.heard(audio),
        close: () => {
          // The session is still freeing itself, and its last transcripts may add to the spans that must be silenced.
          if (this.#ticks.delete(tick)) this.#track(Promise.resolve().then(() => recorder.close()));
        },
      };
      const session: Session = startSession({
        ...options,
        host: { ...host, line: tapOutput(host.line, recorder), inputTap },
      });
      this.#ticks.add(tick);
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
