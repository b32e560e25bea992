import type { Logger } from 'pino';
import type { SessionFactory } from '../session-slot.ts';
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
  readonly #closing = new Set<Promise<void>>();

  constructor(pathOf: (callId: string) => string, log: Logger) {
    this.#pathOf = pathOf;
    this.#log = log;
  }

  around(startSession: SessionFactory): SessionFactory {
    return ({ host, ...options }) => {
      const { id: callId, startedAt } = options.call;
      const origin = host.clock.now() - Math.max(0, Date.now() - startedAt);
      const onError = (error: unknown) =>
        this.#log.error({ callId, err: error }, 'The recording stopped; the call goes on');
      const recorder = new Recorder(
        this.#pathOf(callId),
        host.line,
        host.audio,
        () => host.clock.now() - origin,
        onError,
      );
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
      const session = startSession({ ...options, host: { ...host, line, hangUp } });
      return overlay(session, {
        hear(audio) {
          recorder.heard(audio, !session.confidential);
          session.hear(audio);
        },
        tick(now) {
          recorder.tick();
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

  #track(closing: Promise<void>): void {
    this.#closing.add(closing);
    void closing.finally(() => this.#closing.delete(closing));
  }
}
