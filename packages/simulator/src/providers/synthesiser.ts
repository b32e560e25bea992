import { type AudioFormat, byteLengthOf, encode } from '@trunkline/audio';
import type { TimedWord } from '@trunkline/core';
import { STANDARD } from './script.ts';
import type { Denial, ServiceClient } from './service.ts';

const CHUNK_MS = 200;
/** Five times real time. */
const CHUNK_EVERY_MS = 40;
const TONE_HZ = 400;

export interface AudioChunk {
  readonly bytes: Uint8Array;
  readonly base64: string;
}

export interface SynthesisJob {
  readonly text: string;
  readonly format: AudioFormat;
  /** `fromMs` counts from the start of this text. */
  chunk(chunk: AudioChunk, fromMs: number, toMs: number): void;
  done?(): void;
  /** The account is over a limit, and the text is not spoken. */
  denied?(denial: Denial): void;
}

const chunks = new Map<string, AudioChunk>();

export function toneChunk(format: AudioFormat, ms: number): AudioChunk {
  const key = `${format.encoding} ${format.sampleRate} ${ms}`;
  let chunk = chunks.get(key);
  if (!chunk) {
    const length = byteLengthOf({ ...format, encoding: 'mulaw' }, ms);
    const step = (2 * Math.PI * TONE_HZ) / format.sampleRate;
    const bytes = encode(
      format,
      Float32Array.from({ length }, (_, i) => 0.25 * Math.sin(i * step)),
    );
    chunk = { bytes, base64: Buffer.from(bytes).toString('base64') };
    chunks.set(key, chunk);
  }
  return chunk;
}

export function speechMsOf(text: string): number {
  return text.trim().length * STANDARD.speechMsPerCharacter;
}

export function timeWords(text: string): TimedWord[] {
  return [...text.trim().matchAll(/\S+/g)].map(({ 0: word, index }) => ({
    text: word,
    startMs: index * STANDARD.speechMsPerCharacter,
    endMs: (index + word.length) * STANDARD.speechMsPerCharacter,
  }));
}

/** The voice of every TTS service: a steady tone, 60 ms for each character. Texts are spoken in order. */
export class SimulatedSynthesiser {
  readonly #peer: ServiceClient;
  #jobs: (SynthesisJob & { readonly readyAt: number })[] = [];
  /** A synthesiser's texts count as one request for as long as any of them is being spoken. */
  #endRequest: (() => void) | undefined;

  constructor(peer: ServiceClient) {
    this.#peer = peer;
  }

  /** With an empty text, `done` marks the end of the texts before it. */
  speak(job: SynthesisJob): void {
    let readyAt = performance.now();
    if (job.text.trim()) {
      const request = this.#endRequest ?? this.#peer.startRequest();
      if (typeof request !== 'function') return void job.denied?.(request);
      this.#endRequest = request;
      this.#peer.script.onSpeak?.(job.text);
      readyAt += this.#peer.timing.firstAudioMs();
    }
    this.#jobs.push({ ...job, readyAt });
    if (this.#jobs.length === 1) this.#next();
  }

  /** Returns how many texts were left unfinished. */
  cancel(): number {
    const unfinished = this.#jobs.filter(({ text }) => text.trim()).length;
    this.#jobs = [];
    this.#next();
    return unfinished;
  }

  #next(): void {
    const job = this.#jobs[0];
    if (!job) {
      this.#endRequest?.();
      this.#endRequest = undefined;
      return;
    }
    const totalMs = speechMsOf(job.text);
    let sentMs = 0;
    let dueMs = Math.max(job.readyAt, performance.now());
    const step = () => {
      if (this.#jobs[0] !== job) return;
      const ms = Math.min(CHUNK_MS, totalMs - sentMs);
      if (ms > 0) job.chunk(toneChunk(job.format, ms), sentMs, sentMs + ms);
      sentMs += ms;
      dueMs += CHUNK_EVERY_MS;
      if (sentMs < totalMs) return this.#peer.at(dueMs, step);
      this.#jobs.shift();
      this.#next();
      job.done?.();
    };
    this.#peer.at(dueMs, step);
  }
}
