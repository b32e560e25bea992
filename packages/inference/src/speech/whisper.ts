import type { Tokenizer } from '@huggingface/tokenizers';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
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

/** Transcribes one whole utterance in a given language. */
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
      logMel: await source.session(buildLogMel({ normalize: false })),
      encoder: await source.builtSession((read) => buildWhisperEncoder(config, read), 'encoder-'),
      decoder: await source.builtSession((read) => buildWhisperDecoder(config, read)),
    });
  }

  /** Yields after each run of the model. `minTokens` makes silence cost what speech would, for timing it. */
  async *transcribe(samples: Float32Array, language: string, minTokens = 0): AsyncGenerator<undefined, string> {
    const { generation, tokenizer, decoder } = this.#parts;
    let next = this.#opening(language);
    // Whisper makes up a sentence for silence.
    if (minTokens === 0 && samples.every((sample) => Math.abs(sample) < SILENCE_LEVEL)) return '';
    const speech = trimToSpeech(samples, MEL_RATE).subarray(0, MAX_WINDOW_SECONDS * MEL_RATE);
    const state = new DecoderState(decoder, await this.#encode(speech));

    const tokens: number[] = [];
    while (tokens.length < (speech.length / MEL_RATE) * TOKENS_PER_SECOND) {
      yield;
      const token = this.#choose(await state.read(next));
      if (token === generation.eos_token_id && tokens.length >= minTokens) break;
      tokens.push(token);
      next = [token];
    }
    if (tokens.length === 0) return '';
    // A token may be part of a character.
    return tokenizer.decode(tokens, { skip_special_tokens: true }).replaceAll('\ufffd', '').trim();
  }

  #opening(language: string): number[] {
    const { generation } = this.#parts;
    const languageToken = generation.lang_to_id[`<|${language}|>`];
    if (languageToken === undefined) throw new RangeError(`Whisper does not know the language "${language}"`);
    return [
      generation.decoder_start_token_id,
      languageToken,
      generation.task_to_id.transcribe,
      generation.no_timestamps_token_id,
    ];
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
