import { setTimeout as sleep } from 'node:timers/promises';
import { Caller, type CallerOptions } from '../caller/caller.ts';
import type { Dialer, Ending, Frame, Handset, Line } from '../caller/line.ts';
import { MediaStream, newSid } from './media-stream.ts';
import { readTwiml, type Verb } from './twiml.ts';
import { callWebhook, signatureHeader } from './webhook.ts';

export interface TwilioOptions {
  /** Signs webhooks and upgrades. Without it they go unsigned. */
  readonly authToken?: string | undefined;
  readonly from?: string;
  readonly to?: string;
  /** Write each message in two parts, some milliseconds apart. */
  readonly splitFrames?: boolean;
}

const ACCOUNT_SID = newSid('AC');
const MAX_REDIRECTS_WITHOUT_STREAM = 20;

/** One call through Twilio: runs TwiML verbs in order, and ends when they run out. */
class TwilioLine implements Line {
  callId: string | undefined;
  readonly #options: TwilioOptions;
  readonly #handset: Handset;
  readonly #callSid = newSid('CA');
  readonly #hungUp = new AbortController();
  #stream: MediaStream | undefined;

  constructor(url: string, options: TwilioOptions, handset: Handset) {
    this.#options = options;
    this.#handset = handset;
    const first: Verb = /^wss?:/.test(url)
      ? { name: 'Stream', url, parameters: {} }
      : { name: 'Redirect', url, method: 'POST' };
    void this.#run([first])
      .catch((error: NodeJS.ErrnoException): Ending => ({ reason: 'failed', detail: error.message || error.code }))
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

  async #run(verbs: Verb[]): Promise<Ending> {
    const { signal } = this.#hungUp;
    let refusal: string | undefined;
    let redirects = 0;
    for (let verb = verbs.shift(); verb && !signal.aborted; verb = verbs.shift()) {
      switch (verb.name) {
        case 'Stream':
          refusal = await this.#connect(verb.url, verb.parameters);
          if (refusal === undefined) redirects = 0;
          break;
        case 'Redirect':
          if (++redirects > MAX_REDIRECTS_WITHOUT_STREAM) throw new Error('too many redirects');
          verbs = await this.#fetchVerbs(verb.url, verb.method);
          break;
        case 'Pause':
          await sleep(verb.lengthMs, undefined, { signal });
          break;
        case 'Say':
        case 'Play':
          this.#handset.announced(verb.text);
          break;
        case 'Dial':
          return { reason: 'transferred', detail: verb.target };
        case 'Reject':
          return { reason: 'rejected', detail: verb.reason };
        case 'Hangup':
          return { reason: 'hung_up' };
      }
    }
    return refusal ? { reason: 'failed', detail: `the stream was refused (${refusal})` } : { reason: 'hung_up' };
  }

  #connect(url: string, parameters: Record<string, string>): Promise<string | undefined> {
    const { authToken, splitFrames = false } = this.#options;
    const headers = { 'user-agent': 'Twilio.TmeWs/1.0', ...signatureHeader(authToken, url) };
    const options = { url, headers, splitFrames, parameters, accountSid: ACCOUNT_SID, callSid: this.#callSid };
    this.#stream = new MediaStream(options, this.#handset);
    return this.#stream.closed;
  }

  async #fetchVerbs(url: string, method: 'GET' | 'POST'): Promise<Verb[]> {
    const { authToken, from = '+12025550100', to = '+12025550199' } = this.#options;
    const fields = {
      AccountSid: ACCOUNT_SID,
      ApiVersion: '2010-04-01',
      CallSid: this.#callSid,
      CallStatus: this.#stream ? 'in-progress' : 'ringing',
      Called: to,
      Caller: from,
      Direction: 'inbound',
      From: from,
      To: to,
    };
    const { body, callId } = await callWebhook({ url, method, fields, authToken, signal: this.#hungUp.signal });
    this.callId = callId ?? this.callId;
    return readTwiml(body, url);
  }
}

/** `url` is a voice webhook, or a bare `ws://` stream. */
export function twilioDialer(url: string, options: TwilioOptions = {}): Dialer {
  return (handset) => new TwilioLine(url, options, handset);
}

/** Resolves once the stream is connected, or the call has ended without one: see `caller.ending`. */
export async function dialTwilio(url: string, options: TwilioOptions & CallerOptions = {}): Promise<Caller> {
  const caller = new Caller(twilioDialer(url, options), options);
  await caller.answered;
  return caller;
}
