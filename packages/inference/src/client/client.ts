import type { AudioFormat } from '@trunkline/audio';
import { type KnowledgeQuery, type Passage, ProviderError } from '@trunkline/core';
import type { ModelName, ModelOf } from '../models/catalogue.ts';
import { InferenceConnection } from './connection.ts';
import {
  type ChatUsage,
  type IndexSummary,
  type KnowledgeSources,
  MAX_EXPECTED,
  MAX_TEXT_LENGTH,
  type RequestOf,
  type TranscribedSpeech,
} from './messages.ts';
import type { InferenceAddress } from './settings.ts';

export type LocalChatRequest = Omit<RequestOf<'chat'>, 'type'>;
export type SpeakRequest = Omit<RequestOf<'speak'>, 'type' | 'format'> & { readonly format: AudioFormat };

const MAX_QUESTION_LENGTH = 300;

interface RequestOptions {
  readonly payload?: Uint8Array;
  readonly onPart?: (payload: Buffer) => void;
  readonly signal?: AbortSignal | undefined;
}

function withinLimits(expected: readonly string[]): string[] {
  return expected.filter(({ length }) => length <= MAX_EXPECTED.characters).slice(0, MAX_EXPECTED.phrases);
}

/**
 * Runs local models in the inference process. The client connects on first use, and again after a disconnection. Every
 * method rejects with a `ProviderError`, or with its signal's reason.
 */
export class InferenceClient {
  readonly #address: InferenceAddress;
  #connection: InferenceConnection | undefined;

  constructor(address: InferenceAddress) {
    this.#address = address;
  }

  /** Loads and warms a model ahead of its first use. */
  load(model: ModelName): Promise<void> {
    return this.#request({ type: 'load', model });
  }

  /**
   * How many calls that use `models` in every turn can run without stutter. Infinite when none of them is heavy.
   * `fixedLines` says that the agents' words are all written in the config or in the knowledge.
   */
  async capacity(models: readonly ModelName[], fixedLines = false): Promise<number> {
    return (
      (await this.#request<number | undefined>({ type: 'capacity', models, fixedLines })) ?? Number.POSITIVE_INFINITY
    );
  }

  /** `language` is a primary subtag, for a model that knows several. */
  transcribe(
    model: ModelOf<'stt'>,
    audio: Uint8Array,
    format: AudioFormat,
    signal?: AbortSignal,
    language?: string,
    expected: readonly string[] = [],
  ): Promise<string> {
    return this.#request(
      { type: 'transcribe', model, format, language, expected: withinLimits(expected) },
      { payload: audio, signal },
    );
  }

  /** Transcribes speech in whichever of `languages` it is in. Speech that leaves doubt is taken to be in the first. */
  transcribeAny(
    model: ModelOf<'stt'>,
    audio: Uint8Array,
    format: AudioFormat,
    [language, ...otherLanguages]: readonly string[],
    signal?: AbortSignal,
  ): Promise<TranscribedSpeech> {
    return this.#request({ type: 'transcribe', model, format, language, otherLanguages }, { payload: audio, signal });
  }

  /** Resolves to undefined at once if the models have other work, so that interim transcripts delay no call. */
  transcribeIfIdle(
    model: ModelOf<'stt'>,
    audio: Uint8Array,
    format: AudioFormat,
    signal?: AbortSignal,
    expected: readonly string[] = [],
  ): Promise<string | undefined> {
    return this.#request(
      { type: 'transcribe', model, format, onlyIfIdle: true, expected: withinLimits(expected) },
      { payload: audio, signal },
    );
  }

  chat(request: LocalChatRequest, onText: (text: string) => void, signal?: AbortSignal): Promise<ChatUsage> {
    return this.#request({ type: 'chat', ...request }, { onPart: (text) => onText(text.toString()), signal });
  }

  speak(request: SpeakRequest, onAudio: (audio: Uint8Array) => void, signal?: AbortSignal): Promise<void> {
    return this.#request({ type: 'speak', ...request }, { onPart: (audio) => onAudio(new Uint8Array(audio)), signal });
  }

  /** The models read only the start of a long text. */
  async embed(model: ModelOf<'embedding'>, texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]> {
    const vectors: Float32Array[] = [];
    await this.#request(
      { type: 'embed', model, texts: texts.map((text) => text.slice(0, MAX_TEXT_LENGTH)) },
      { onPart: (vector) => vectors.push(new Float32Array(new Uint8Array(vector).buffer)), signal },
    );
    return vectors;
  }

  /** Indexes knowledge files as they are now. Only a node's own inference process can read them. */
  index(sources: KnowledgeSources): Promise<IndexSummary> {
    return this.#request({ type: 'index', sources });
  }

  /** A long turn is searched by its end, where the question usually is. */
  search(id: string, sources: KnowledgeSources, query: KnowledgeQuery, signal?: AbortSignal): Promise<Passage[]> {
    const [question, previous] = [query.question, query.previous].map((text) => text?.slice(-MAX_QUESTION_LENGTH));
    return this.#request({ type: 'search', id, sources, query: { ...query, question, previous } }, { signal });
  }

  /** The probability that the turn which `audio` ends with is over. */
  turnFinished(audio: Uint8Array, format: AudioFormat, signal?: AbortSignal): Promise<number> {
    return this.#request({ type: 'turn', model: 'smart-turn', format }, { payload: audio, signal });
  }

  close(): void {
    this.#connection?.close(new ProviderError('The connection to the inference process was closed'));
  }

  async #request<Result>(request: object, { payload, onPart, signal }: RequestOptions = {}): Promise<Result> {
    signal?.throwIfAborted();
    if (!this.#connection || this.#connection.closed) this.#connection = new InferenceConnection(this.#address);
    const connection = this.#connection;
    let abort = () => {};
    try {
      return (await new Promise((resolve, reject) => {
        const fail = (reason: unknown) => {
          cancel();
          reject(reason);
        };
        // A listener that throws ends its own request, and no other on the connection.
        const deliver = (part: Buffer) => {
          try {
            onPart?.(part);
          } catch (error) {
            fail(error);
          }
        };
        const cancel = connection.send(request, payload, { onPart: deliver, resolve, reject });
        abort = () => fail(signal?.reason);
        signal?.addEventListener('abort', abort);
      })) as Result;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }
}
