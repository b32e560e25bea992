import type { CallEvent, CallInfo, Consultation, ConsultationResult, Ending, Json, Line } from '@trunkline/core';
import type { Urgency } from './urgency.ts';

export type MoveCause = Extract<CallEvent, { type: 'moved' }>['cause'];

export interface CallData {
  readonly info: CallInfo;
  readonly epoch: number;
  readonly checkpoint?: string | undefined;
  readonly events: readonly CallEvent[];
  /** What the gateway's two halves agree on, where its socket does not say all. */
  readonly mediaParams?: object | undefined;
}

/** What a socket's last reader had taken from it but not used, in base64. */
export interface BufferedInput {
  /** The start of a message. */
  readonly socketBytes: string;
  /** Audio that no transcript covers yet. */
  readonly untranscribedAudio: string;
}

/** An upgrade request, as it reached a worker's own port. */
export interface UpgradeRequest {
  readonly type: 'upgrade_request';
  readonly upgradeId: number;
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly address: string;
}

/** Sent with the socket's handle, or in answer to a knock. */
export interface Adoption {
  readonly type: 'adopt';
  readonly upgradeId?: number | undefined;
  readonly call: CallData;
  /** Absent for a new call. */
  readonly cause?: MoveCause | undefined;
  /** Absent after a crash, when the socket may stand in the middle of a frame. */
  readonly bufferedInput?: BufferedInput | undefined;
  /** The call had begun somewhere, but nothing of it can be found. */
  readonly checkpointLost?: boolean | undefined;
  /** One of a dead worker's calls, which may wait for `all_sent` before it starts. */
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
  | { readonly type: 'say'; readonly text: string }
  /** With `stop` the far end has gone, so there is nobody to say goodbye to. */
  | { readonly type: 'close' | 'stop'; readonly ending: Ending }
  | { readonly type: 'consulted'; readonly result: ConsultationResult }
  | { readonly type: 'transfer_failed'; readonly why: string }
  | { readonly type: 'media_params'; readonly mediaParams: object | undefined }
  | { readonly type: 'signal'; readonly signal: Json }
  /** Suspend at the next quiet moment, or after `withinMs` at the latest, and report `released`. */
  | { readonly type: 'release'; readonly withinMs: number }
  /** The release is called off, unless it has happened. */
  | { readonly type: 'cancel_release' }
  /** Let go of the call. With `disconnect`, close its socket so that the gateway reconnects. */
  | { readonly type: 'drop'; readonly disconnect: boolean }
  /** The call's end is on record. */
  | { readonly type: 'recorded' }
);

/** A call that ended on no worker. Its end hook is still to run. */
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
  /** Answered with `prepared`. */
  | ({ readonly type: 'prepare'; readonly requestId: number } & PreparationRequest)
  | { readonly type: 'cancel_preparation'; readonly callId: string }
  /** While this is enabled, a call that fails is released to the dispatcher instead of being apologised to. */
  | { readonly type: 'hand_back_failures'; readonly enabled: boolean }
  | { readonly type: 'refuse_upgrade'; readonly upgradeId: number; readonly status: number }
  /** The last of a dead worker's calls has been sent. */
  | { readonly type: 'all_sent' }
  | { readonly type: 'disable_providers'; readonly names: readonly string[] }
  | { readonly type: 'send_metrics' }
  | { readonly type: 'exit' };

export interface WorkerLoad {
  /** How late the tick has run of late. */
  readonly loopLagMs: number;
  /** How long audio has waited for the pool of late. */
  readonly poolBacklogMs: number;
  /** The share of its time that the loop has of late been working, or waiting for a core. */
  readonly loopUtilization: number;
  readonly memoryBytes: number;
}

export type CallReport = { readonly callId: string } & (
  | { readonly type: 'adopted' }
  | { readonly type: 'line'; readonly line: LineDescription }
  /** A report with a checkpoint is answered with `saved`. */
  | {
      readonly type: 'progress';
      readonly events: readonly CallEvent[];
      readonly checkpoint?: string | undefined;
      readonly urgency: Urgency;
      readonly sequence: number;
    }
  /** Answered with `consulted`. With no request, the one under way is called off. */
  | { readonly type: 'consult'; readonly request?: Consultation }
  /** Answered with `stop` or `transfer_failed`. */
  | { readonly type: 'transfer'; readonly to: string }
  /** With a `failure`, the worker was not asked for the call, and hands it back. */
  | { readonly type: 'released'; readonly bufferedInput: BufferedInput; readonly failure?: string | undefined }
  /** The connection broke with no goodbye, so the gateway may come back. */
  | { readonly type: 'disconnected'; readonly epoch: number }
  | { readonly type: 'ended'; readonly ending: Ending }
);

/** How a worker that outlived its dispatcher introduces itself to the next one. */
export interface Reattachment {
  readonly type: 'reattach';
  readonly id: string;
  readonly pid: number;
  readonly calls: readonly (CallData & { readonly released: boolean; readonly ending?: Ending | undefined })[];
}

export type FromWorker =
  | CallReport
  | Reattachment
  | UpgradeRequest
  | { readonly type: 'ready'; readonly port?: number | undefined }
  | { readonly type: 'failed'; readonly message: string }
  | { readonly type: 'prepared'; readonly requestId: number; readonly failure?: PreparationFailure | undefined }
  | { readonly type: 'heartbeat'; readonly load: WorkerLoad }
  /** prom-client's JSON form. */
  | { readonly type: 'metrics'; readonly metrics: readonly object[] };

export const TICK_MS = 20;
export const HEARTBEAT_MS = 200;

/** Where on the admin port such a worker opens its WebSocket. */
export const REATTACH_PATH = '/v1/workers/reunion';
