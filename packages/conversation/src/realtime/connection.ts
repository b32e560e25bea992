import { silence } from '@trunkline/audio';
import type { SessionHost, StsFormats, StsLink, StsOptions, StsProvider } from '@trunkline/core';
import { asProviderError, ProviderError } from '@trunkline/core';
import type { Meter } from '../meter.ts';
import type { Microphone } from '../relay/microphone.ts';
import type { Manner } from './model-handler.ts';

/** A model that owes a message is asked for one after the first of these, and has failed after the second. */
const PROBE_MS = 1500;
const MUTE_MS = 4000;
/** The caller is asked to wait once the model has been away this long. */
const EXCUSE_MS = 2000;
/** Covers what the resampler holds back, or each of the model's steps would wait for one more frame. */
const PRIMER_MS = 5;
const RETRY_MS = { first: 100, longest: 1000 };
const RATE_LIMIT_RETRY_MS = { first: 500, longest: 2000 };
/** A model that keeps connecting and failing is given up too. */
const DROPS = { max: 3, withinMs: 60_000 };

interface Outage {
  readonly since: number;
  retryAt: number;
  tries: number;
  excused: boolean;
}

function outageFrom(since: number): Outage {
  return { since, retryAt: since, tries: 0, excused: false };
}

export interface BackendListener {
  /** What a new connection is told. */
  briefing(): Omit<StsOptions, keyof StsFormats>;
  /** Gives the listener for a connection that has just become ready. */
  connected(link: StsLink): Manner;
  disconnected(): void;
  /** Once in each outage. */
  late(): void;
  gaveUp(): void;
}

/** Keeps a call connected to its model, with the microphone flowing into it, or says that it cannot. */
export class Backend {
  /** Set while the connection is ready. */
  link: StsLink | undefined;
  readonly formats: StsFormats;
  readonly #host: SessionHost;
  readonly #provider: StsProvider;
  readonly #microphone: Microphone;
  readonly #meter: Meter;
  readonly #patienceMs: number;
  readonly #listener: BackendListener;
  #attempt: StsLink | undefined;
  #outage: Outage | undefined;
  /** A model that takes connections but refuses to answer for a rate limit is in one outage until it answers. */
  #rateLimit: Outage | undefined;
  #owed: { readonly since: number; probed: boolean } | undefined;
  #drops: number[] = [];
  #lastError: ProviderError | undefined;
  #meteredAt = 0;
  #closed = false;

  constructor(
    provider: StsProvider,
    parts: { host: SessionHost; microphone: Microphone; meter: Meter; patienceMs: number },
    listener: BackendListener,
  ) {
    this.#provider = provider;
    this.#host = parts.host;
    this.#microphone = parts.microphone;
    this.#meter = parts.meter;
    this.#patienceMs = parts.patienceMs;
    this.#listener = listener;
    this.formats = provider.formatsFor(parts.host.line);
  }

  /** The model is away, or has left a message unanswered for longer than a working one does. */
  get stalled(): boolean {
    return !this.link || this.#owed?.probed === true;
  }

  /** `expecting` says that a working model would send something about now. */
  tick(now: number, expecting: boolean): void {
    if (!this.link && !this.#closed) this.#reconnect(now);
    if (expecting && this.link) this.#owed ??= { since: now, probed: false };
    const owed = this.#owed;
    if (!owed) return;
    if (now - owed.since > MUTE_MS) this.drop(`sent nothing for ${MUTE_MS} ms`, owed.since);
    else if (now - owed.since > PROBE_MS && !owed.probed) {
      owed.probed = true;
      this.link?.probe?.();
    }
  }

  /** Gives up this connection for another. The caller has been waiting `since` then. */
  drop(reason: string, since: number): void {
    this.fail(new ProviderError(`${this.#provider.name}: ${reason}`));
    this.#outage = outageFrom(Math.max(since, this.#host.clock.now() - EXCUSE_MS));
  }

  /** Ends this connection, and tries another unless that cannot help. */
  fail(cause: unknown): void {
    const error = asProviderError(cause);
    const now = this.#host.clock.now();
    const wasReady = this.link !== undefined;
    this.#disconnect();
    this.#lastError = error;
    if (wasReady && error.rateLimited) {
      this.#rateLimit ??= outageFrom(now);
      this.#outage = this.#rateLimit;
    } else if (wasReady) this.#drops = [...this.#drops.filter((at) => now - at < DROPS.withinMs), now];
    if (wasReady) this.#listener.disconnected();
    if (error.fatal || this.#drops.length >= DROPS.max) this.#giveUp(error);
    else if (wasReady) this.#report(error);
    if (this.#outage) this.#backOff(this.#outage, error, now);
  }

  /** A full-duplex model works for as long as it is connected, so its usage is time. */
  meter(): void {
    const now = this.#host.clock.now();
    const amount = this.link && this.#provider.fullDuplex ? (now - this.#meteredAt) / 1000 : 0;
    this.#meter.add({ stage: 'sts', provider: this.#provider.name, unit: 'seconds', amount });
    this.#meteredAt = now;
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  #reconnect(now: number): void {
    this.#outage ??= outageFrom(now);
    const outage = this.#outage;
    if (now - outage.since > this.#patienceMs) {
      const late = `${this.#provider.name}: was not ready within ${this.#patienceMs} ms`;
      this.#giveUp(this.#lastError ?? new ProviderError(late));
      return;
    }
    if (now - outage.since >= EXCUSE_MS && !outage.excused) {
      outage.excused = true;
      this.#listener.late();
    }
    if (this.#attempt || now < outage.retryAt) return;
    try {
      this.#open();
    } catch (error) {
      this.fail(error);
    }
  }

  #open(): void {
    let events: Manner | undefined;
    const link: StsLink = this.#provider.open(
      { ...this.formats, ...this.#listener.briefing() },
      {
        ready: () => {
          this.link = link;
          this.#outage = this.#lastError = undefined;
          this.#meteredAt = this.#host.clock.now();
          events = this.#listener.connected(link);
          this.#connectMicrophone(link);
        },
        alive: () => {
          this.#owed = undefined;
        },
        audio: (audio) => {
          this.#rateLimit = undefined;
          events?.audio?.(audio);
        },
        text: (text) => events?.text?.(text),
        listening: () => events?.listening?.(),
        callerStarted: () => events?.callerStarted?.(),
        callerFinished: (turnId) => events?.callerFinished?.(turnId),
        transcript: (turnId, text, final) => events?.transcript?.(turnId, text, final),
        responded: (toolCalls) => events?.responded?.(toolCalls),
        used: (usage) => this.#meter.add(usage),
        complained: (error) => this.#report(error),
        error: (error) => this.fail(error),
      },
    );
    this.#attempt = link;
  }

  #connectMicrophone(link: StsLink): void {
    const { audio, line } = this.#host;
    const backlog = this.#microphone.unheard();
    this.#microphone.sink = audio.convert(
      line.input,
      this.formats.input,
      (piece) => link.write(piece),
      true,
      (error) => this.fail(error),
    );
    if (this.#provider.fullDuplex) this.#microphone.sink.write(silence(line.input, PRIMER_MS));
    if (backlog.length > 0) this.#microphone.sink.write(backlog);
  }

  #backOff(outage: Outage, { rateLimited, retryAfterMs = 0 }: ProviderError, now: number): void {
    const { first, longest } = rateLimited ? RATE_LIMIT_RETRY_MS : RETRY_MS;
    // Calls that lost the model together must not return together.
    const backOffMs = (Math.min(first * 2 ** outage.tries++, longest) * (1 + Math.random())) / 2;
    outage.retryAt = now + Math.max(backOffMs, retryAfterMs);
  }

  #giveUp(error: ProviderError): void {
    this.close();
    this.#report(error);
    this.#listener.gaveUp();
  }

  #disconnect(): void {
    this.meter();
    this.#microphone.sink?.close();
    this.#attempt?.close();
    this.#microphone.sink = this.#attempt = this.link = this.#owed = undefined;
  }

  #report({ message }: ProviderError): void {
    this.#host.report({ type: 'error', source: 'sts', message });
  }
}
