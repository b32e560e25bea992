import type {
  CallEvent,
  CallInfo,
  Consultation,
  ConsultationResult,
  Ending,
  Json,
  Line,
  Stage,
  VariantWeights,
} from '@trunkline/core';
import type { ChatCommand, ChatReport } from './chat-messages.ts';
import type { SupervisionCommand, SupervisionReport } from './supervision.ts';
import type { Urgency } from './urgency.ts';

export type MoveCause = Extract<CallEvent, { type: 'moved' }>['cause'];

export interface CallData {
  readonly info: CallInfo;
  readonly epoch: number;
  readonly checkpoint?: string | undefined;
  readonly events: readonly CallEvent[];
  /** What the gateway's signalling tells its media code, such as the codec and address that SIP negotiated. */
  readonly mediaParams?: object | undefined;
}

/** Input that the socket's previous reader had received but not yet used, in base64. */
export interface BufferedInput {
  /** The bytes of a message that has only partly arrived. */
  readonly socketBytes: string;
  readonly untranscribedAudio: string;
}

/** With the `uws` engine, a worker asks whether to accept an upgrade request that reached its own port. */
export interface UpgradeRequest {
  readonly type: 'upgrade_request';
  readonly upgradeId: number;
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly address: string;
}

/** Gives a call to a worker. The message comes with the socket's handle, or answers an `UpgradeRequest`. */
export interface Adoption {
  readonly type: 'adopt';
  readonly upgradeId?: number | undefined;
  readonly call: CallData;
  /** Absent for a new call. */
  readonly cause?: MoveCause | undefined;
  /** Absent after a crash, when the next byte on the socket may be in the middle of a frame. */
  readonly bufferedInput?: BufferedInput | undefined;
  /** The call was under way on some node, but its checkpoint cannot be found. */
  readonly checkpointLost?: boolean | undefined;
  /** The call comes from a node that had stopped answering, so some seconds of the caller's audio were lost. */
  readonly missedAudio?: boolean | undefined;
  /** The call comes from a dead worker and is not urgent, so its start may wait for `all_sent`. */
  readonly mayWait?: boolean | undefined;
  /** The call has failed on newer code, and is not to be handed back a second time. */
  readonly handedBack?: boolean | undefined;
}

export type LineDescription = Pick<Line, 'input' | 'output' | 'canTransfer'>;

/** Asks a worker to find a call's agent and open its provider connections, while another worker still serves it. */
export interface PreparationRequest {
  readonly info: CallInfo;
  readonly checkpoint?: string | undefined;
  readonly line?: LineDescription | undefined;
  /** Each of the agent's providers must also answer one small request. */
  readonly probe: boolean;
}

export interface PreparationFailure {
  readonly message: string;
  /** Trying again would fail too, as with a wrong key. */
  readonly fatal?: boolean;
  readonly rateLimited?: boolean;
  readonly retryAfterMs?: number | undefined;
}

export type CallCommand = { readonly callId: string } & (
  | { readonly type: 'saved'; readonly sequence: number; readonly owned: boolean }
  | SupervisionCommand
  /** With `stop` the far end has gone, so there is nobody to say goodbye to. */
  | { readonly type: 'close' | 'stop'; readonly ending: Ending }
  | { readonly type: 'consulted'; readonly result: ConsultationResult }
  | { readonly type: 'transfer_failed'; readonly why: string }
  | { readonly type: 'media_params'; readonly mediaParams: object | undefined }
  | { readonly type: 'signal'; readonly signal: Json }
  /** The worker suspends the call at a quiet moment, or after `withinMs` at the latest, and reports `released`. */
  | { readonly type: 'release'; readonly withinMs: number }
  /** The worker keeps the call, unless the worker has already released it. */
  | { readonly type: 'cancel_release' }
  /** The worker forgets the call. With `disconnect`, it also closes the socket, so that the gateway reconnects. */
  | { readonly type: 'drop'; readonly disconnect: boolean }
  /** The call's record has been written, so the worker may forget the call. */
  | { readonly type: 'recorded' }
);

/** Asks a worker to run the agent's end hook for a call that ended while no worker had it. */
export interface EndHookRequest {
  readonly type: 'run_end_hook';
  readonly info: CallInfo;
  readonly checkpoint: string;
  readonly ending: Ending;
}

export type ToWorker =
  | EndHookRequest
  | Adoption
  | CallCommand
  | ChatCommand
  /** Answered with `prepared`. */
  | ({ readonly type: 'prepare'; readonly requestId: number } & PreparationRequest)
  | { readonly type: 'cancel_preparation'; readonly callId: string }
  /** While this is enabled, a call that fails is released to the dispatcher instead of being apologised to. */
  | { readonly type: 'hand_back_failures'; readonly enabled: boolean }
  | { readonly type: 'refuse_upgrade'; readonly upgradeId: number; readonly status: number }
  /** The last of a dead worker's calls has been sent. */
  | { readonly type: 'all_sent' }
  | { readonly type: 'disable_providers'; readonly names: readonly string[] }
  /** By agent: the weights that apply in place of the config's. */
  | { readonly type: 'variant_weights'; readonly weights: Readonly<Record<string, VariantWeights>> }
  | { readonly type: 'send_metrics' }
  | { readonly type: 'exit' };

export interface WorkerLoad {
  /** The recent mean lateness of the tick. */
  readonly loopLagMs: number;
  /** The recent mean time that audio waits for the audio pool. */
  readonly poolBacklogMs: number;
  /** The recent share of time in which the event loop was working or waiting for a core. */
  readonly loopUtilization: number;
  /** The recent share of a core that all its threads used. */
  readonly cpu: number;
  /** Some of its lines have no buffer, as RTP has none, so a late tick is heard. */
  readonly unbuffered: boolean;
  readonly memoryBytes: number;
}

export type CallReport = { readonly callId: string } & (
  | { readonly type: 'adopted' }
  | SupervisionReport
  | { readonly type: 'line'; readonly line: LineDescription }
  /** A report with a checkpoint is answered with `saved`, unless it is `routine`. */
  | {
      readonly type: 'progress';
      readonly events: readonly CallEvent[];
      /** The checkpoint's text, or its tail if `head` is given. */
      readonly checkpoint?: string | undefined;
      /** The start of the checkpoint's text, or `true` if that is the same as in the call's last report. */
      readonly head?: string | true | undefined;
      readonly routine?: boolean | undefined;
      readonly urgency: Urgency;
      readonly sequence: number;
    }
  /** Answered with `consulted`. With no request, the consultation under way is cancelled. */
  | { readonly type: 'consult'; readonly request?: Consultation }
  /** Answered with `stop` or `transfer_failed`. */
  | { readonly type: 'transfer'; readonly to: string }
  /** With a `failure`, no release was requested: the call failed, and the worker hands it back. */
  | { readonly type: 'released'; readonly bufferedInput: BufferedInput; readonly failure?: string | undefined }
  /** The connection broke without a clean close, so the gateway may reconnect. */
  | { readonly type: 'disconnected'; readonly epoch: number }
  | { readonly type: 'ended'; readonly ending: Ending }
);

/** The first message that a worker which outlived its dispatcher sends to the next dispatcher. */
export interface Reattachment {
  readonly type: 'reattach';
  readonly id: string;
  readonly pid: number;
  readonly calls: readonly (CallData & { readonly released: boolean; readonly ending?: Ending | undefined })[];
}

/** How a provider's attempts on one worker have ended since the worker's last report. */
export interface ProviderAttempts {
  readonly stage: Stage;
  readonly provider: string;
  succeeded: number;
  failed: number;
  lastFailed: boolean;
  /** The latest of the failures. */
  failure?: { readonly reason: string; readonly rateLimited: boolean };
}

export type FromWorker =
  | CallReport
  | ChatReport
  | Reattachment
  | UpgradeRequest
  | { readonly type: 'ready'; readonly port?: number | undefined }
  | { readonly type: 'failed'; readonly message: string }
  | { readonly type: 'prepared'; readonly requestId: number; readonly failure?: PreparationFailure | undefined }
  | { readonly type: 'heartbeat'; readonly load: WorkerLoad }
  | { readonly type: 'provider_attempts'; readonly attempts: readonly ProviderAttempts[] }
  /** prom-client's JSON form. */
  | { readonly type: 'metrics'; readonly metrics: readonly object[] };

export const TICK_MS = 20;
export const HEARTBEAT_MS = 200;

/** The path on the admin port at which a worker that outlived its dispatcher opens a WebSocket. */
export const REATTACH_PATH = '/v1/workers/reunion';
