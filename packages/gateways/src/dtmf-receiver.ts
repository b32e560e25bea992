import { type AudioFormat, DtmfDetector, durationMs, silence } from '@trunkline/audio';
import { PACKET_MS } from '@trunkline/sip';
import { z } from 'zod';
import type { LineEvents } from './media.ts';

/** How a key reached us: as an RFC 4733 event, in a message such as a SIP INFO, or as sound. */
const SOURCES = ['event', 'message', 'tone'] as const;
export type DtmfSource = (typeof SOURCES)[number];

/**
 * How long after a key's release another source may still report the same press. `usual` allows for one lost INFO.
 * `redundant` allows for three, and applies once the caller is known to send each press in several ways.
 */
const SAME_PRESS_MS = { usual: 800, redundant: 4000 };
/** Audio leaves up to a second before it is played, and its echo then has to travel there and back. */
const ECHO_MS = 1800;
const MAX_REMEMBERED = 32;

/** The saved state leaves out the keys, which may be part of a secret. */
export const dtmfState = z
  .object({
    presses: z.array(z.object({ sources: z.array(z.enum(SOURCES)), ageMs: z.number() })),
    redundant: z.boolean(),
    sounding: z.boolean(),
  })
  .nullable()
  .catch(null);

export type DtmfState = z.output<typeof dtmfState>;

interface Press {
  /** A press that was restored from a checkpoint has no key, and matches any. */
  readonly key?: string;
  readonly sources: DtmfSource[];
  releasedAtMs: number;
}

/** Detects a caller's in-band DTMF tones, and reports each press once, in however many ways the caller sends it. */
export class DtmfReceiver {
  readonly #format: AudioFormat;
  readonly #silence: Uint8Array;
  readonly #listener: Pick<LineEvents, 'audio' | 'digit'>;
  readonly #inbound: DtmfDetector;
  readonly #outbound: DtmfDetector;
  /** The recent presses, oldest first. */
  readonly #presses: Press[];
  #echoes: { readonly key: string; readonly untilMs: number }[] = [];
  #redundant: boolean;
  #playedMs = 0;
  /** Time is counted in ticks, so that a stall in this process cannot make one press count twice. */
  #nowMs = 0;

  constructor(format: AudioFormat, listener: Pick<LineEvents, 'audio' | 'digit'>, state: DtmfState) {
    this.#format = format;
    this.#silence = silence(format, PACKET_MS);
    this.#listener = listener;
    this.#presses = state?.presses.map(({ sources, ageMs }) => ({ sources, releasedAtMs: -ageMs })) ?? [];
    this.#redundant = state?.redundant ?? false;
    this.#inbound = new DtmfDetector(format, (key) => this.#toneDetected(key), state?.sounding);
    this.#outbound = new DtmfDetector(format, (key) => {
      this.#echoes.push({ key, untilMs: this.#nowMs + this.#playedMs + ECHO_MS });
    });
  }

  /** The state is null while there is nothing to remember. */
  get state(): DtmfState {
    const { sounding } = this.#inbound;
    const presses = this.#presses.map(({ sources, releasedAtMs }) => ({
      sources: [...sources],
      ageMs: this.#nowMs - releasedAtMs,
    }));
    return presses.length > 0 || this.#redundant || sounding ? { presses, redundant: this.#redundant, sounding } : null;
  }

  /** Passes the caller's audio on with DTMF tones silenced, so that they are not taken for speech or recorded. */
  receiveAudio(audio: Uint8Array): void {
    if (audio.length <= this.#silence.length) this.#receiveFrame(audio);
    else {
      const frameBytes = this.#silence.length;
      for (let at = 0; at < audio.length; at += frameBytes) this.#receiveFrame(audio.subarray(at, at + frameBytes));
    }
  }

  /** Takes what the caller will hear, so that the echo of our own tones is not counted. */
  played(audio: Uint8Array): void {
    this.#playedMs = durationMs(this.#format, audio.length);
    this.#outbound.push(audio);
  }

  /** Each source must report a press only once. */
  report(key: string, source: DtmfSource): void {
    const known = this.#presses.find((press) => (press.key ?? key) === key && !press.sources.includes(source));
    if (known) {
      known.sources.push(source);
      this.#redundant = true;
      return;
    }
    if (this.#presses.push({ key, sources: [source], releasedAtMs: this.#nowMs }) > MAX_REMEMBERED) {
      this.#presses.shift();
    }
    this.#listener.digit(key);
  }

  /** Lets `ticks` of 20 ms pass. `held` says that the last key is still down, by a source other than its tone. */
  tick(held = false, ticks = 1): void {
    this.#nowMs += ticks * PACKET_MS;
    if (this.#echoes.length > 0) this.#echoes = this.#echoes.filter(({ untilMs }) => untilMs > this.#nowMs);
    const latest = this.#presses.at(-1);
    if (!latest) return;
    if (held || this.#inbound.sounding) latest.releasedAtMs = this.#nowMs;
    const forgetBeforeMs = this.#nowMs - (this.#redundant ? SAME_PRESS_MS.redundant : SAME_PRESS_MS.usual);
    while (this.#presses[0] && this.#presses[0].releasedAtMs < forgetBeforeMs) this.#presses.shift();
  }

  #receiveFrame(frame: Uint8Array): void {
    this.#inbound.push(frame);
    this.#listener.audio(this.#inbound.sounding ? this.#silence.subarray(0, frame.length) : frame);
  }

  #toneDetected(key: string): void {
    const echo = this.#echoes.findIndex((sent) => sent.key === key);
    if (echo >= 0) this.#echoes.splice(echo, 1);
    else this.report(key, 'tone');
  }
}
