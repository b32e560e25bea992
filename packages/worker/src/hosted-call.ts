import { durationMs } from '@trunkline/audio';
import type {
  AudioWork,
  CallEventBody,
  CallInfo,
  Ending,
  QueueDepths,
  Session,
  SessionHost,
  Snapshot,
} from '@trunkline/conversation';
import { type AnyMedia, MalformedMessage, type MediaStream } from '@trunkline/gateways';
import {
  type Adoption,
  type CallOrder,
  type CallReport,
  decodeCheckpoint,
  encodeCheckpoint,
  urgencyOf,
} from '@trunkline/protocol';
import type { Logger } from 'pino';
import { Consultations } from './consultations.ts';
import { InboundLimits } from './inbound-limits.ts';
import { Journal } from './journal.ts';
import { connect } from './socket/connect.ts';
import { CloseCode, type Connection } from './socket/connection.ts';
import { FrameError, LostStream } from './socket/frame-reader.ts';

/** How long a hang-up waits for its tombstone, without which the gateway would try to resume. */
const TOMBSTONE_WAIT_MS = 1000;

/** Longer than a dispatcher tries a transfer, so it passes only if that one has died. */
const TRANSFER_WAIT_MS = 90_000;

export type SessionFactory = (options: { host: SessionHost; call: CallInfo; resume?: Snapshot }) => Session;

/** What a worker gives each of its calls. */
export interface CallHost {
  readonly workerId: string;
  readonly log: Logger;
  readonly audio: AudioWork;
  readonly startSession: SessionFactory;
  observe(event: CallEventBody, callId: string): void;
  messageRead(): void;
  report(report: CallReport): void;
  forget(call: HostedCall): void;
}

type Phase =
  | { readonly name: 'live'; readonly releaseBy?: number }
  /** Suspended, with the socket kept open until another worker has it. */
  | { readonly name: 'released' }
  /** Kept until the dispatcher has recorded it. */
  | { readonly name: 'ended'; readonly ending: Ending; readonly closeSocket: () => void }
  | { readonly name: 'gone' };

/** Joins one socket, its gateway's codec and its session, and keeps their faults to this call. */
export class HostedCall {
  readonly journal: Journal;
  readonly #host: CallHost;
  readonly #socket: Connection;
  readonly #stream: MediaStream;
  readonly #limits: InboundLimits;
  /** A session that has left cancels nothing: the transfer goes on while the call moves. */
  readonly #consultations = new Consultations((request) => {
    if (this.#session) this.#host.report({ type: 'consult', callId: this.id, ...(request && { request }) });
  });
  #session: Session | undefined;
  #transfer: { readonly dueAt: number; comeBack(snapshot: Snapshot): Snapshot } | undefined;
  #readsThisTick = Math.random() < 0.5;
  #phase: Phase = { name: 'live' };

  constructor(adoption: Adoption, handle: unknown, media: AnyMedia, host: CallHost) {
    const { call, cause, leftovers } = adoption;
    const checkpoint = call.checkpoint === undefined ? undefined : decodeCheckpoint(call.checkpoint);
    const lost = adoption.lost || (call.checkpoint !== undefined && !checkpoint);
    this.#host = host;
    this.journal = new Journal(call);
    this.#limits = new InboundLimits(performance.now(), Date.now() - call.info.startedAt);
    if (cause) this.#record({ type: 'moved', cause, worker: host.workerId });

    [this.#socket, this.#stream] = connect(media, {
      handle,
      realign: !leftovers,
      socketEvents: {
        activity: () => {
          host.messageRead();
          this.#limits.countMessage();
        },
        message: (data, binary) => this.#stream.receive(data, binary),
        closed: (farewell) => (farewell ? this.#stop({ reason: 'caller_hung_up' }) : this.#disconnect()),
        failed: (error) => (error instanceof LostStream ? this.#disconnect() : this.#fail(error)),
      },
      lineEvents: {
        started: () => this.#startSession(checkpoint?.snapshot, leftovers?.unheard, lost),
        audio: (audio) => {
          this.#limits.countAudio(durationMs(this.#stream.input, audio.length));
          this.#session?.hear(audio);
        },
        digit: (digit) => this.#session?.pressed(digit),
        mark: (name) => this.#session?.marked(name),
        ended: (ending) => this.#stop(ending),
      },
      state: cause === 'reconnect' ? null : (checkpoint?.gateway ?? null),
    });
    if (call.terms !== undefined) this.obey({ type: 'terms', callId: this.id, terms: call.terms });
    if (leftovers?.unread) this.#socket.feed(Buffer.from(leftovers.unread, 'base64'));
  }

  get id(): string {
    return this.journal.info.id;
  }

  get released(): boolean {
    return this.#phase.name === 'released';
  }

  get ending(): Ending | undefined {
    return this.#phase.name === 'ended' ? this.#phase.ending : undefined;
  }

  pace(now: number): void {
    if (this.#phase.name !== 'live') return;
    try {
      this.#stream.pace?.(now);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** With `thrifty`, a silent caller is read every other tick: two frames cost little more than one. */
  read(thrifty: boolean): void {
    if (this.#phase.name !== 'live') return;
    this.#readsThisTick = !this.#readsThisTick;
    if (!thrifty || !this.#session?.unhurried) this.#socket.listen?.();
    else if (this.#readsThisTick) this.#socket.poll?.();
  }

  tick(now: number): void {
    const phase = this.#phase;
    if (phase.name !== 'live') return;
    try {
      this.#limits.tick(now);
      if (this.#stream.held || this.#transfer) this.#limits.excuseSilence();
      if (this.#transfer && now > this.#transfer.dueAt) this.#transferFailed('No word came of it');
      this.#stream.tick?.(now);
      this.#session?.tick(now);
      if (this.#limits.timedOut(this.#session !== undefined)) this.#disconnect();
      else if (phase.releaseBy !== undefined && this.#session && (this.#session.quiet || now >= phase.releaseBy)) {
        this.#release();
      }
    } catch (error) {
      this.#fail(error);
    }
    this.#sendProgress();
  }

  obey(order: CallOrder): void {
    this.#guard(() => {
      switch (order.type) {
        case 'saved':
          return this.journal.acknowledge(order.owned, order.sequence);
        case 'say':
          return this.#session?.say(order.text);
        case 'close':
          return this.#session ? this.#session.close(order.ending) : this.#stop(order.ending);
        case 'stop':
          return this.#stop(order.ending);
        case 'consulted':
          return this.#consultations.answer(order.result);
        case 'transfer_failed':
          return this.#transferFailed(order.why);
        case 'terms':
          this.journal.terms = order.terms;
          return this.#stream.agree?.(order.terms);
        case 'release':
          if (this.#phase.name === 'live')
            this.#phase = { name: 'live', releaseBy: performance.now() + order.withinMs };
          return;
        case 'drop':
          return this.#drop(order.disconnect);
        case 'recorded':
          if (this.#phase.name !== 'ended') return this.#drop(true);
          this.#phase.closeSocket();
          return this.#vanish();
      }
    });
  }

  addQueueDepths(total: QueueDepths): void {
    this.#session?.addQueueDepths(total);
  }

  #startSession(resume: Snapshot | undefined, unheard: string | undefined, lost: boolean): void {
    if (this.#phase.name !== 'live') return;
    const host: SessionHost = {
      line: this.#stream,
      audio: this.#host.audio,
      clock: {
        now: () => performance.now(),
        after: (ms, action) => {
          const timer = setTimeout(() => this.#guard(action), ms);
          return () => clearTimeout(timer);
        },
      },
      report: (event) => this.#record(event),
      checkpoint: (snapshot) => this.#checkpoint(snapshot),
      consult: (request, signal) => this.#consultations.ask(request, signal),
      ...(this.#stream.confirmsTransfers && {
        transfer: (to, comeBack) => {
          this.#transfer = { dueAt: performance.now() + TRANSFER_WAIT_MS, comeBack };
          this.#host.report({ type: 'transfer', callId: this.id, to });
        },
      }),
      hangUp: (ending) => {
        this.#session = undefined;
        this.#stop(ending);
      },
    };
    this.#session = this.#host.startSession({ host, call: this.journal.info, ...(resume && { resume }) });
    if (lost) this.#session.close({ reason: 'checkpoint_lost' });
    else if (unheard) this.#session.hear(Buffer.from(unheard, 'base64'));
  }

  #transferFailed(why: string): void {
    const transfer = this.#transfer;
    this.#transfer = undefined;
    const suspended = transfer && this.#takeSession()?.suspend();
    if (!suspended) return;
    this.#record({ type: 'error', source: 'gateway', message: `The transfer failed. ${why}` });
    this.#startSession(transfer.comeBack(suspended.snapshot), undefined, false);
  }

  #checkpoint(snapshot: Snapshot): Promise<boolean> {
    return this.journal.checkpoint(
      encodeCheckpoint({ gateway: this.#stream.state, snapshot }),
      urgencyOf(snapshot.owed),
    );
  }

  #record(event: CallEventBody): void {
    this.journal.add(event);
    this.#host.observe(event, this.id);
  }

  #sendProgress(): void {
    const progress = this.journal.takeProgress();
    if (progress) this.#host.report(progress);
  }

  #takeSession(): Session | undefined {
    const session = this.#session;
    this.#session = undefined;
    return session;
  }

  /** Returns the audio that the session had not finished with. */
  #suspend(): Uint8Array {
    const suspended = this.#takeSession()?.suspend();
    if (suspended) void this.#checkpoint(suspended.snapshot);
    this.#sendProgress();
    return suspended?.unheard ?? new Uint8Array();
  }

  #release(): void {
    const unheard = Buffer.from(this.#suspend()).toString('base64');
    this.#phase = { name: 'released' };
    void this.#socket.release().then((unread) => {
      if (!this.released) return;
      if (!unread) return this.#disconnect();
      this.#host.report({
        type: 'released',
        callId: this.id,
        leftovers: { unread: unread.toString('base64'), unheard },
      });
    });
  }

  #disconnect(): void {
    if (this.#phase.name !== 'live' && this.#phase.name !== 'released') return;
    this.#guard(() => this.#suspend());
    this.#host.report({ type: 'disconnected', callId: this.id, epoch: this.journal.parcel.epoch });
    this.#drop(true);
  }

  #drop(disconnect: boolean): void {
    if (disconnect) this.#socket.close(CloseCode.reconnect);
    else this.#socket.abandon();
    this.#vanish();
    this.#takeSession()?.suspend();
  }

  #stop(ending: Ending, closeCode?: number): void {
    if (this.#phase.name !== 'live') return;
    const closeSocket = () => {
      clearTimeout(timer);
      this.#socket.close(code);
    };
    const timer = setTimeout(closeSocket, TOMBSTONE_WAIT_MS);
    let code = closeCode ?? CloseCode.normal;
    this.#phase = { name: 'ended', ending, closeSocket };
    this.#guard(() => this.#takeSession()?.stop(ending));
    this.#guard(() => {
      code = this.#stream.ending?.(ending) ?? code;
    });
    this.#sendProgress();
    this.#host.report({ type: 'ended', callId: this.id, ending });
  }

  #vanish(): void {
    this.#phase = { name: 'gone' };
    this.journal.acknowledge(false);
    this.#host.forget(this);
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    if (error instanceof FrameError || error instanceof MalformedMessage) {
      this.#host.log.warn({ callId: this.id }, `The gateway broke its protocol: ${error.message}`);
      this.#stop({ reason: 'protocol_error' }, error instanceof FrameError ? error.closeCode : CloseCode.policy);
    } else {
      this.#host.log.error({ callId: this.id, err: error }, 'A fault ended the call');
      this.#stop({ reason: 'internal_error' }, CloseCode.internalError);
    }
  }
}
