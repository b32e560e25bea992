import { byteLengthOf, sameFormat } from '@trunkline/audio';
import type { Conversion, SessionHost } from '@trunkline/core';
import { asProviderError, ProviderError, providerFormat, type Utterance, type Voice } from '@trunkline/core';
import { LRUCache } from 'lru-cache';
import type { Agent } from '../contracts/agent.ts';
import type { Meter } from '../meter.ts';
import { phraseCache, phraseKey } from './phrase-cache.ts';
import type { Sentence } from './segment.ts';

/** No sentence is this long, so a voice that goes on past it has run away. */
const MAX_SENTENCE_MS = 60_000;
const ATTEMPT_MS = 5000;
const attemptedAt = new LRUCache<string, number>({ max: 256 });

export interface SynthesisListener {
  /** The sentence has more audio, or all of it. */
  progress(sentence: Sentence): void;
  failed(error: ProviderError): void;
}

interface Job {
  readonly sentence: Sentence;
  readonly listener: SynthesisListener;
  deadline: number;
  utterance?: Utterance;
  conversion?: Conversion;
}

/** Fills sentences with audio in the line's format, from the cache or from the agent's voice. */
export class Synthesiser {
  readonly #host: SessionHost;
  readonly #meter: Meter;
  readonly #jobs = new Set<Job>();
  /** One for each voice that the call's agents have used. */
  readonly #voices = new Map<string, Voice>();

  constructor(host: SessionHost, meter: Meter) {
    this.#host = host;
    this.#meter = meter;
  }

  /** Opens the connection ahead of the first sentence. A failure shows when that sentence is spoken. */
  warm(agent: Agent): void {
    try {
      this.#voiceOf(agent);
    } catch {}
  }

  /** Makes a sentence for the cache, unless it may not enter, is there, or another call has just set about it. */
  cache(sentence: Sentence): void {
    if (!sentence.script.cacheable) return;
    const key = this.#keyOf(sentence);
    const now = this.#host.clock.now();
    if (phraseCache.get(key) || now - (attemptedAt.get(key) ?? Number.NEGATIVE_INFINITY) < ATTEMPT_MS) return;
    attemptedAt.set(key, now);
    this.start(sentence, { progress() {}, failed() {} });
  }

  /** Returns whether the cache had the sentence, which is then done. */
  loadFromCache(sentence: Sentence): boolean {
    const cached = sentence.script.cacheable ? phraseCache.get(this.#keyOf(sentence)) : undefined;
    if (!cached) return false;
    sentence.audio.append(cached.audio);
    sentence.words = cached.words;
    sentence.synthesis = 'done';
    return true;
  }

  /** The listener is never called before this returns; a cached sentence is done by then. */
  start(sentence: Sentence, listener: SynthesisListener): void {
    if (this.loadFromCache(sentence)) return;
    const job: Job = { sentence, listener, deadline: 0 };
    this.#jobs.add(job);
    sentence.synthesis = 'running';
    this.#extend(job);
    try {
      this.#request(job);
    } catch (error) {
      queueMicrotask(() => this.#fail(job, asProviderError(error)));
    }
  }

  tick(now: number): void {
    if (this.#jobs.size === 0) return;
    for (const job of this.#jobs) if (now > job.deadline) this.#fail(job, new ProviderError('The voice stalled'));
  }

  cancel(listener: SynthesisListener): void {
    for (const job of this.#jobs) if (job.listener === listener) this.#drop(job);
  }

  close(): void {
    for (const job of this.#jobs) this.#drop(job);
    for (const voice of this.#voices.values()) voice.close();
    this.#voices.clear();
  }

  #keyOf({ script: { agent }, spoken }: Sentence): string {
    return this.#key(agent, spoken);
  }

  #key(agent: Agent, text: string): string {
    return phraseKey(agent.tts, { format: this.#host.line.output, language: agent.language }, text);
  }

  #voiceOf(agent: Agent): Voice {
    const key = this.#key(agent, '');
    const options = { format: providerFormat(agent.tts, this.#host.line.output), language: agent.language };
    const voice =
      this.#voices.get(key) ?? this.#host.prepared?.takeVoice(agent.tts, options) ?? agent.tts.open(options);
    this.#voices.set(key, voice);
    return voice;
  }

  #request(job: Job): void {
    const { sentence } = job;
    const { agent, continues } = sentence.script;
    const { output } = this.#host.line;
    const format = providerFormat(agent.tts, output);
    const receive = (audio: Uint8Array) => this.#receive(job, audio);
    const fail = (error: unknown) => this.#fail(job, asProviderError(error));
    if (!sameFormat(format, output)) job.conversion = this.#host.audio.convert(format, output, receive, false, fail);
    job.utterance = this.#voiceOf(agent).speak(
      sentence.spoken,
      {
        audio: (audio) => (job.conversion ? job.conversion.write(audio) : receive(audio)),
        words: (words) => {
          if (this.#jobs.has(job)) sentence.words = [...sentence.words, ...words];
        },
        done: () => (job.conversion ? job.conversion.finish(() => this.#finish(job)) : this.#finish(job)),
        failedOver: (failover) => this.#host.report({ type: 'failover', ...failover }),
        error: fail,
        maxWaitMs: agent.limits.replyMs,
      },
      continues,
    );
  }

  /** A voice that works in order keeps the later ones waiting. */
  #extend(job: Job): void {
    const deadline = this.#host.clock.now() + job.sentence.script.agent.limits.replyMs;
    for (const other of this.#jobs) if (other === job || other.sentence.audio.end === 0) other.deadline = deadline;
  }

  #receive(job: Job, audio: Uint8Array): void {
    if (!this.#jobs.has(job) || audio.length === 0) return;
    job.sentence.audio.append(audio);
    this.#extend(job);
    if (job.sentence.audio.end > byteLengthOf(this.#host.line.output, MAX_SENTENCE_MS))
      this.#fail(job, new ProviderError('The voice did not stop'));
    else job.listener.progress(job.sentence);
  }

  #finish(job: Job): void {
    const { sentence } = job;
    if (sentence.audio.end === 0) this.#fail(job, new ProviderError('The voice returned no audio'));
    if (!this.#jobs.delete(job)) return;
    sentence.synthesis = 'done';
    // A stand-in's voice must not outlast the fault that called for it.
    const ownVoice = this.#charge(job) === sentence.script.agent.tts.name;
    if (sentence.script.cacheable && ownVoice) {
      phraseCache.set(this.#keyOf(sentence), { audio: sentence.audio.read(), words: sentence.words });
    }
    job.listener.progress(sentence);
  }

  #fail(job: Job, error: ProviderError): void {
    if (!this.#jobs.has(job)) return;
    this.#drop(job);
    job.listener.failed(error);
  }

  #drop(job: Job): void {
    this.#jobs.delete(job);
    job.utterance?.cancel();
    job.conversion?.close();
    this.#charge(job);
  }

  /** Returns the provider that did the work. */
  #charge({ sentence, utterance }: Job): string {
    const provider = utterance?.servedBy ?? sentence.script.agent.tts.name;
    this.#meter.add({ stage: 'tts', provider, unit: 'characters', amount: sentence.spoken.length });
    return provider;
  }
}
