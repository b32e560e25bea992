import type {
  AudioWork,
  CallEventBody,
  CallInfo,
  Consultation,
  ConsultationResult,
  Ending,
  PreparedConnections,
  Session,
  SessionHost,
  SessionSnapshot,
  Suspended,
} from '@trunkline/core';
import type { MediaStream } from '@trunkline/gateways';
import { type CallReport, CheckpointEncoder, encodeCheckpoint, urgencyOf } from '@trunkline/protocol';
import type { CallProgress } from './call-progress.ts';

/** This is longer than a dispatcher tries a transfer, so the wait runs out only if the dispatcher has died. */
const TRANSFER_WAIT_MS = 90_000;

export type SessionFactory = (options: { host: SessionHost; call: CallInfo; resume?: SessionSnapshot }) => Session;

/** What a worker gives each of its sessions. */
export interface SessionServices {
  readonly audio: AudioWork;
  readonly startSession: SessionFactory;
  preparedConnections(callId: string): PreparedConnections | undefined;
  observe(event: CallEventBody, callId: string): void;
  report(report: CallReport): void;
}

export interface SessionRunnerListener {
  /** Runs a timer's action so that an exception ends only this call. */
  guard(action: () => void): void;
  hungUp(ending: Ending): void;
  /** Returns a failed call to the dispatcher. If the result is false, the session must handle the failure itself. */
  handBack(): boolean;
  checkpointed(): void;
  wake(): void;
}

/** A call's side of a warm transfer, whose second call the dispatcher places. */
class Consultations {
  readonly #send: (request?: Consultation) => void;
  #settle: ((result: ConsultationResult) => void) | undefined;

  constructor(send: (request?: Consultation) => void) {
    this.#send = send;
  }

  ask(request: Consultation, signal: AbortSignal): Promise<ConsultationResult> {
    if (this.#settle || signal.aborted) return Promise.resolve({ outcome: 'cancelled' });
    const cancel = () => {
      this.#send();
      this.answer({ outcome: 'cancelled' });
    };
    signal.addEventListener('abort', cancel);
    this.#send(request);
    return new Promise((resolve) => {
      this.#settle = (result) => {
        signal.removeEventListener('abort', cancel);
        resolve(result);
      };
    });
  }

  answer(result: ConsultationResult): void {
    this.#settle?.(result);
    this.#settle = undefined;
  }
}

/** Starts and stops a call's session, and provides the session with timers, checkpoints and transfers. */
export class SessionRunner {
  session: Session | undefined;
  /** A suspended session's cancellation is not sent, because the warm transfer continues while the call moves. */
  readonly consultations = new Consultations((request) => {
    if (this.session) this.#services.report({ type: 'consult', callId: this.#callId, ...(request && { request }) });
  });
  readonly #progress: CallProgress;
  readonly #stream: MediaStream;
  readonly #services: SessionServices;
  readonly #listener: SessionRunnerListener;
  readonly #encoder = new CheckpointEncoder();
  #transfer: { readonly dueAt: number; comeBack(snapshot: SessionSnapshot): SessionSnapshot } | undefined;

  constructor(progress: CallProgress, stream: MediaStream, services: SessionServices, listener: SessionRunnerListener) {
    this.#progress = progress;
    this.#stream = stream;
    this.#services = services;
    this.#listener = listener;
  }

  get transferring(): boolean {
    return this.#transfer !== undefined;
  }

  start(resume: SessionSnapshot | undefined): Session {
    const options = { host: this.#sessionHost(), call: this.#progress.info, ...(resume && { resume }) };
    this.session = this.#services.startSession(options);
    return this.session;
  }

  tick(now: number, slackMs: number): void {
    if (this.#transfer && now > this.#transfer.dueAt) this.transferFailed('No word came of it');
    this.session?.tick(now, slackMs);
  }

  take(): Session | undefined {
    const { session } = this;
    this.session = undefined;
    return session;
  }

  /** Frees the session, and checkpoints its state in one piece, which a node of the first release can read too. */
  suspend(): Suspended | undefined {
    const suspended = this.take()?.suspend();
    if (!suspended) return undefined;
    const { snapshot } = suspended;
    const tail = encodeCheckpoint({ gateway: this.#stream.state, snapshot });
    this.#progress.checkpoint({ head: '', tail }, urgencyOf(snapshot.owed));
    // The call is about to change hands, so the dispatcher must not hold this checkpoint back as a routine one.
    void this.#progress.acknowledgement();
    this.#listener.checkpointed();
    return suspended;
  }

  transferFailed(why: string): void {
    const transfer = this.#transfer;
    this.#transfer = undefined;
    const suspended = transfer && this.take()?.suspend();
    if (!suspended) return;
    this.record({ type: 'error', source: 'gateway', message: `The transfer failed. ${why}` });
    this.start(transfer.comeBack(suspended.snapshot));
  }

  record(event: CallEventBody): void {
    this.#progress.add(event);
    this.#services.observe(event, this.#callId);
  }

  get #callId(): string {
    return this.#progress.info.id;
  }

  #checkpoint(snapshot: SessionSnapshot, routine = false): Promise<boolean> {
    const parts = this.#encoder.encode({ gateway: this.#stream.state, snapshot });
    this.#progress.checkpoint(parts, urgencyOf(snapshot.owed));
    const saved = routine ? Promise.resolve(true) : this.#progress.acknowledgement();
    this.#listener.checkpointed();
    return saved;
  }

  #sessionHost(): SessionHost {
    return {
      line: this.#stream,
      audio: this.#services.audio,
      clock: {
        now: () => performance.now(),
        after: (ms, action) => {
          const timer = setTimeout(() => this.#listener.guard(action), ms);
          return () => clearTimeout(timer);
        },
      },
      prepared: this.#services.preparedConnections(this.#callId),
      handBack: () => this.#listener.handBack(),
      wake: () => this.#listener.wake(),
      report: (event) => this.record(event),
      checkpoint: (snapshot, routine) => this.#checkpoint(snapshot, routine),
      consult: (request, signal) => this.consultations.ask(request, signal),
      ...(this.#stream.confirmsTransfers && {
        transfer: (to, comeBack) => {
          this.#transfer = { dueAt: performance.now() + TRANSFER_WAIT_MS, comeBack };
          this.#services.report({ type: 'transfer', callId: this.#callId, to });
        },
      }),
      hangUp: (ending) => {
        this.session = undefined;
        this.#listener.hungUp(ending);
      },
    };
  }
}
