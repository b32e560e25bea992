import type { OwnedCall } from '@trunkline/cluster';
import type { CallEvent, CallInfo, Ending, Json } from '@trunkline/core';
import type { Link } from '@trunkline/gateways';
import { type Adoption, type CallCommand, type LineDescription, Urgency } from '@trunkline/protocol';
import type { WorkerProcess } from '../workers/worker-process.ts';

export type Handover = Omit<Adoption, 'type' | 'call'>;

export type CallPhase =
  /** For a worker to take it. */
  | 'waiting'
  | 'adopting'
  | 'live'
  /** Its worker is waiting for a quiet moment. */
  | 'releasing'
  /** The gateway may yet reconnect. */
  | 'disconnected'
  | 'ending';

/** A call as the dispatcher holds it: enough to give it to another worker at any moment. */
export class ManagedCall implements OwnedCall {
  readonly info: CallInfo;
  readonly epoch: number;
  readonly events: CallEvent[] = [];
  /** The agent that has the call now, which a hand-off changes. */
  agent: string;
  /** Known once a worker has started its session. */
  line: LineDescription | undefined;
  checkpoint: string | undefined;
  urgency: Urgency = Urgency.idle;
  /** Its socket is never read here. Absent for an inherited worker's WebSocket. */
  link: Link | undefined;
  /** The order that ends it, repeated to each worker in case the last one had let go. */
  pendingHangUp: Extract<CallCommand, { ending: Ending }> | undefined;
  /** Set until the worker at whose own port the call waits has been told to take it. */
  knock: { readonly worker: WorkerProcess; readonly upgradeId: number } | undefined;
  /** On the call to a warm transfer's person, once they accept: whether their link gets connected to the caller's. */
  bridged: Promise<boolean> | undefined;
  /** What the link signalled while the call was between workers. The next worker is sent all of it. */
  signals: Json[] = [];
  phase: CallPhase = 'waiting';
  worker: WorkerProcess | undefined;
  /** The worker that it is to move to, which has been asked to open its provider connections. */
  target: WorkerProcess | undefined;
  /** Keeps its copy of the socket until the next worker confirms its own. */
  previousWorker: WorkerProcess | undefined;
  handover: Handover = {};
  /** It goes on at another node once released. */
  leavingNode = false;
  /** How many workers in a row have crashed while holding it, and when the last did. */
  crashes = { count: 0, lastAt: 0 };
  #deadline: NodeJS.Timeout | undefined;

  constructor({ info, epoch, checkpoint, events }: OwnedCall) {
    this.info = info;
    this.epoch = epoch;
    this.checkpoint = checkpoint;
    this.agent = info.agent;
    this.addEvents(events);
  }

  get id(): string {
    return this.info.id;
  }

  get toolRunning(): boolean {
    const count = (type: CallEvent['type']) => this.events.filter((event) => event.type === type).length;
    return count('tool_started') > count('tool_finished');
  }

  addEvents(events: readonly CallEvent[]): void {
    for (const event of events) {
      this.events.push(event);
      if (event.type === 'handed_off') this.agent = event.agent;
    }
  }

  /** `deadline` fires unless the call has entered another phase by then. */
  enter(phase: CallPhase, deadline?: { afterMs: number; action(): void }): void {
    this.phase = phase;
    clearTimeout(this.#deadline);
    this.#deadline = deadline && setTimeout(deadline.action, deadline.afterMs);
  }

  pin(worker: WorkerProcess | undefined): void {
    this.worker?.callIds.delete(this.id);
    this.worker = worker;
    worker?.callIds.add(this.id);
    worker?.expectedCallIds.delete(this.id);
  }

  closeLink(): void {
    this.link?.close();
    this.link = undefined;
  }
}
