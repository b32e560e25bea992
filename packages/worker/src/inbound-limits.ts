import { MalformedMessage } from '@trunkline/gateways';

// The bursts leave room for what piles up while a network stalls or a call moves.
const MESSAGES_PER_MS = 0.25;
const MESSAGE_BURST = 2000;
const AUDIO_SPEED = 1.25;
const AUDIO_BURST_MS = 15_000;
const START_TIMEOUT_MS = 10_000;
const SILENT_PEER_TIMEOUT_MS = 30_000;

/** Keeps a peer that floods, or says nothing, from holding a worker's time or a seat. */
export class InboundLimits {
  #messages = MESSAGE_BURST;
  #audioMs = AUDIO_BURST_MS;
  #now: number;
  #lastHeardAt: number;
  readonly #openedAt: number;

  constructor(now: number) {
    this.#now = this.#lastHeardAt = this.#openedAt = now;
  }

  countMessage(): void {
    this.#lastHeardAt = this.#now;
    if (--this.#messages < 0) throw new MalformedMessage(`over ${MESSAGES_PER_MS * 1000} messages a second`);
  }

  excuseSilence(): void {
    this.#lastHeardAt = this.#now;
  }

  countAudio(ms: number): void {
    this.#audioMs -= ms;
    if (this.#audioMs < 0) throw new MalformedMessage('audio faster than real time');
  }

  tick(now: number): void {
    const elapsedMs = now - this.#now;
    this.#now = now;
    this.#messages = Math.min(MESSAGE_BURST, this.#messages + elapsedMs * MESSAGES_PER_MS);
    this.#audioMs = Math.min(AUDIO_BURST_MS, this.#audioMs + elapsedMs * AUDIO_SPEED);
  }

  timedOut(started: boolean): boolean {
    return started
      ? this.#now - this.#lastHeardAt > SILENT_PEER_TIMEOUT_MS
      : this.#now - this.#openedAt > START_TIMEOUT_MS;
  }
}
