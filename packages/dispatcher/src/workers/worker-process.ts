import type { ChildProcess, SendHandle } from 'node:child_process';
import type { FromWorker, ToWorker, WorkerLoad } from '@trunkline/protocol';
import type { WebSocket } from 'ws';
import type { Generation } from '../generation.ts';

export type WorkerState =
  | 'starting'
  /** Started, and kept idle to take a dead worker's calls at once. */
  | 'spare'
  /** The only state that takes new calls. */
  | 'ready'
  /** Of a generation that does not serve. It takes a restart's first calls, or those that fail on newer code. */
  | 'standby'
  /** Holds calls that are suspected of crashing workers. */
  | 'quarantine'
  /** Exits once its calls have moved or ended. */
  | 'retiring'
  /** Started by a dispatcher that died. It can be given no socket, and exits with its last call. */
  | 'inherited'
  | 'exiting';

interface Channel {
  send(messages: ToWorker[], handle?: SendHandle): void;
  kill(): void;
}

export interface WorkerEvents {
  message(worker: WorkerProcess, message: FromWorker): void;
  /** The process is gone, so it can read no socket any more. */
  exit(worker: WorkerProcess, how: string): void;
}

/** The user's code may send messages of its own. */
function messagesIn(batch: unknown): FromWorker[] {
  return Array.isArray(batch) ? batch.filter((message) => typeof message?.type === 'string') : [];
}

/** The dispatcher's view of one worker. */
export class WorkerProcess {
  readonly id: string;
  readonly pid: number;
  /** Unknown for an inherited worker. */
  readonly generation: Generation | undefined;
  readonly callIds = new Set<string>();
  /** The calls that are moving to it, or were sent to its own port, and have yet to arrive. */
  readonly expectedCallIds = new Set<string>();
  /** Its own, with the `uws` engine. */
  port: number | undefined;
  state: WorkerState;
  load: WorkerLoad = { loopLagMs: 0, poolBacklogMs: 0, loopUtilization: 0, memoryBytes: 0 };
  readonly #channel: Channel;
  #outbox: ToWorker[] = [];

  private constructor(id: string, pid: number, generation: Generation | undefined, channel: Channel) {
    this.id = id;
    this.pid = pid;
    this.generation = generation;
    this.state = generation ? 'starting' : 'inherited';
    this.#channel = channel;
  }

  static fork(id: string, generation: Generation, events: WorkerEvents): WorkerProcess {
    const child: ChildProcess = generation.forkWorker(id);
    const worker = new WorkerProcess(id, child.pid ?? 0, generation, {
      // The callback keeps a write to a dead worker from throwing; its exit is what counts.
      send: (messages, handle) => child.connected && child.send(messages, handle, () => {}),
      kill: () => child.kill('SIGKILL'),
    });
    child.on('message', (batch: unknown) => {
      for (const message of messagesIn(batch)) events.message(worker, message);
    });
    // A worker's last reports may still be in the pipe when it exits, and a checkpoint may be among them.
    child.once('exit', (code, signal) => setImmediate(() => events.exit(worker, signal ?? `exit code ${code}`)));
    child.once('error', (error) => child.pid === undefined && events.exit(worker, error.message));
    return worker;
  }

  static inherit(id: string, pid: number, socket: WebSocket, events: WorkerEvents): WorkerProcess {
    const worker = new WorkerProcess(id, pid, undefined, {
      send: (messages) => socket.send(JSON.stringify(messages)),
      kill() {
        try {
          process.kill(pid, 'SIGKILL');
        } catch {
          socket.terminate();
        }
      },
    });
    socket.on('message', (data) => {
      try {
        for (const message of messagesIn(JSON.parse(String(data)))) events.message(worker, message);
      } catch {
        socket.terminate();
      }
    });
    socket.once('close', () => events.exit(worker, 'connection closed'));
    return worker;
  }

  /** Messages keep their order. Those of one turn of the loop leave in one write. */
  send(message: ToWorker, handle?: SendHandle): void {
    if (handle) {
      this.#flush();
      this.#channel.send([message], handle);
    } else if (this.#outbox.push(message) === 1) {
      setImmediate(() => this.#flush());
    }
  }

  /** A blocked loop would never run a handler for any gentler signal. */
  kill(): void {
    this.#channel.kill();
  }

  #flush(): void {
    if (this.#outbox.length > 0) this.#channel.send(this.#outbox);
    this.#outbox = [];
  }
}
