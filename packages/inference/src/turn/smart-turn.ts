import { readFile } from 'node:fs/promises';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { readOnnx } from '../onnx/format.ts';
import { floats, int64Tensor, output } from '../onnx/session.ts';
import { buildLogMel, MEL_RATE } from '../speech/log-mel-graph.ts';
import { buildSmartTurn } from './smart-turn-graph.ts';

/** The model was trained on 8 s of audio, with silence before a shorter turn. It has a token for each 20 ms. */
const WINDOW_SAMPLES = 8 * MEL_RATE;
const TOKEN_SAMPLES = MEL_RATE / 50;
const WINDOW_TOKENS = WINDOW_SAMPLES / TOKEN_SAMPLES;
/** The features begin this many tokens before the turn, so that their second token is of nothing but that silence. */
const LEAD_TOKENS = 5;
/** The silence's tokens differ only by their position, so one stands for up to this many. */
const MAX_STRETCH = 10;
const GOLDEN_RATIO = 1.618034;

/** Judges from the sound of a turn whether the speaker has finished. */
export class SmartTurn {
  readonly #logMel: InferenceSession;
  readonly #classifier: InferenceSession;

  private constructor(logMel: InferenceSession, classifier: InferenceSession) {
    this.#logMel = logMel;
    this.#classifier = classifier;
  }

  static async load(source: ModelSource): Promise<SmartTurn> {
    const published = readOnnx(await readFile(source.path('smart-turn-v3.2-cpu.onnx')));
    return new SmartTurn(await source.session(buildLogMel()), await source.session(await buildSmartTurn(published)));
  }

  /** The probability that the turn is over. */
  async finished(samples: Float32Array): Promise<number> {
    const recent = samples.subarray(-WINDOW_SAMPLES);
    const tokenCount = Math.min(WINDOW_TOKENS, Math.ceil(recent.length / TOKEN_SAMPLES) + LEAD_TOKENS);
    const audio = normalizedEnd(recent, tokenCount * TOKEN_SAMPLES);
    const spectrogram = await this.#logMel.run({ samples: new Tensor(audio, [1, 1, audio.length]) });
    const outputs = await this.#classifier.run({ features: output(spectrogram, 'features'), ...tokensOf(tokenCount) });
    return floats(outputs, 'probability')[0] as number;
  }
}

/** The last `length` samples of the window, once the whole window has been given a mean of 0 and a variance of 1. */
function normalizedEnd(recent: Float32Array, length: number): Float32Array {
  let sum = 0;
  let squares = 0;
  for (let i = 0; i < recent.length; i++) {
    sum += recent[i] as number;
    squares += (recent[i] as number) ** 2;
  }
  const mean = sum / WINDOW_SAMPLES;
  const gain = 1 / Math.sqrt(squares / WINDOW_SAMPLES - mean * mean + 1e-7);
  const start = length - recent.length;
  const end = new Float32Array(length).fill(-mean * gain, 0, start);
  for (let i = 0; i < recent.length; i++) end[start + i] = ((recent[i] as number) - mean) * gain;
  return end;
}

/** The window's tokens, given features for the last `count` of them. The first token is unlike any other, and is kept. */
function tokensOf(count: number): Record<'rows' | 'positions' | 'counts', Tensor> {
  const skipped = WINDOW_TOKENS - count;
  const tokens = [{ row: 0, position: 0, count: 1 }];
  for (let from = 1; from <= skipped; ) {
    const left = skipped + 1 - from;
    // The tokens near each end of the silence matter most, so stretches are shorter there.
    const stretch = Math.min(MAX_STRETCH, Math.ceil(Math.min(from, left) / 3));
    // Evenly spaced positions would all meet some waves of the position's encoding at the same phase.
    const offset = Math.floor(((tokens.length * GOLDEN_RATIO) % 1) * stretch);
    tokens.push({ row: 1, position: from + offset, count: stretch });
    from += stretch;
  }
  for (let row = 1; row < count; row++) tokens.push({ row, position: skipped + row, count: 1 });
  const dims = [tokens.length];
  return {
    rows: int64Tensor(
      tokens.map(({ row }) => row),
      dims,
    ),
    positions: int64Tensor(
      tokens.map(({ position }) => position),
      dims,
    ),
    counts: new Tensor(
      Float32Array.from(tokens, (token) => token.count),
      dims,
    ),
  };
}
