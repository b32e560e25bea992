import type { Tokenizer } from '@huggingface/tokenizers';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { argMax, floats, int64Tensor, output } from '../onnx/session.ts';
import { isolateSpeech } from './isolate.ts';

export const MOONSHINE_RATE = 16000;

const START_TOKEN = 1;
const END_TOKEN = 2;
/** The makers' bound on a model that has begun to repeat itself, with room for a short word's punctuation. */
const TOKENS_PER_SECOND = 6.5;
const SPARE_TOKENS = 4;

interface MoonshineConfig {
  readonly hidden_size: number;
  readonly decoder_num_key_value_heads: number;
}

/** Transcribes one whole utterance of English. */
export class Moonshine {
  readonly #encoder: InferenceSession;
  readonly #decoder: InferenceSession;
  readonly #tokenizer: Tokenizer;
  readonly #emptyPast: Tensor;

  private constructor(
    encoder: InferenceSession,
    decoder: InferenceSession,
    tokenizer: Tokenizer,
    config: MoonshineConfig,
  ) {
    this.#encoder = encoder;
    this.#decoder = decoder;
    this.#tokenizer = tokenizer;
    const heads = config.decoder_num_key_value_heads;
    this.#emptyPast = new Tensor(new Float32Array(0), [1, heads, 0, config.hidden_size / heads]);
  }

  static async load(source: ModelSource): Promise<Moonshine> {
    return new Moonshine(
      await source.session(source.path('encoder_model_quantized.onnx')),
      // Without this setting, the whole vocabulary's weights are dequantized again for every token.
      await source.session(source.path('decoder_model_merged_quantized.onnx'), { disable_quant_qdq: '1' }),
      await source.tokenizer(),
      await source.json('config.json'),
    );
  }

  /** Yields after each run of the model. `minTokens` makes silence cost what speech would, for timing it. */
  async *transcribe(samples: Float32Array, minTokens = 0): AsyncGenerator<undefined, string> {
    const padded = isolateSpeech(samples, MOONSHINE_RATE);
    const encoded = await this.#encoder.run({ input_values: new Tensor(padded, [1, padded.length]) });
    const pastNames = this.#decoder.inputNames.filter((name) => name.startsWith('past_key_values'));
    const feeds = Object.fromEntries(pastNames.map((name) => [name, this.#emptyPast]));
    feeds.encoder_hidden_states = output(encoded, 'last_hidden_state');

    const tokens: number[] = [];
    while (tokens.length < (padded.length / MOONSHINE_RATE) * TOKENS_PER_SECOND + SPARE_TOKENS) {
      yield;
      const first = tokens.length === 0;
      feeds.input_ids = int64Tensor([tokens.at(-1) ?? START_TOKEN], [1, 1]);
      feeds.use_cache_branch = new Tensor('bool', [!first], [1]);
      const outputs = await this.#decoder.run(feeds);
      const token = argMax(floats(outputs, 'logits'));
      if (token === END_TOKEN && tokens.length >= minTokens) break;
      tokens.push(token);
      for (const name of pastNames) {
        // Only the first step works out the attention to the audio.
        if (first || name.includes('decoder'))
          feeds[name] = output(outputs, name.replace('past_key_values', 'present'));
      }
    }
    return tokens.length === 0 ? '' : this.#tokenizer.decode(tokens, { skip_special_tokens: true }).trim();
  }
}
