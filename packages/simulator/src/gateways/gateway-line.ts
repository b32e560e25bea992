import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CodecName } from '@trunkline/sip';
import type { CallerEnding, CallerLine, Frame, Handset } from '../caller/line.ts';
import type {
  GatewayCall,
  GatewaySimulator,
  Instruction,
  StreamInstruction,
  WebhookInstruction,
} from './gateway-simulator.ts';
import { SimulatedMediaStream } from './media-stream.ts';
import { callWebhook } from './webhook.ts';

export interface GatewayOptions {
  /** The gateway's auth token, signing secret or password. Requests go unsigned if there is none. */
  readonly authToken?: string | undefined;
  readonly from?: string;
  readonly to?: string;
  /** For Telnyx: the call's own codec, which it then streams without transcoding. Default: PCMU. */
  readonly codec?: CodecName;
  /** Write each message in two parts, some milliseconds apart. */
  readonly splitFrames?: boolean;
  /** Called with each digit that the bot asks the gateway to press. */
  readonly onDigit?: (digit: string) => void;
  /** Called with the URL of each stream. */
  readonly onStream?: (url: string) => void;
}

const MAX_WEBHOOKS_WITHOUT_STREAM = 20;

export function newGatewayCall({
  authToken,
  codec,
  from = '+12025550100',
  to = '+12025550199',
}: GatewayOptions): GatewayCall {
  return { id: randomUUID(), from, to, codec, outbound: false, secret: authToken, streamed: false };
}

/** One call through a simulated gateway, which follows the bot's webhook instructions until they run out. */
export class GatewayLine implements CallerLine {
  callId: string | undefined;
  readonly #simulator: GatewaySimulator;
  readonly #party: GatewayCall;
  readonly #options: GatewayOptions;
  readonly #handset: Handset;
  readonly #hungUp = new AbortController();
  #stream: SimulatedMediaStream | undefined;

  constructor(simulator: GatewaySimulator, url: string, party: GatewayCall, options: GatewayOptions, handset: Handset) {
    this.#simulator = simulator;
    this.#party = party;
    this.#options = options;
    this.#handset = handset;
    const steps: Instruction[] = /^wss?:/.test(url)
      ? [{ name: 'Stream', url }]
      : (simulator.begin?.(url) ?? [{ name: 'Webhook', url }]);
    void this.#run(steps)
      .catch(
        (error: NodeJS.ErrnoException): CallerEnding => ({ reason: 'failed', detail: error.message || error.code }),
      )
      .then((ending) => handset.ended(this.#hungUp.signal.aborted ? { reason: 'caller_hung_up' } : ending));
  }

  send(frame: Frame): void {
    this.#stream?.send(frame);
  }

  press(digit: string): void {
    this.#stream?.press(digit);
  }

  sendRaw(message: string | Uint8Array): void {
    this.#stream?.socket.send(message);
  }

  sendBytes(bytes: Uint8Array): void {
    this.#stream?.socket.sendBytes(bytes);
  }

  hangUp(): void {
    this.#hungUp.abort();
    this.#stream?.stop();
  }

  async #run(steps: Instruction[]): Promise<CallerEnding> {
    const { signal } = this.#hungUp;
    let refusal: string | undefined;
    let webhooks = 0;
    for (let step = steps.shift(); step && !signal.aborted; step = steps.shift()) {
      switch (step.name) {
        case 'Stream':
          refusal = await this.#connect(step);
          if (refusal === undefined) webhooks = 0;
          break;
        case 'Webhook':
          if (++webhooks > MAX_WEBHOOKS_WITHOUT_STREAM) throw new Error('too many redirects');
          steps = [...(await this.#requestWebhook(step)), ...(step.keepsRemainingSteps ? steps : [])];
          break;
        case 'Pause':
          await sleep(step.lengthMs, undefined, { signal });
          break;
        case 'Say':
          this.#handset.announced(step.text);
          break;
        case 'Dial':
          if (step.passesCallerId && !/^\+?\d+$/.test(this.#party.from))
            throw new Error('<Dial> has no valid callerId');
          return { reason: 'transferred', detail: step.target };
        case 'Reject':
          return { reason: 'rejected', detail: step.reason };
        case 'Hangup':
          return { reason: 'hung_up' };
      }
    }
    return refusal ? { reason: 'failed', detail: `the stream was refused (${refusal})` } : { reason: 'hung_up' };
  }

  #connect(stream: StreamInstruction): Promise<string | undefined> {
    const { splitFrames = false, onDigit, onStream } = this.#options;
    const { url } = stream;
    const headers = this.#simulator.upgradeHeaders?.(url, this.#party) ?? {};
    const options = { url, headers, protocol: this.#simulator.protocol, splitFrames, onDigit };
    onStream?.(url);
    this.#party.streamed = true;
    this.#stream = new SimulatedMediaStream(this.#simulator.serializer(stream, this.#party), options, this.#handset);
    return this.#stream.closed;
  }

  async #requestWebhook(webhook: WebhookInstruction): Promise<Instruction[]> {
    const request = this.#simulator.request(
      { ...webhook, url: new URL(webhook.url).href.replace(/#.*/, '') },
      this.#party,
    );
    const { status, body, callId } = await callWebhook(request, this.#hungUp.signal);
    if (status === this.#simulator.skipStatus) return [];
    if (status >= 300)
      throw new Error(`the webhook answered ${status} ${body.trim().split('\n')[0]?.slice(0, 200)}`.trim());
    this.callId = callId ?? this.callId;
    return this.#simulator.read(body, webhook);
  }
}
