import type { AudioFormat } from '@trunkline/audio';
import { EnergyVad } from './energy-vad.ts';
import { type DetectedSpeech, STANDARD, transcriptOf } from './script.ts';
import type { ServiceClient } from './service.ts';

/** A result follows the end of speech by `afterMs`, once `quietMs` of silence has shown that it was the end. */
const PAUSE = { afterMs: 100, quietMs: 40 };
const FINAL = { afterMs: STANDARD.finalTranscriptMs, quietMs: 160 };
const WORD_MS = 260;
/** Audio that arrives in a burst still takes some time to transcribe. */
const MAX_BACKDATING_MS = 100;

export interface Recognition {
  readonly kind: 'silence' | 'interim' | 'final';
  readonly text: string;
  readonly words: readonly { text: string; startMs: number; endMs: number }[];
  /** The stretch of audio since the last final result. */
  readonly fromMs: number;
  readonly toMs: number;
  /** Counts the utterances of the connection. */
  readonly index: number;
  /** The client asked for this result. */
  readonly forced: boolean;
}

/**
 * The recogniser behind every simulated streaming STT service. It detects speech by energy, and takes the words from
 * the script.
 */
export class SimulatedRecogniser {
  /** The silence after which the recogniser ends an utterance by itself. */
  finalAfterMs: number = FINAL.afterMs;
  readonly #peer: ServiceClient;
  readonly #everyMs: number;
  readonly #report: (recognition: Recognition) => void;
  readonly #vad: EnergyVad;
  /** The current utterance, as positions in the audio. */
  #speech: { startMs: number; endMs: number } | undefined;
  #loudMs = 0;
  #settledMs = 0;
  #reportedMs = 0;
  /** When the last loud audio was spoken, by the clock. */
  #endedAt = 0;
  #index = 0;
  /** When the client asked for the result, by the clock. */
  #forcedAt: number | undefined;
  /** The interim result that follows speech is still to be sent. */
  #pauseInterimDue = false;
  /** When the earliest timer will look at the end of speech again. */
  #wakeAt = Number.POSITIVE_INFINITY;

  /** There is a result for every `everyMs` of audio, silent or not. */
  constructor(peer: ServiceClient, format: AudioFormat, everyMs: number, report: (recognition: Recognition) => void) {
    this.#peer = peer;
    this.#everyMs = everyMs;
    this.#report = report;
    this.#vad = new EnergyVad(format, (startMs, endMs) => this.#loud(startMs, endMs));
  }

  get heardMs(): number {
    return this.#vad.heardMs;
  }

  hear(audio: Uint8Array): void {
    const before = this.heardMs;
    this.#vad.push(audio);
    if (this.#speech && this.#speech.endMs > before) {
      this.#endedAt = performance.now() - Math.min(this.heardMs - this.#speech.endMs, MAX_BACKDATING_MS);
    }
    if (this.#withheld) return;
    this.#reportEnd();
    if (this.heardMs - this.#reportedMs >= this.#everyMs) this.#emit(this.#speech ? 'interim' : 'silence');
  }

  /** Saves the wait for silence. On standard timing, the result still comes no sooner than it would have. */
  finalize(): void {
    this.#forcedAt ??= performance.now();
    if (this.#speech) this.#reportEnd();
    else this.#emit('silence');
  }

  close(): void {
    if (!this.#speech) return;
    const speech = this.#describe();
    this.#peer.script.onUtterance?.({ ...speech, text: transcriptOf(this.#peer.script, speech), complete: false });
    this.#speech = undefined;
  }

  get #forced(): boolean {
    return this.#forcedAt !== undefined;
  }

  get #withheld(): boolean {
    return this.#speech !== undefined && this.#loudMs < (this.#peer.script.minSpeechMs ?? 0);
  }

  #loud(startMs: number, endMs: number): void {
    if (this.#speech && !this.#withheld && startMs - this.#speech.endMs >= this.finalAfterMs)
      this.#emit('final', startMs);
    if (!this.#speech) this.#reportedMs = startMs - this.#peer.timing.interimPhase() * this.#everyMs;
    this.#speech ??= { startMs, endMs };
    this.#speech.endMs = endMs;
    this.#loudMs += endMs - startMs;
    this.#forcedAt = undefined;
    this.#pauseInterimDue = Boolean(this.#peer.script.pauseInterim || this.#peer.script.wrongInterim);
  }

  #reportEnd(): void {
    if (!this.#speech || this.#withheld) return;
    const { afterMs, quietMs } = this.#pauseInterimDue
      ? PAUSE
      : { ...FINAL, afterMs: this.#forced ? FINAL.afterMs : this.finalAfterMs };
    if (!this.#forced && this.heardMs - this.#speech.endMs < quietMs) return;
    const dueAt = Math.min(this.#endedAt + afterMs, (this.#forcedAt ?? Infinity) + this.#peer.timing.finalizeMs);
    if (performance.now() < dueAt) this.#wake(dueAt);
    else if (!this.#pauseInterimDue) this.#emit('final');
    else {
      this.#pauseInterimDue = false;
      this.#emit('interim', this.heardMs, true);
      this.#reportEnd();
    }
  }

  #wake(dueAt: number): void {
    if (dueAt >= this.#wakeAt) return;
    this.#wakeAt = dueAt;
    this.#peer.at(dueAt, () => {
      this.#wakeAt = Number.POSITIVE_INFINITY;
      this.#reportEnd();
    });
  }

  #describe(): DetectedSpeech {
    const speechMs = this.#speech ? this.#speech.endMs - this.#speech.startMs : 0;
    return { connection: this.#peer.serial, index: this.#index, speechMs };
  }

  #emit(
    kind: Recognition['kind'],
    toMs = this.heardMs,
    paused = toMs - (this.#speech?.endMs ?? 0) >= PAUSE.quietMs,
  ): void {
    const speech = this.#describe();
    const texts = kind === 'silence' ? [] : this.#wordsOf(speech, kind, paused);
    const firstMs = this.#speech?.startMs ?? 0;
    const wordMs = Math.floor(speech.speechMs / texts.length);
    const words = texts.map((text, i) => ({ text, startMs: firstMs + i * wordMs, endMs: firstMs + (i + 1) * wordMs }));
    const text = texts.join(' ');
    const forced = this.#forced && kind !== 'interim';
    this.#report({ kind, text, words, fromMs: this.#settledMs, toMs, index: this.#index, forced });
    this.#reportedMs = toMs;
    if (kind === 'interim') return;
    this.#settledMs = toMs;
    this.#forcedAt = undefined;
    if (kind === 'silence') return;
    this.#speech = undefined;
    this.#loudMs = 0;
    this.#index++;
    this.#peer.counters.requests++;
    this.#peer.script.onUtterance?.({ ...speech, text, complete: true });
  }

  /** An interim result has the last word only if it was made after the speech had `paused`. */
  #wordsOf(speech: DetectedSpeech, kind: 'interim' | 'final', paused: boolean): string[] {
    const { script } = this.#peer;
    const words = transcriptOf(script, speech).match(/\S+/g) ?? [];
    if (kind === 'final' || words.length === 0) return [...words];
    if (!paused) return words.slice(0, Math.min(Math.floor(speech.speechMs / WORD_MS), words.length - 1));
    return script.wrongInterim ? [...words.slice(0, -1), 'tomorrow.'] : [...words];
  }
}
