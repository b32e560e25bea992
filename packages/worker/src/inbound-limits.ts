import { MalformedMessage } from '@trunkline/gateways';

const MESSAGES_PER_MS = 0.25;
const MESSAGE_BURST = 2000;
/** This is larger than any gateway's message with 20 ms of audio. */
const BYTES_PER_MESSAGE = 2048;
const AUDIO_SPEED = 1.25;
const AUDIO_BURST_MS = 15_000;
/** Unused allowance accumulates up to this limit, which covers the longest that a socket goes unread during a move. */
const MAX_BACKLOG_MS = 60_000;
const MAX_BACKLOG_MESSAGES = 6000;
const START_TIMEOUT_MS = 10_000;
const SILENT_PEER_TIMEOUT_MS = 30_000;
const SILENT_AFTER_MS = 500;
const PING_EVERY_MS = 10_000;

/** Rate limits and timeouts, which stop a peer that floods or says nothing from tying up a worker. */
export class InboundLimits {
  #messages = MESSAGE_BURST;
  #audioMs = AUDIO_BURST_MS;
  #now: number;
  #lastHeardAt: number;
  #pingedAt = Number.NEGATIVE_INFINITY;
  readonly #openedAt: number;

  /** A call that is `ageMs` old may have that much audio waiting in its socket, so its allowance starts larger. */
  constructor(now: number, ageMs = 0) {
    this.#now = this.#lastHeardAt = this.#openedAt = now;
    this.#allow(Math.max(0, ageMs));
  }

  countMessage(): void {
    this.#lastHeardAt = this.#now;
    if (--this.#messages < 0) throw new MalformedMessage(`over ${MESSAGES_PER_MS * 1000} messages a second`);
  }

  /** A large message counts as several, since parsing it takes as long. */
  countBytes(length: number): void {
    this.#messages -= Math.floor(length / BYTES_PER_MESSAGE);
  }

  /** The peer has stopped sending, as some do while the caller says nothing. */
  get silent(): boolean {
    return this.#now - this.#lastHeardAt > SILENT_AFTER_MS;
  }

  /** Whether a ping is due, in which case it counts as sent. */
  takePing(): boolean {
    if (this.#now - Math.max(this.#lastHeardAt, this.#pingedAt) < PING_EVERY_MS) return false;
    this.#pingedAt = this.#now;
    return true;
  }

  resetSilenceTimer(): void {
    this.#lastHeardAt = this.#now;
  }

  countAudio(ms: number): void {
    this.#audioMs -= ms;
    if (this.#audioMs < 0) throw new MalformedMessage('audio faster than real time');
  }

  tick(now: number): void {
    this.#allow(now - this.#now);
    this.#now = now;
  }

  timedOut(started: boolean): boolean {
    return started
      ? this.#now - this.#lastHeardAt > SILENT_PEER_TIMEOUT_MS
      : this.#now - this.#openedAt > START_TIMEOUT_MS;
  }

  #allow(elapsedMs: number): void {
    this.#messages = Math.min(MAX_BACKLOG_MESSAGES, this.#messages + elapsedMs * MESSAGES_PER_MS);
    this.#audioMs = Math.min(MAX_BACKLOG_MS, this.#audioMs + elapsedMs * AUDIO_SPEED);
  }
}
