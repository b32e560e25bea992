import { durationMs } from '@trunkline/audio';
import type { Ending, QueueDepths, SessionSnapshot } from '@trunkline/core';
import { type AnyMedia, MalformedMessage, type MediaStream } from '@trunkline/gateways';
import { type Adoption, type CallCommand, decodeCheckpoint, type EndHookRequest } from '@trunkline/protocol';
import type { Logger } from 'pino';
import { InboundLimits } from './inbound-limits.ts';
import { Journal } from './journal.ts';
import { type SessionServices, SessionSlot } from './session-slot.ts';
import { openConnection } from './socket/connect.ts';
import { CloseCode, type Connection } from './socket/connection.ts';
import { FrameError, LostStream } from './socket/frame-reader.ts';

/** How long a hang-up waits for its tombstone, without which the gateway would try to resume. */
const TOMBSTONE_WAIT_MS = 1000;

/** What a worker gives each of its calls. */
export interface CallHost extends SessionServices {
  readonly workerId: string;
  readonly log: Logger;
  endLost(lost: Omit<EndHookRequest, 'type'>): void;
  messageRead(): void;
  /** Whether a dispatcher or Redis has the call, to resume or record it should its connection break. */
  keptElsewhere(): boolean;
  /** This worker's code is unproven, and the dispatcher has older code to serve a call that fails. */
  handsBackFailures(): boolean;
  /** Reports otherwise leave together, at the end of the tick. */
  flushReports(): void;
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
  readonly #slot: SessionSlot;
  #readsThisTick = Math.random() < 0.5;
  #sessionStarted = false;
  #phase: Phase = { name: 'live' };

  constructor(adoption: Adoption, handle: unknown, media: AnyMedia, host: CallHost) {
    const { call, cause, bufferedInput } = adoption;
    const checkpoint = call.checkpoint === undefined ? undefined : decodeCheckpoint(call.checkpoint);
    const lost = adoption.checkpointLost || (call.checkpoint !== undefined && !checkpoint);
    this.#host = host;
    this.journal = new Journal(call);
    this.#limits = new InboundLimits(performance.now(), Date.now() - call.info.startedAt);

    [this.#socket, this.#stream] = openConnection(media, {
      handle,
      realign: !bufferedInput,
      socketEvents: {
        activity: () => {
          host.messageRead();
          this.#limits.countMessage();
        },
        message: (data, binary) => {
          this.#limits.countBytes(data.length);
          this.#stream.receive(data, binary);
        },
        closed: (farewell) => (farewell ? this.#stop({ reason: 'caller_hung_up' }) : this.#disconnect()),
        failed: (error) => (error instanceof LostStream ? this.#disconnect() : this.#fail(error)),
      },
      lineEvents: {
        started: () => this.#startSession(checkpoint?.snapshot, bufferedInput?.untranscribedAudio, lost),
        audio: (audio) => {
          this.#limits.countAudio(durationMs(this.#stream.input, audio.length));
          this.#slot.session?.hear(audio);
        },
        digit: (digit) => this.#slot.session?.pressed(digit),
        mark: (name) => this.#slot.session?.marked(name),
        ended: (ending) => this.#stop(ending),
      },
      state: cause === 'reconnect' ? null : (checkpoint?.gateway ?? null),
    });
    this.#slot = new SessionSlot(this.journal, this.#stream, host, {
      guard: (action) => this.#guard(action),
      hungUp: (ending) => this.#stop(ending),
      handBack: () => !adoption.handedBack && this.#handBack(),
      checkpointed: () => {
        // Unproven code may crash this process before the next tick, and the caller's question must outlive it.
        if (!host.handsBackFailures()) return;
        this.#sendProgress();
        host.flushReports();
      },
    });
    if (cause) this.#slot.record({ type: 'moved', cause, worker: host.workerId });
    if (call.mediaParams !== undefined)
      this.obey({ type: 'media_params', callId: this.id, mediaParams: call.mediaParams });
    if (bufferedInput?.socketBytes) this.#socket.feed(Buffer.from(bufferedInput.socketBytes, 'base64'));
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
    if (!thrifty || !this.#slot.session?.inputIdle) this.#socket.listen?.();
    else if (this.#readsThisTick) this.#socket.poll?.();
  }

  tick(now: number): void {
    const phase = this.#phase;
    if (phase.name !== 'live') return;
    try {
      this.#limits.tick(now);
      if (this.#limits.silent) this.#checkSilentPeer();
      this.#stream.tick?.(now);
      this.#slot.tick(now);
      if (this.#limits.timedOut(this.#slot.session !== undefined)) this.#disconnect();
      else if (
        phase.releaseBy !== undefined &&
        this.#slot.session &&
        (this.#slot.session.quiet || now >= phase.releaseBy)
      ) {
        this.#release();
      }
    } catch (error) {
      this.#fail(error);
    }
    this.#sendProgress();
  }

  obey(order: CallCommand): void {
    this.#guard(() => {
      switch (order.type) {
        case 'saved':
          return this.journal.acknowledge(order.owned, order.sequence);
        case 'say':
          return this.#slot.session?.say(order.text);
        case 'close':
          return this.#slot.session ? this.#slot.session.close(order.ending) : this.#stop(order.ending);
        case 'stop':
          return this.#stop(order.ending);
        case 'consulted':
          return this.#slot.consultations.answer(order.result);
        case 'transfer_failed':
          return this.#slot.transferFailed(order.why);
        case 'media_params':
          this.journal.mediaParams = order.mediaParams;
          return this.#stream.setMediaParams?.(order.mediaParams);
        case 'signal':
          return this.#phase.name === 'live' ? this.#stream.signal?.(order.signal) : undefined;
        case 'release':
          if (this.#phase.name === 'live')
            this.#phase = { name: 'live', releaseBy: performance.now() + order.withinMs };
          return;
        case 'cancel_release':
          if (this.#phase.name === 'live') this.#phase = { name: 'live' };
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
    this.#slot.session?.addQueueDepths(total);
  }

  /** A line that suppresses silence sends nothing while its caller waits, and must not pass for a dead one. */
  #checkSilentPeer(): void {
    if (this.#stream.held || this.#slot.transferring) this.#limits.excuseSilence();
    else if (this.#socket.ping) {
      if (this.#limits.takePing()) this.#socket.ping();
    } else if (this.#slot.session?.quiet === false) this.#limits.excuseSilence();
  }

  #startSession(resume: SessionSnapshot | undefined, unheard: string | undefined, lost: boolean): void {
    if (this.#phase.name !== 'live') return;
    this.#sessionStarted = true;
    const { input, output, canTransfer } = this.#stream;
    this.#host.report({ type: 'line', callId: this.id, line: { input, output, canTransfer } });
    const session = this.#slot.start(resume);
    if (lost) session.close({ reason: 'checkpoint_lost' });
    else if (unheard) session.hear(Buffer.from(unheard, 'base64'));
  }

  #sendProgress(): void {
    const progress = this.journal.takeProgress();
    if (progress) this.#host.report(progress);
  }

  /** Returns the audio that the session had not finished with. */
  #suspend(): Uint8Array {
    const suspended = this.#slot.suspend();
    this.#sendProgress();
    return suspended?.unheard ?? new Uint8Array();
  }

  #handBack(): boolean {
    if (!this.#host.handsBackFailures()) return false;
    const failure = this.journal.lastError ?? 'The agent failed';
    // The session is in the middle of a step, and cannot be suspended before that returns.
    queueMicrotask(() => this.#phase.name === 'live' && this.#guard(() => this.#release(failure)));
    return true;
  }

  #release(failure?: string): void {
    const unheard = Buffer.from(this.#suspend()).toString('base64');
    this.#phase = { name: 'released' };
    void this.#socket.release().then((unread) => {
      if (!this.released) return;
      if (!unread) return this.#disconnect();
      this.#host.report({
        type: 'released',
        callId: this.id,
        bufferedInput: { socketBytes: unread.toString('base64'), untranscribedAudio: unheard },
        failure,
      });
    });
  }

  #disconnect(): void {
    if (this.#phase.name !== 'live' && this.#phase.name !== 'released') return;
    if (this.#phase.name === 'live' && !this.#host.keptElsewhere()) {
      this.#stop({ reason: 'connection_lost' });
      return;
    }
    this.#guard(() => this.#suspend());
    this.#host.report({ type: 'disconnected', callId: this.id, epoch: this.journal.parcel.epoch });
    this.#drop(true);
  }

  #drop(disconnect: boolean): void {
    if (disconnect) this.#socket.close(CloseCode.reconnect);
    else this.#socket.abandon();
    this.#vanish();
    this.#slot.take()?.suspend();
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
    this.#guard(() => this.#slot.take()?.stop(ending));
    const { info, checkpoint } = this.journal.parcel;
    if (checkpoint && !this.#sessionStarted) this.#host.endLost({ info, checkpoint, ending });
    this.#guard(() => {
      code = this.#stream.ending?.(ending) ?? code;
    });
    this.#sendProgress();
    this.#host.report({ type: 'ended', callId: this.id, ending });
    // Before the next tick, the end hook could block this process or the peer could reconnect.
    this.#host.flushReports();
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
