import { type AudioFormat, ByteQueue, byteLengthOf, durationMs, silence } from '@trunkline/audio';
import type { ProviderError, SttListener, SttStream, Transcript } from '@trunkline/core';
import { Acceptance } from './acceptance.ts';
import { type QueuedConnection, queueConnection } from './connect-queue.ts';
import type { Endpoint } from './endpoint.ts';
import { PaddedTimeline } from './padded-timeline.ts';

/** All three cloud vendors advise messages of this length. */
const MESSAGE_MS = 100;
// Time-outs count ticks, not elapsed time, so that a stalled event loop does not fail a healthy stream.
const TICK_MS = 500;
const PAD_AFTER_TICKS = 2;
const ACCEPT_TICKS = 8;
const DRAIN_TICKS = 10;
/** A session is replaced at the first pause in its last minute, or else this long before its limit. */
const REPLACE_BEFORE_MS = { inPause: 60_000, inSpeech: 15_000 };
/** Half a minute of replayed audio fits. */
const MAX_UNSENT_MESSAGES = 400;

/** One recognition request of a vendor's SDK. */
export interface SdkSession {
  /** How many messages of audio wait to be sent, where the SDK tells. */
  readonly unsent?: number;
  /** Audio that is written before the connection opens is queued. */
  write(audio: Uint8Array): void;
  /** Tells the service that the audio is over, so that it sends its last results and ends. */
  end(): void;
  close(): void;
}

export interface SdkResult extends Pick<Transcript, 'text' | 'final' | 'language'> {
  /** How far into the session's audio the result reaches. */
  readonly endMs: number;
}

/** A session may call these after `close`, and more than once, but never before it has been returned. */
export interface SdkSessionListener {
  accepted(): void;
  result(result: SdkResult): void;
  /** Without an error, the service ended the session in good order. */
  ended(error?: ProviderError): void;
}

export interface SdkRecogniser {
  readonly endpoint: Endpoint;
  readonly format: AudioFormat;
  /** The service ends a session that lasts longer. */
  readonly maxSessionMs: number;
  connect(listener: SdkSessionListener): SdkSession;
  /** Checks a service that says nothing until it hears words. Its sessions then have no deadline for acceptance. */
  trial?(): Promise<void>;
}

/**
 * A call's STT stream over a cloud vendor's SDK. These services cannot be asked for a transcript: they send it once they
 * have heard silence. They also end a session that gets no audio, or that lasts too long. The stream therefore sends
 * silence while the line sends nothing, and moves to a new session before the limit.
 */
export class SdkSttStream implements SttStream {
  readonly #recogniser: SdkRecogniser;
  readonly #listener: SttListener;
  readonly #unsent = new ByteQueue();
  readonly #messageBytes: number;
  readonly #timeline = new PaddedTimeline();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  readonly #queued: QueuedConnection;
  readonly #acceptance = new Acceptance();
  #session: SdkSession | undefined;
  /** The session before this one, which may still send its last results. */
  #draining: SdkSession | undefined;
  /** Where the session's audio begins, among all that was sent. */
  #sessionStartMs = 0;
  #sessionTicks = 0;
  #ticksSinceAudio = 0;
  /** The call's audio and the added silence. */
  #queuedBytes = 0;
  #speaking = false;
  /** Speech or words have been heard that have no final result yet. */
  #pending = false;
  /** Where the caller spoke again before the result for their earlier speech had come. */
  #resumedMs = 0;
  #ended = false;

  constructor(recogniser: SdkRecogniser, listener: SttListener) {
    this.#recogniser = recogniser;
    this.#listener = listener;
    this.#messageBytes = byteLengthOf(recogniser.format, MESSAGE_MS);
    this.#queued = queueConnection(() => void this.#connect());
  }

  accepted(): Promise<void> {
    return this.#acceptance.wait(() => this.#recogniser.trial?.());
  }

  write(audio: Uint8Array): void {
    this.#ticksSinceAudio = 0;
    this.#send(audio);
  }

  speechStarted(): void {
    this.#queued.connectNow();
    if (this.#pending) this.#resumedMs = this.#queuedMs;
    this.#speaking = this.#pending = true;
  }

  finalize(): void {
    this.#speaking = false;
  }

  close(): void {
    this.#finish(this.#recogniser.endpoint.error('the connection was closed on this side'));
  }

  get #queuedMs(): number {
    return durationMs(this.#recogniser.format, this.#queuedBytes);
  }

  #send(audio: Uint8Array): void {
    if (this.#ended) return;
    this.#queuedBytes += audio.length;
    this.#unsent.push(audio);
    this.#flush();
  }

  #flush(): void {
    while (this.#session && this.#unsent.length >= this.#messageBytes)
      this.#session.write(this.#unsent.take(this.#messageBytes));
  }

  #connect(): void {
    const { format, connect, endpoint } = this.#recogniser;
    const startMs = durationMs(format, this.#queuedBytes - this.#unsent.length);
    this.#sessionStartMs = startMs;
    this.#sessionTicks = 0;
    this.#acceptance.reset();
    try {
      const session: SdkSession = connect({
        accepted: () => session === this.#session && this.#acceptance.accept(),
        result: (result) => (session === this.#session || session === this.#draining) && this.#report(result, startMs),
        ended: (error) => {
          if (session === this.#session) this.#fail(error ?? endpoint.error('ended the stream'));
          // Words that the old session never finished can be had only from a replay, which failover makes.
          else if (session === this.#draining && error && this.#pending) this.#fail(error);
          else if (session === this.#draining) this.#closeDraining();
        },
      });
      this.#session = session;
      this.#flush();
    } catch (error) {
      queueMicrotask(() => this.#fail(endpoint.error(`could not start (${error})`, { fatal: true })));
    }
  }

  #report({ text, final, language, endMs }: SdkResult, sessionStartMs: number): void {
    const reachedMs = Math.min(sessionStartMs + endMs, this.#queuedMs);
    // A final result can be a second late, so it may close a phrase that the caller has since continued.
    const endOfSpeech = final && reachedMs >= this.#resumedMs;
    if (endOfSpeech) this.#pending = false;
    else if (text) this.#pending = true;
    const audioEndMs = this.#timeline.callMs(reachedMs);
    this.#listener.transcript({ text: text.trim(), final, endOfSpeech, audioEndMs, ...(language && { language }) });
  }

  #tick(): void {
    const { endpoint, trial } = this.#recogniser;
    this.#queued.connectNow();
    if (++this.#sessionTicks > ACCEPT_TICKS && !this.#acceptance.accepted && !trial)
      this.#fail(endpoint.error('did not begin the session'));
    else if ((this.#session?.unsent ?? 0) > MAX_UNSENT_MESSAGES)
      this.#fail(endpoint.error('stopped taking what it is sent'));
    else this.#keepSessionAlive();
  }

  #keepSessionAlive(): void {
    const { format, maxSessionMs } = this.#recogniser;
    if (this.#sessionTicks === DRAIN_TICKS) this.#closeDraining();
    if (++this.#ticksSinceAudio >= PAD_AFTER_TICKS) {
      const fromMs = this.#queuedMs;
      this.#send(silence(format, TICK_MS));
      this.#timeline.pad(fromMs, this.#queuedMs);
    }
    const leftMs = maxSessionMs - Math.max(this.#sessionTicks * TICK_MS, this.#queuedMs - this.#sessionStartMs);
    if (leftMs > REPLACE_BEFORE_MS[this.#speaking || this.#pending ? 'inSpeech' : 'inPause']) return;
    this.#closeDraining();
    this.#draining = this.#session;
    this.#draining?.end();
    this.#connect();
  }

  #closeDraining(): void {
    const session = this.#draining;
    this.#draining = undefined;
    session?.close();
  }

  #fail(error: ProviderError): void {
    if (this.#finish(error)) this.#listener.error(error);
  }

  #finish(reason: ProviderError): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    clearInterval(this.#timer);
    this.#queued.cancel();
    this.#closeDraining();
    const session = this.#session;
    this.#session = undefined;
    session?.close();
    this.#acceptance.end(reason);
    return true;
  }
}
