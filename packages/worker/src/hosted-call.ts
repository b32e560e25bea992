import { durationMs } from '@trunkline/audio';
import type { Ending, QueueDepths, SessionSnapshot } from '@trunkline/core';
import { type LineEvents, MalformedMessage, type MediaStream } from '@trunkline/gateways';
import { type Adoption, type CallCommand, decodeCheckpoint, type EndHookRequest, TICK_MS } from '@trunkline/protocol';
import type { Logger } from 'pino';
import { type Batching, NO_BATCHING } from './batching.ts';
import { CallProgress } from './call-progress.ts';
import { FrameJoiner } from './frame-joiner.ts';
import { InboundLimits } from './inbound-limits.ts';
import { SessionRunner, type SessionServices } from './session-runner.ts';
import { SupervisionLink } from './supervision-link.ts';
import { type CallConnection, CloseCode } from './transports/connection.ts';
import { FrameError, RealignmentError } from './transports/frame-reader.ts';
import type { MediaConnection } from './transports/transport.ts';

/** How long a hang-up waits for the call's end to be recorded. Until then, the gateway could resume the call. */
const TOMBSTONE_WAIT_MS = 1000;

/** What a worker gives each of its calls. */
export interface CallHost extends SessionServices {
  readonly workerId: string;
  readonly log: Logger;
  runEndHook(lost: Omit<EndHookRequest, 'type'>): void;
  messageRead(): void;
  /** Whether a dispatcher or Redis knows the call, and so can resume or record it if its connection breaks. */
  isRecoverable(): boolean;
  /** True while this worker runs a restart's new code, and a worker with the old code can take a failed call. */
  handsBackFailures(): boolean;
  /** Sends the queued reports now. They otherwise leave together, at the end of the tick. */
  flushReports(): void;
  forget(call: HostedCall): void;
}

type Phase =
  | { readonly name: 'live'; readonly releaseBy?: number }
  /** The session is suspended, and the socket stays open until another worker has it. */
  | { readonly name: 'released' }
  /** The call is over, and is kept until the dispatcher has recorded that. */
  | { readonly name: 'ended'; readonly ending: Ending; readonly closeSocket: () => void }
  | { readonly name: 'gone' };

/** One call on a worker. Joins the call's connection, media stream and session, and keeps their errors to this call. */
export class HostedCall {
  // A tick that skips this call reads only these two fields.
  /** The tick from which the next visit is due. */
  #dueTick = 0;
  #checkpointed = false;
  readonly progress: CallProgress;
  readonly #host: CallHost;
  readonly #connection: CallConnection;
  readonly #stream: MediaStream;
  readonly #limits: InboundLimits;
  readonly #runner: SessionRunner;
  readonly #frames = new FrameJoiner((audio) => {
    this.#limits.countAudio(durationMs(this.#stream.input, audio.length));
    this.#runner.session?.hear(audio);
  });
  readonly #poll = () => this.#connection.poll?.();
  #supervision: SupervisionLink | undefined;
  /** Spreads the visits to different calls over the ticks at which urgent calls are visited. */
  readonly #offset = Math.floor(Math.random() * 60);
  #visitedTick: number | undefined;
  #polled = false;
  #sessionStarted = false;
  #phase: Phase = { name: 'live' };

  constructor(adoption: Adoption, { connection, createStream }: MediaConnection, host: CallHost) {
    const { call, cause, bufferedInput } = adoption;
    const checkpoint = call.checkpoint === undefined ? undefined : decodeCheckpoint(call.checkpoint);
    const lost = adoption.checkpointLost || (call.checkpoint !== undefined && !checkpoint);
    this.#host = host;
    this.progress = new CallProgress(call);
    this.#limits = new InboundLimits(performance.now(), Date.now() - call.info.startedAt);

    this.#connection = connection;
    connection.events = {
      activity: () => {
        host.messageRead();
        this.#limits.countMessage();
      },
      message: (data, binary) => {
        this.#limits.countBytes(data.length);
        this.#stream.receive(data, binary);
      },
      closed: (cleanClose) => (cleanClose ? this.#stop({ reason: 'caller_hung_up' }) : this.#disconnect()),
      failed: (error) => (error instanceof RealignmentError ? this.#disconnect() : this.#fail(error)),
    };
    const lineEvents: LineEvents = {
      started: () => this.#startSession(checkpoint?.snapshot, adoption, lost),
      audio: (audio) => this.#frames.add(audio),
      digit: (digit) => {
        // A key may end a secret, whose audio must not be heard as what follows it.
        this.#frames.flush();
        this.#runner.session?.pressed(digit);
      },
      mark: (name) => {
        this.#frames.flush();
        this.#runner.session?.marked(name);
      },
      ended: (ending) => {
        this.#frames.flush();
        this.#stop(ending);
      },
      record: (event) => this.#runner.record(event),
    };
    this.#stream = createStream(lineEvents, cause === 'reconnect' ? null : (checkpoint?.gateway ?? null));
    this.#runner = new SessionRunner(this.progress, this.#stream, host, {
      guard: (action) => this.#guard(action),
      hungUp: (ending) => this.#stop(ending),
      handBack: () => !adoption.handedBack && this.#handBack(),
      wake: () => {
        this.#dueTick = 0;
      },
      checkpointed: () => {
        this.#checkpointed = true;
        // New code may crash this process before the next tick, so the caller's question is saved at once.
        if (!host.handsBackFailures()) return;
        this.#sendProgress();
        host.flushReports();
      },
    });
    if (cause) this.#runner.record({ type: 'moved', cause, worker: host.workerId });
    if (call.mediaParams !== undefined)
      this.handleCommand({ type: 'media_params', callId: this.id, mediaParams: call.mediaParams });
    if (bufferedInput?.socketBytes) this.#connection.feed(Buffer.from(bufferedInput.socketBytes, 'base64'));
  }

  get id(): string {
    return this.progress.info.id;
  }

  get released(): boolean {
    return this.#phase.name === 'released';
  }

  get ending(): Ending | undefined {
    return this.#phase.name === 'ended' ? this.#phase.ending : undefined;
  }

  get unbuffered(): boolean {
    return this.#stream.unbuffered === true;
  }

  /** Whether `pace` has work to do. */
  get paced(): boolean {
    return this.#stream.pace !== undefined;
  }

  pace(now: number): void {
    if (this.#phase.name !== 'live') return;
    try {
      this.#stream.pace?.(now);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** `tick` counts the worker's ticks. A busy worker visits the call only at some of them. */
  tick(now: number, tick = (this.#visitedTick ?? 0) + 1, batching = NO_BATCHING): void {
    if (tick >= this.#dueTick) this.#visit(now, tick, batching);
    else if (this.#checkpointed) this.#sendProgress();
  }

  /** Reads what has waited in the socket and ticks the session, together, so that the call enters the cache once. */
  #visit(now: number, tick: number, batching: Batching): void {
    if (this.#polled && this.#phase.name === 'live') this.#guard(() => this.#frames.join(this.#poll));
    const phase = this.#phase;
    if (phase.name !== 'live') return;
    try {
      this.#limits.tick(now);
      if (this.#limits.silent) this.#checkSilentPeer();
      this.#stream.tick?.(now, tick - (this.#visitedTick ?? tick - 1));
      this.#visitedTick = tick;
      this.#supervision?.tick(now);
      this.#runner.tick(now, (batching.idle - 1) * TICK_MS);
      if (this.#limits.timedOut(this.#runner.session !== undefined)) this.#disconnect();
      else if (
        phase.releaseBy !== undefined &&
        this.#runner.session &&
        (this.#runner.session.quiet || now >= phase.releaseBy)
      ) {
        this.#release();
      }
    } catch (error) {
      this.#fail(error);
    }
    this.#sendProgress();
    if (this.#phase.name === 'live') this.#schedule(tick, batching);
  }

  #schedule(tick: number, batching: Batching): void {
    const everyTicks = batching[this.#runner.session?.activity ?? 'urgent'];
    this.#dueTick = tick + everyTicks - ((tick + this.#offset * batching.urgent) % everyTicks);
    const polled = everyTicks > 1;
    if (polled === this.#polled) return;
    this.#polled = polled;
    if (polled) this.#connection.pause?.();
    else this.#connection.listen?.();
  }

  handleCommand(command: CallCommand): void {
    if (command.type !== 'saved') this.#dueTick = 0;
    this.#guard(() => {
      switch (command.type) {
        case 'saved':
          return this.progress.acknowledge(command.owned, command.sequence);
        case 'watch':
        case 'operator_request':
        case 'operator_audio':
          this.#supervision ??= new SupervisionLink(
            () => this.#runner.session,
            (report) => this.#host.report({ ...report, callId: this.id }),
          );
          return this.#supervision.handle(command);
        case 'close':
          return this.#runner.session ? this.#runner.session.close(command.ending) : this.#stop(command.ending);
        case 'stop':
          return this.#stop(command.ending);
        case 'consulted':
          return this.#runner.consultations.answer(command.result);
        case 'transfer_failed':
          return this.#runner.transferFailed(command.why);
        case 'media_params':
          this.progress.mediaParams = command.mediaParams;
          return command.mediaParams && this.#stream.setMediaParams?.(command.mediaParams);
        case 'signal':
          return this.#phase.name === 'live' ? this.#stream.signal?.(command.signal) : undefined;
        case 'release':
          if (this.#phase.name === 'live')
            this.#phase = { name: 'live', releaseBy: performance.now() + command.withinMs };
          return;
        case 'cancel_release':
          if (this.#phase.name === 'live') this.#phase = { name: 'live' };
          return;
        case 'drop':
          return this.#drop(command.disconnect);
        case 'recorded':
          if (this.#phase.name !== 'ended') return this.#drop(true);
          this.#phase.closeSocket();
          return this.#remove();
      }
    });
  }

  addQueueDepths(total: QueueDepths): void {
    this.#runner.session?.addQueueDepths(total);
  }

  /** A line that suppresses silence sends nothing while its caller waits, and must not be mistaken for a dead line. */
  #checkSilentPeer(): void {
    if (this.#stream.held || this.#runner.transferring) this.#limits.resetSilenceTimer();
    else if (this.#connection.ping) {
      if (this.#limits.takePing()) this.#connection.ping();
    } else if (this.#runner.session?.quiet === false) this.#limits.resetSilenceTimer();
  }

  #startSession(resume: SessionSnapshot | undefined, adoption: Adoption, lost: boolean): void {
    if (this.#phase.name !== 'live') return;
    this.#sessionStarted = true;
    const { input, output, canTransfer } = this.#stream;
    this.#host.report({ type: 'line', callId: this.id, line: { input, output, canTransfer } });
    const session = this.#runner.start(resume);
    const unheard = adoption.bufferedInput?.untranscribedAudio;
    if (adoption.cause === 'crash') session.inheritAudio?.();
    if (adoption.missedAudio) session.missedAudio();
    if (lost) session.close({ reason: 'checkpoint_lost' });
    else if (unheard) session.hear(Buffer.from(unheard, 'base64'), true);
  }

  #sendProgress(): void {
    this.#checkpointed = false;
    const progress = this.progress.takeReport();
    if (progress) this.#host.report(progress);
  }

  /** Suspends the session, and returns the audio that no transcript covers yet. */
  #suspend(): Uint8Array {
    const suspended = this.#runner.suspend();
    this.#sendProgress();
    return suspended?.unheard ?? new Uint8Array();
  }

  #handBack(): boolean {
    if (!this.#host.handsBackFailures()) return false;
    const failure = this.progress.lastError ?? 'The agent failed';
    // The session is in the middle of a step, and cannot be suspended before that returns.
    queueMicrotask(() => this.#phase.name === 'live' && this.#guard(() => this.#release(failure)));
    return true;
  }

  #release(failure?: string): void {
    const unheard = Buffer.from(this.#suspend()).toString('base64');
    this.#phase = { name: 'released' };
    this.#stream.close?.();
    void this.#connection.release().then((unread) => {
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
    if (this.#phase.name === 'live' && !this.#host.isRecoverable()) {
      this.#stop({ reason: 'connection_lost' });
      return;
    }
    this.#guard(() => this.#suspend());
    this.#host.report({ type: 'disconnected', callId: this.id, epoch: this.progress.callData.epoch });
    this.#drop(true);
  }

  #drop(disconnect: boolean): void {
    if (disconnect) this.#connection.close(CloseCode.reconnect);
    else this.#connection.abandon();
    this.#remove();
    this.#runner.take()?.suspend();
  }

  #stop(ending: Ending, closeCode?: number): void {
    if (this.#phase.name !== 'live') return;
    const closeSocket = () => {
      clearTimeout(timer);
      this.#connection.close(code);
    };
    const timer = setTimeout(closeSocket, TOMBSTONE_WAIT_MS);
    let code = closeCode ?? CloseCode.normal;
    this.#phase = { name: 'ended', ending, closeSocket };
    this.#guard(() => this.#runner.take()?.stop(ending));
    const { info, checkpoint } = this.progress.callData;
    if (checkpoint && !this.#sessionStarted) this.#host.runEndHook({ info, checkpoint, ending });
    this.#guard(() => {
      code = this.#stream.ending?.(ending) ?? code;
    });
    this.#sendProgress();
    this.#host.report({ type: 'ended', callId: this.id, ending });
    // Before the next tick, the end hook could block this process or the peer could reconnect.
    this.#host.flushReports();
  }

  #remove(): void {
    this.#phase = { name: 'gone' };
    this.#stream.close?.();
    this.progress.acknowledge(false);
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
