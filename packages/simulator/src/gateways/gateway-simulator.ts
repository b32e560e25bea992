import type { AudioFormat } from '@trunkline/audio';
import type { CodecName } from '@trunkline/sip';

export type WebhookFields = Record<string, string>;

/** One call, as the gateway knows it. */
export interface GatewayCall {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  readonly outbound: boolean;
  readonly codec?: CodecName | undefined;
  /** Requests go unsigned if there is no secret. */
  readonly secret: string | undefined;
  /** Whether the call has had a stream, or been refused one. */
  streamed: boolean;
}

export interface WebhookInstruction {
  readonly name: 'Webhook';
  readonly url: string;
  readonly method?: 'GET' | 'POST';
  /** Fields to send in addition to the call's usual ones. */
  readonly fields?: WebhookFields;
  /** Whether the response's instructions go before the remaining ones, instead of replacing them. */
  readonly keepsRemainingSteps?: boolean;
}

export interface StreamInstruction {
  readonly name: 'Stream';
  readonly url: string;
  readonly parameters?: WebhookFields;
  /** Default: 8000. */
  readonly sampleRate?: number;
}

export type Instruction =
  | WebhookInstruction
  | StreamInstruction
  | { readonly name: 'Pause'; readonly lengthMs: number }
  /** With `passesCallerId`, the new leg goes to the telephone network under the caller's own id. */
  | { readonly name: 'Dial'; readonly target: string; readonly passesCallerId?: boolean }
  | { readonly name: 'Reject'; readonly reason: string }
  | { readonly name: 'Say'; readonly text: string }
  | { readonly name: 'Hangup' };

export interface WebhookRequest {
  readonly url: string;
  readonly headers: WebhookFields;
  /** A request with no body is a GET. */
  readonly body?: string | undefined;
}

/** What a bot's message asks of the gateway. A `fault` is logged, and the message ignored. */
export type BotCommand =
  | { readonly play: Uint8Array }
  | { readonly mark: () => object }
  | { readonly clear: true }
  | { readonly digits: string }
  | { readonly fault: string };

/** A JSON message from a bot, which has not been validated. */
export type UnknownJson = { readonly [key: string]: UnknownJson | undefined };

/** Reads and writes one stream's messages, from the gateway's side. */
export interface SimulatedSerializer {
  readonly format: AudioFormat;
  /** Default: 1. */
  readonly framesAtOnce?: number;
  /** Whether the gateway still echoes the marks that a clear has discarded. */
  readonly echoesCleared?: boolean;
  readonly opening: readonly object[];
  /** Writes a media message, with `chunk` counting from 1. If this is absent, audio is sent as binary. */
  media?(base64: string, chunk: number): string;
  digit(digit: string): object;
  stop?(): object;
  text(message: UnknownJson | undefined): BotCommand;
  binary?(bytes: Buffer): BotCommand;
}

/** The final status of an outbound call. */
export type CalleeOutcome = 'busy' | 'no_answer' | 'failed' | 'completed';

export interface SimulatedCallRequest {
  readonly to: string;
  readonly from: string;
  readonly answerUrl: string;
  readonly statusUrl: string;
  readonly ringSeconds: number;
}

/** A vendor's REST service for placing calls. */
export interface RestApi {
  readonly path: string;
  /** What the config needs in order to dial, beside `url`. */
  account(secret: string): WebhookFields;
  accepts(authorization: string, secret: string): boolean;
  /** Throws if the body is not a valid request for a call. */
  read(body: string): SimulatedCallRequest;
  created(id: string): object;
  status(outcome: CalleeOutcome): WebhookFields;
}

/** How one gateway talks to a bot. */
export interface GatewaySimulator {
  /** The bot's config for calls that are made with `secret`. */
  config(secret: string): WebhookFields;
  /** Returns a call's first instructions. The default is to request `url`. */
  begin?(url: string): Instruction[];
  request(webhook: WebhookInstruction, party: GatewayCall): WebhookRequest;
  /** An HTTP status that means "go on to the next instruction". Any other error status ends the call. */
  readonly skipStatus?: number;
  read(body: string, webhook: WebhookInstruction): Instruction[];
  upgradeHeaders?(url: string, party: GatewayCall): WebhookFields;
  readonly protocol?: string;
  serializer(stream: StreamInstruction, party: GatewayCall): SimulatedSerializer;
  readonly rest?: RestApi;
}

export function withQuery(url: string, fields: WebhookFields): string {
  const target = new URL(url);
  for (const [name, value] of Object.entries(fields)) target.searchParams.append(name, value);
  return target.href;
}

export const FORM = { 'content-type': 'application/x-www-form-urlencoded; charset=UTF-8' };
export const JSON_BODY = { 'content-type': 'application/json' };
export const nowSeconds = () => Math.floor(Date.now() / 1000);
