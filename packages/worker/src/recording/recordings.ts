import { dirname } from 'node:path';
import type { Session } from '@trunkline/core';
import type { Logger } from 'pino';
import type { WorkerMetrics } from '../metrics.ts';
import type { SessionFactory } from '../session-runner.ts';
import { DiskReserve } from './disk-reserve.ts';
import { Recorder } from './recorder.ts';

/** `target`, with some members replaced. The rest stay live, getters included. */
function overlay<Target extends object>(target: Target, replaced: Partial<Target>): Target {
  return new Proxy(target, {
    get(_target, key) {
      const member: unknown = Reflect.get(key in replaced ? replaced : target, key);
      return typeof member === 'function' && !(key in replaced) ? member.bind(target) : member;
    },
  });
}

/** Records sessions from the outside, so that neither they nor gateways know of it. */
export class Recordings {
  readonly #pathOf: (callId: string) => string;
  readonly #log: Logger;
  readonly #metrics: WorkerMetrics;
  readonly #disk: DiskReserve;
  readonly #closing = new Set<Promise<void>>();
  #loggedLow = false;

  constructor(pathOf: (callId: string) => string, log: Logger, metrics: WorkerMetrics) {
    this.#pathOf = pathOf;
    this.#log = log;
    this.#metrics = metrics;
    this.#disk = new DiskReserve(dirname(pathOf('any')), (low) => metrics.observeRecordingPaused(low));
  }

  /** Resolves once it is known whether the disk has room for recordings. */
  start(): Promise<void> {
    return this.#disk.watch();
  }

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
      let closed = false;
      const close = () => {
        if (!closed) this.#track(recorder.close());
        closed = true;
      };
      const line = overlay(host.line, {
        play(audio) {
          recorder.played(audio);
          host.line.play(audio);
        },
        clear() {
          recorder.cleared();
          host.line.clear();
        },
      });
      const hangUp: typeof host.hangUp = (ending) => {
        close();
        host.hangUp(ending);
      };
      const session: Session = startSession({ ...options, host: { ...host, line, hangUp } });
      return overlay(session, {
        hear(audio) {
          recorder.heard(audio, !session.confidential);
          session.hear(audio);
        },
        tick: (now) => {
          recorder.tick();
          if (recorder.paused !== paused) {
            paused = !paused;
            this.#logSpace();
            host.report({ type: 'recording', state: paused ? 'paused' : 'resumed' });
          }
          session.tick(now);
        },
        stop(ending) {
          close();
          session.stop(ending);
        },
        suspend() {
          close();
          return session.suspend();
        },
      });
    };
  }

  /** Resolves once the recordings of calls that have left are on disk. */
  async written(): Promise<void> {
    await Promise.all(this.#closing);
  }

  /** Only a worker that has a call to record says so, which a spare never does. */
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
