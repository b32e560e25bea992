import type { ChildProcess, SendHandle } from 'node:child_process';
import type { ToWorker, WorkerLoad } from '@trunkline/protocol';
import type { Generation } from '../generation.ts';

/** The defaults of `maxLoopLagMs`. Audio that was sent ahead hides lag, and RTP cannot be sent ahead. */
const MAX_LAG_MS = { buffered: 75, unbuffered: 25 };

export type WorkerState =
  | 'starting'
  /** The worker is kept idle, so that it can take a dead worker's calls at once. */
  | 'spare'
  /** Only a worker in this state takes new calls. */
  | 'ready'
  /** The worker's generation is not serving. It takes a restart's canary calls, or calls that fail on newer code. */
  | 'standby'
  /** The worker holds only calls that may be crashing workers. */
  | 'quarantine'
  /** The worker exits once its calls have moved or ended. */
  | 'retiring'
  /** A dispatcher that has died started the worker. It cannot be sent a socket, and exits after its last call. */
  | 'inherited'
  | 'exiting';

/** `Fleet` keeps and changes this record. Everything else reads it through `WorkerProcess`. */
export interface WorkerStatus {
  state: WorkerState;
  load: WorkerLoad;
  /** The worker's own port, with the `uws` engine. */
  port?: number | undefined;
}

export interface WorkerChannel {
  readonly pid: number;
  send(messages: ToWorker[], handle?: SendHandle): void;
  kill(): void;
}

export interface ChannelEvents {
  batch(messages: unknown): void;
  /** The process is gone, so it can no longer read from any socket. */
  exit(how: string): void;
}

export function ipcChannel(child: ChildProcess, events: ChannelEvents): WorkerChannel {
  child.on('message', events.batch);
  // A worker's last reports may still be in the pipe when it exits, and a checkpoint may be among them.
  child.once('exit', (code, signal) => setImmediate(() => events.exit(signal ?? `exit code ${code}`)));
  child.once('error', (error) => child.pid === undefined && events.exit(error.message));
  return {
    pid: child.pid ?? 0,
    // The callback keeps a write to a dead worker from throwing. The exit event reports the death.
    send: (messages, handle) => child.connected && child.send(messages, handle, () => {}),
    // A blocked event loop would never run the handler of a gentler signal.
    kill: () => child.kill('SIGKILL'),
  };
}

/** The dispatcher's view of one worker. */
export class WorkerProcess {
  readonly id: string;
  readonly pid: number;
  /** An inherited worker's generation is unknown. */
  readonly generation: Generation | undefined;
  readonly callIds = new Set<string>();
  /** The calls that are moving to this worker, or were sent to its own port, and have not arrived yet. */
  readonly expectedCallIds = new Set<string>();
  readonly #status: Readonly<WorkerStatus>;
  readonly #channel: WorkerChannel;
  #outbox: ToWorker[] = [];

  constructor(id: string, generation: Generation | undefined, status: WorkerStatus, channel: WorkerChannel) {
    this.id = id;
    this.pid = channel.pid;
    this.generation = generation;
    this.#status = status;
    this.#channel = channel;
  }

  get state(): WorkerState {
    return this.#status.state;
  }

  get load(): WorkerLoad {
    return this.#status.load;
  }

  get port(): number | undefined {
    return this.#status.port;
  }

  get overloaded(): boolean {
    if (!this.generation) return false;
    const limitMs = this.generation.maxLoopLagMs ?? MAX_LAG_MS[this.load.unbuffered ? 'unbuffered' : 'buffered'];
    // Audio waits one tick for the pool even on an idle worker, so the pool gets twice the limit.
    return this.load.loopLagMs > limitMs || this.load.poolBacklogMs > 2 * limitMs;
  }

  /** Messages keep their order, and those of one turn of the event loop leave in one write. */
  send(message: ToWorker, handle?: SendHandle): void {
    if (handle) {
      this.#flush();
      this.#channel.send([message], handle);
    } else if (this.#outbox.push(message) === 1) {
      setImmediate(() => this.#flush());
    }
  }

  kill(): void {
    this.#channel.kill();
  }

  #flush(): void {
    if (this.#outbox.length > 0) this.#channel.send(this.#outbox);
    this.#outbox = [];
  }
}
