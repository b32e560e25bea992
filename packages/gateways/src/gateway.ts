import type { IncomingHttpHeaders } from 'node:http';
import type { z } from 'zod';
import type { WebSocketMedia } from './media.ts';

export interface GatewayRequest {
  /** The public address that the gateway asked for, query included. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** The other end of the connection, which may be a proxy. */
  readonly address: string;
}

export interface Webhook extends GatewayRequest {
  readonly body: string;
}

export interface CallOffer {
  readonly from: string;
  readonly to: string;
  readonly parameters: Record<string, string>;
  /** Set where the credentials fix the agent; `?agent=` is then ignored. */
  readonly agent?: string | undefined;
  /** For a gateway that cannot be given a resume URL. It asks again under this id, and a known call goes on. */
  readonly callId?: string | undefined;
}

export type Refusal = 'unauthorised' | 'no_such_agent' | 'busy' | 'unavailable';

export type WebhookAnswer =
  /** Once the stream closes, a gateway that can reconnect asks `resumeUrl` what to do next. */
  | { readonly kind: 'stream'; readonly url: string; readonly resumeUrl: string }
  /** Ask another webhook. */
  | { readonly kind: 'redirect'; readonly url: string }
  | { readonly kind: 'dial'; readonly number: string }
  /** With `meeting`, a gateway that has `conferences` first connects the two calls that are told the same one. */
  | { readonly kind: 'hang_up'; readonly meeting?: string }
  | { readonly kind: 'refuse'; readonly why: Refusal };

export interface WebhookReply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

export interface DialRequest {
  readonly to: string;
  readonly from: string;
  /** Asked, as any call's webhook is, once the other party picks up. */
  readonly answerUrl: string;
  /** Told if nobody does. */
  readonly statusUrl: string;
  readonly ringMs: number;
}

/** `other` is any report but that the call went unanswered: ringing, answered, completed. */
export type DialStatus =
  { readonly outcome: 'busy' | 'no_answer' | 'failed'; readonly detail: string } | { readonly outcome: 'other' };

/** The half of a gateway that runs in the dispatcher. */
export interface GatewayControl {
  /** Known to every node with this config, and to no caller. Stream tokens are sealed with it. */
  readonly secret: string;
  /** Whether a closed stream brings the gateway to `resumeUrl`. */
  readonly reconnects: boolean;
  /** Its answer webhook may be a GET. */
  readonly answersGet?: boolean;
  /** Whether the request only reports an event, and wants no instructions. */
  isNotice?(webhook: Webhook): boolean;
  /** Undefined unless the webhook is authentic. `resuming` is true when it bears a valid resume token. */
  readWebhook(webhook: Webhook, resuming: boolean): CallOffer | undefined;
  /** A check beside the stream token, which the dispatcher has verified. */
  allowsStream(upgrade: GatewayRequest): boolean;
  /** For a gateway that may connect with no webhook first. Undefined unless the upgrade is authentic. */
  readUpgrade?(upgrade: GatewayRequest): CallOffer | undefined;
  /** For a peer that cannot read a failed upgrade's status: the upgrade is accepted, then closed with this code. */
  readonly closeCodes?: Readonly<Record<Refusal, number>>;
  /** Where the gateway has a page: an address that lets whoever opens it soon call `agent`. */
  readonly callLink?: (agent: string) => string;
  /** Whether `reply` can connect two calls, as a warm transfer needs. */
  readonly conferences?: boolean | undefined;
  reply(answer: WebhookAnswer, webhook: Webhook): WebhookReply;
  /** Present if the config has what dialling needs. Resolves to the vendor's id for the call; throws a `DialError`. */
  readonly dial?: ((request: DialRequest) => Promise<string>) | undefined;
  /** Reads a request to `statusUrl`. Undefined unless it is authentic. */
  readonly readStatus?: (webhook: Webhook) => DialStatus | undefined;
}

export interface NodeContext {
  /** The address that the public port listens on. */
  readonly host: string;
  readonly publicUrl: string;
  /** False when only this machine can reach the public port, and no proxy is said to stand in front. */
  readonly exposed: boolean;
  /** Stable for this node, for a gateway that is configured with no secret of its own. */
  readonly nodeSecret: string;
  /** `outbound.from`. A transfer shows it where the carrier would refuse the caller's own number. */
  readonly callerId?: string | undefined;
}

/** What every gateway declares about itself, so that the CLI and the reference need no lists of their own. */
export interface GatewayDefinition<Config> {
  /** The schema of `gateways.<name>` in the config. */
  readonly config: z.ZodType<Config>;
  /** The environment variables that the gateway needs in order to take calls. `trunkline init` lists them. */
  readonly variables: readonly string[];
  /** The settings that `trunkline init` writes into a new project's config, as TypeScript. */
  readonly starterSettings?: string;
  /** True for a hosted carrier, which can stream only to a public https address. */
  readonly needsPublicUrl?: boolean;
}

/** The ways to authenticate a webhook, in order from the easiest for a simulated caller to the hardest. */
export const AUTHENTICATION_METHODS = ['signature', 'password', 'public-key'] as const;

/** A gateway whose calls arrive on the node's public port, as a webhook and then a WebSocket. */
export interface WebhookGateway<Config> extends GatewayDefinition<Config> {
  readonly kind: 'webhook';
  /** How a telephone gateway proves who it is, and the secret with which a simulated caller can act as that gateway. */
  readonly authentication?: {
    readonly method: (typeof AUTHENTICATION_METHODS)[number];
    secret(config: Config): string | undefined;
  };
  /** Throws, naming the fix, if the config is unsafe for this node. */
  control(config: Config, node: NodeContext): GatewayControl;
  media(config: Config): WebSocketMedia;
}
