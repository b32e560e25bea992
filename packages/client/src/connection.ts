import { byteLengthOf } from '@trunkline/audio';
import { backoffMs } from '@trunkline/core/backoff';
import { CallError, refusalOfCloseCode } from './errors.ts';
import {
  type CallAnswer,
  type CallRequest,
  MICROPHONE_FORMAT,
  type PageMessage,
  type ServerMessage,
} from './protocol.ts';

const STEP_TIMEOUT_MS = 8000;
const RESUME_FOR_MS = 15_000;
/** Full jitter keeps a failed node's callers from all coming back at once. */
const RETRY = { firstMs: 100, maxMs: 2000, jitter: 1 };
const MAX_REDIRECTS = 3;
/** A socket with this much unsent audio is dead, though the browser may not say so for minutes. */
const MAX_UNSENT_BYTES = byteLengthOf(MICROPHONE_FORMAT, 3000);
/** Any close code but `hangUp` tells the server that the page will reconnect. */
const CloseCode = { hangUp: 1000, stalled: 4000 };
const TRANSIENT_ERRORS = ['unreachable', 'busy', 'unavailable', 'connection_lost'];

export interface ClientConnectionEvents {
  connected(): void;
  reconnecting(): void;
  audio(audio: Uint8Array): void;
  message(message: ServerMessage): void;
  /** The last event, which is called once. */
  closed(error?: CallError): void;
}

/**
 * A call's connection to the cluster. The connection asks for a stream, and for a new one whenever the stream breaks.
 */
export class ClientConnection {
  readonly #events: ClientConnectionEvents;
  readonly #request: CallRequest;
  #socket: WebSocket | undefined;
  #closed = false;
  #resumeUrl: string | undefined;
  /** The current run of failed attempts, which ends when a stream stays open for a while. */
  #outage: { since: number; retries: number } | undefined;

  constructor(request: CallRequest, events: ClientConnectionEvents) {
    this.#request = request;
    this.#events = events;
  }

  /** Resolves when the connection has closed. */
  async run(answerUrl: string): Promise<void> {
    let fault = await this.#attempt(answerUrl);
    while (fault && this.#resumeUrl && TRANSIENT_ERRORS.includes(fault.code) && !this.#closed) {
      if (!this.#outage) {
        this.#outage = { since: performance.now(), retries: 0 };
      } else if (performance.now() - this.#outage.since > RESUME_FOR_MS) {
        return this.#finish(new CallError('connection_lost', fault));
      }
      this.#events.reconnecting();
      const delayMs = backoffMs(RETRY, this.#outage.retries++);
      await new Promise((resolve) => setTimeout(resolve, delayMs));
      fault = await this.#attempt(this.#resumeUrl);
    }
    this.#finish(fault);
  }

  sendAudio(frame: Uint8Array): void {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) this.#abandon(CloseCode.stalled);
    else this.#socket.send(frame as Uint8Array<ArrayBuffer>);
  }

  send(message: PageMessage): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  hangUp(): void {
    this.#closed = true;
    this.#abandon(CloseCode.hangUp);
  }

  /** Resolves when the attempt is over: with its fault, or with nothing if the call ended in the usual way. */
  async #attempt(url: string): Promise<CallError | undefined> {
    let answer: CallAnswer = { type: 'redirect', url };
    for (let hops = 0; answer.type === 'redirect' && hops <= MAX_REDIRECTS && !this.#closed; hops++) {
      try {
        answer = await this.#ask(answer.url);
      } catch (error) {
        return new CallError('unreachable', error);
      }
    }
    if (this.#closed || answer.type === 'ended') return undefined;
    // A page that was opened over HTTPS is refused a `ws:` address at once.
    if (answer.type === 'stream')
      return this.#stream(answer.url, answer.resumeUrl).catch((error) => new CallError('unreachable', error));
    return answer.type === 'refused' ? new CallError(answer.code, answer.detail) : new CallError('busy');
  }

  async #ask(url: string): Promise<CallAnswer> {
    // A plain text body and no extra header spare a page on another origin the round trip of a preflight.
    const response = await fetch(url, {
      method: 'POST',
      body: JSON.stringify(this.#request),
      credentials: 'include',
      signal: AbortSignal.timeout(STEP_TIMEOUT_MS),
    });
    if (response.headers.get('content-type')?.includes('json')) {
      const answer = await response.json();
      if (answer?.type) return answer;
    }
    return { type: 'refused', code: 'unavailable', detail: `HTTP ${response.status}. Is gateways.browser configured?` };
  }

  async #stream(url: string, resumeUrl: string): Promise<CallError | undefined> {
    const socket = new WebSocket(url);
    const openTimer = setTimeout(() => this.#abandon(CloseCode.stalled), STEP_TIMEOUT_MS);
    let openedAt: number | undefined;
    let over = false;
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => {
      clearTimeout(openTimer);
      openedAt = performance.now();
      this.#events.connected();
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
      if (typeof data !== 'string') return this.#events.audio(new Uint8Array(data));
      const message: ServerMessage = JSON.parse(data);
      over ||= message.type === 'ended';
      this.#events.message(message);
    };
    return new Promise((resolve) => {
      socket.onclose = ({ code }) => {
        clearTimeout(openTimer);
        this.#socket = undefined;
        const refusal = refusalOfCloseCode(code);
        if (over) this.#resumeUrl = undefined;
        if (refusal) return resolve(new CallError(refusal));
        if (over || code === CloseCode.hangUp) return resolve(undefined);
        if (openedAt === undefined) return resolve(new CallError('unreachable'));
        if (performance.now() - openedAt > RETRY.maxMs) this.#outage = undefined;
        this.#resumeUrl = resumeUrl;
        resolve(new CallError('connection_lost'));
      };
    });
  }

  /** Closes the socket without waiting for a closing handshake that may never come. */
  #abandon(code: number): void {
    const socket = this.#socket;
    if (!socket) return;
    socket.close(code);
    socket.onclose?.({ code } as CloseEvent);
    socket.onopen = socket.onmessage = socket.onclose = null;
  }

  #finish(error: CallError | undefined): void {
    if (!this.#closed) this.#events.closed(error);
    this.#closed = true;
  }
}
