import type { Tokenizer } from '@huggingface/tokenizers';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { TranscribedSpeech } from '../client/messages.ts';
import type { ModelSource } from '../engine/model-source.ts';
import { argMax, output } from '../onnx/session.ts';
import { DecoderState } from './decoder-state.ts';
import { buildLogMel, MEL_RATE } from './log-mel-graph.ts';
import { trimToSpeech } from './trim-silence.ts';
import { buildWhisperDecoder, buildWhisperEncoder, type WhisperConfig } from './whisper-graph.ts';

/** The model was trained on 30 s. It copes with less if enough silence follows the speech; with too little it repeats itself. */
const MIN_WINDOW_SECONDS = 8;
const TRAILING_SECONDS = 3;
const MAX_WINDOW_SECONDS = 30;
/** Bounds a model that has begun to repeat itself, within the decoder's 448 positions. */
const TOKENS_PER_SECOND = 12;
const SILENCE_LEVEL = 0.01;
/** Another language must lead the first by this much in log-odds, since a word or two is often taken for the wrong one. */
const FIRST_LANGUAGE_BIAS = 2;

/** As in the model's `generation_config.json`. */
interface Generation {
  readonly decoder_start_token_id: number;
  readonly eos_token_id: number;
  readonly no_timestamps_token_id: number;
  readonly lang_to_id: Readonly<Record<string, number>>;
  readonly task_to_id: { readonly transcribe: number };
  readonly suppress_tokens: readonly number[];
}

interface Parts {
  readonly generation: Generation;
  readonly tokenizer: Tokenizer;
  readonly logMel: InferenceSession;
  readonly encoder: InferenceSession;
  readonly decoder: InferenceSession;
}

/** Transcribes one whole utterance in one of the given languages. */
export class Whisper {
  readonly #parts: Parts;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async load(source: ModelSource): Promise<Whisper> {
    const config = await source.json<WhisperConfig>('config.json');
    return new Whisper({
      generation: await source.json('generation_config.json'),
      tokenizer: await source.tokenizer(),
      logMel: await source.session(buildLogMel()),
      encoder: await source.builtSession((read) => buildWhisperEncoder(config, read), 'encoder-'),
      decoder: await source.builtSession((read) => buildWhisperDecoder(config, read)),
    });
  }

  /** Yields after each run of the model. `minTokens` makes silence cost what speech would, for timing it. */
  async *transcribe(
    samples: Float32Array,
    languages: readonly [string, ...string[]],
    minTokens = 0,
  ): AsyncGenerator<undefined, TranscribedSpeech> {
    const { generation, tokenizer, decoder } = this.#parts;
    const languageTokens = languages.map((language) => this.#tokenOf(language));
    // Whisper makes up a sentence for silence.
    if (minTokens === 0 && samples.every((sample) => Math.abs(sample) < SILENCE_LEVEL))
      return { text: '', language: languages[0] };
    const speech = trimToSpeech(samples, MEL_RATE).subarray(0, MAX_WINDOW_SECONDS * MEL_RATE);
    const state = new DecoderState(decoder, await this.#encode(speech));

    // The first token that the model writes names the language. With only one, that step is not needed.
    let next = [generation.decoder_start_token_id];
    let chosen = 0;
    if (languages.length > 1) {
      yield;
      const logits = await state.read(next.splice(0));
      chosen = argMax(
        Float32Array.from(languageTokens, (token, i) => (logits[token] as number) + (i ? 0 : FIRST_LANGUAGE_BIAS)),
      );
    }
    const language = languages[chosen] as string;
    next.push(languageTokens[chosen] as number, generation.task_to_id.transcribe, generation.no_timestamps_token_id);

    const tokens: number[] = [];
    while (tokens.length < (speech.length / MEL_RATE) * TOKENS_PER_SECOND) {
      yield;
      const token = this.#choose(await state.read(next));
      if (token === generation.eos_token_id && tokens.length >= minTokens) break;
      tokens.push(token);
      next = [token];
    }
    if (tokens.length === 0) return { text: '', language };
    // A token may be part of a character.
    return { text: tokenizer.decode(tokens, { skip_special_tokens: true }).replaceAll('\ufffd', '').trim(), language };
  }

  #tokenOf(language: string): number {
    const token = this.#parts.generation.lang_to_id[`<|${language}|>`];
    if (token === undefined) throw new RangeError(`Whisper does not know the language "${language}"`);
    return token;
  }

  async #encode(speech: Float32Array): Promise<InferenceSession.ReturnType> {
    const seconds = Math.max(MIN_WINDOW_SECONDS, Math.ceil(speech.length / MEL_RATE) + TRAILING_SECONDS);
    const window = new Float32Array(Math.min(MAX_WINDOW_SECONDS, seconds) * MEL_RATE);
    window.set(speech);
    const spectrogram = await this.#parts.logMel.run({ samples: new Tensor(window, [1, 1, window.length]) });
    return this.#parts.encoder.run({ features: output(spectrogram, 'features') });
  }

  /** The likeliest word piece, or the end. Control tokens come after the end token; the suppressed ones mark noises. */
  #choose(logits: Float32Array): number {
    const { eos_token_id, suppress_tokens } = this.#parts.generation;
    for (const token of suppress_tokens) logits[token] = Number.NEGATIVE_INFINITY;
    return argMax(logits.subarray(0, eos_token_id + 1));
  }
}
