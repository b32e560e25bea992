import { byteLengthOf, durationMs } from '@trunkline/audio';
import type { Agent } from '../contracts/agent.ts';
import type { ProviderError, Transcript } from '../contracts/providers.ts';
import type { SessionHost } from '../contracts/session.ts';
import { asProviderError } from '../errors.ts';
import type { Meter } from '../meter.ts';
import type { Tape } from '../tape.ts';
import { SttLink } from './stt-link.ts';

/** The waits before the second and third attempts. There is no fourth. */
const RETRY_MS = [150, 800];
const MAX_RETRY_AFTER_MS = 2000;
/** A stream that lasted this long worked, so its failure starts the count anew. */
const HEALTHY_MS = 5000;

export interface TranscriberListener {
  /** `endMs` is the position in the caller's audio that the transcript reaches, if the service says. */
  transcript(transcript: Transcript, endMs: number | undefined): void;
  /** A new stream is open, and will be fed from the start of the tape. */
  opened(): void;
  failed(): void;
}

/** Keeps an STT stream open and feeds it from the tape of the caller's audio. */
export class Transcriber {
  link: SttLink | undefined;
  /** The position on the tape up to which the stream has been fed. */
  sent = 0;
  openedAt = 0;
  readonly #host: SessionHost;
  readonly #tape: Tape;
  readonly #meter: Meter;
  readonly #listener: TranscriberListener;
  /** From 0.5 to 1, so that calls that lost a service together do not return together. */
  readonly #jitter: number;
  #failures = 0;
  #cancelRetry: (() => void) | undefined;

  constructor(host: SessionHost, tape: Tape, meter: Meter, listener: TranscriberListener) {
    this.#host = host;
    this.#tape = tape;
    this.#meter = meter;
    this.#listener = listener;
    this.#jitter = 0.5 + (host.clock.now() % 100) / 200;
  }

  open(agent: Agent): void {
    this.close();
    this.sent = this.#tape.start;
    this.openedAt = this.#host.clock.now();
    const originMs = durationMs(this.#host.line.input, this.sent);
    try {
      this.link = new SttLink(this.#host, agent, {
        transcript: (transcript) => {
          if (transcript.final && transcript.text) this.#failures = 0;
          const { audioEndMs } = transcript;
          this.#listener.transcript(transcript, audioEndMs === undefined ? undefined : originMs + audioEndMs);
        },
        error: (error) => this.#fail(agent, error),
      });
    } catch (error) {
      this.#cancelRetry = this.#host.clock.after(0, () => this.#fail(agent, asProviderError(error)));
      return;
    }
    this.#listener.opened();
  }

  sendUpTo(positionMs: number): void {
    const to = Math.min(this.#tape.end, byteLengthOf(this.#host.line.input, positionMs));
    if (!this.link || to <= this.sent) return;
    const audio = this.#tape.view(this.sent, to);
    this.sent = to;
    if (audio.length > 0) this.link.write(audio);
  }

  close(): void {
    this.#cancelRetry?.();
    this.link?.meter(this.#meter);
    this.link?.close();
    this.link = undefined;
  }

  #fail(agent: Agent, error: ProviderError): void {
    const { clock } = this.#host;
    this.close();
    this.#host.report({ type: 'error', source: 'stt', message: error.message });
    if (clock.now() - this.openedAt > HEALTHY_MS) this.#failures = 0;
    const waitMs = RETRY_MS[this.#failures++];
    if (error.fatal || waitMs === undefined) {
      this.#listener.failed();
      return;
    }
    const askedMs = Math.min(error.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
    this.#cancelRetry = clock.after(askedMs + waitMs * this.#jitter, () => this.open(agent));
  }
}
