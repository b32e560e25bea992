import { readFile } from 'node:fs/promises';
import type { Tokenizer } from '@huggingface/tokenizers';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { readOnnx, writeOnnx } from '../onnx/format.ts';
import { argMax, output } from '../onnx/session.ts';
import { signedProductsAreExact, withSignedWeights } from '../onnx/signed-weights.ts';
import { DecoderState } from './decoder-state.ts';
import { KeywordBias } from './keyword-bias.ts';
import { buildMoonshineBridge, buildMoonshineDecoder, type MoonshineConfig } from './moonshine-graph.ts';
import { MoonshineWeights } from './moonshine-weights.ts';
import { trimToSpeech } from './trim-silence.ts';

export const MOONSHINE_RATE = 16000;

const START_TOKEN = 1;
const END_TOKEN = 2;
/** The makers' limit, which stops a model that repeats itself. Extra tokens allow for a short word's punctuation. */
const TOKENS_PER_SECOND = 6.5;
const SPARE_TOKENS = 4;
/**
 * The model often ends before its first word on noisy or halting speech, such as a list of digits, though by under 4 in
 * the logits. So a transcript may be empty only by a wider margin, unless the sound is short enough to be a cough.
 */
const EMPTY = { margin: 4, fromSeconds: 1.6 };

interface Parts {
  readonly tokenizer: Tokenizer;
  readonly encoder: InferenceSession;
  readonly bridge: InferenceSession;
  readonly decoder: InferenceSession;
}

/** Transcribes one whole utterance of English. */
export class Moonshine {
  readonly #parts: Parts;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async load(source: ModelSource): Promise<Moonshine> {
    const config = await source.json<MoonshineConfig>('config.json');
    const weights = new MoonshineWeights(readOnnx(await readFile(source.path('decoder_model_merged_quantized.onnx'))));
    const signed = await signedProductsAreExact();
    const session = (model: Uint8Array) =>
      source.session(signed ? writeOnnx(withSignedWeights(readOnnx(model))) : model);
    return new Moonshine({
      tokenizer: await source.tokenizer(),
      encoder: await session(await readFile(source.path('encoder_model_quantized.onnx'))),
      bridge: await session(buildMoonshineBridge(config, weights)),
      decoder: await session(buildMoonshineDecoder(config, weights)),
    });
  }

  /** Yields after each run of the model. `minTokens` makes silence cost what speech would, for timing it. `expected` phrases are favoured where the sound leaves doubt. */
  async *transcribe(
    samples: Float32Array,
    minTokens = 0,
    expected: readonly string[] = [],
  ): AsyncGenerator<undefined, string> {
    const { tokenizer, encoder, bridge, decoder } = this.#parts;
    const padded = trimToSpeech(samples, MOONSHINE_RATE);
    const encoded = await encoder.run({ input_values: new Tensor(padded, [1, padded.length]) });
    const state = new DecoderState(decoder, await bridge.run({ encoded: output(encoded, 'last_hidden_state') }));

    const bias = new KeywordBias(expected.flatMap((phrase) => this.#spellingsOf(phrase)));
    const tokens: number[] = [];
    while (tokens.length < (padded.length / MOONSHINE_RATE) * TOKENS_PER_SECOND + SPARE_TOKENS) {
      yield;
      const logits = await state.read([tokens.at(-1) ?? START_TOKEN]);
      if (tokens.length === 0 && padded.length >= EMPTY.fromSeconds * MOONSHINE_RATE)
        logits[END_TOKEN] = (logits[END_TOKEN] as number) - EMPTY.margin;
      bias.apply(logits);
      const token = argMax(logits);
      bias.chosen(token);
      if (token === END_TOKEN && tokens.length >= minTokens) break;
      tokens.push(token);
    }
    return tokens.length === 0 ? '' : tokenizer.decode(tokens, { skip_special_tokens: true }).trim();
  }

  /** The model writes a capital at the start of a sentence. */
  #spellingsOf(phrase: string): number[][] {
    const capitalised = phrase.replace(/^./, (letter) => letter.toUpperCase());
    return [...new Set([phrase, capitalised])].map(
      (text) => this.#parts.tokenizer.encode(text, { add_special_tokens: false }).ids,
    );
  }
}
