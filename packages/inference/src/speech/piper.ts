import { readFile } from 'node:fs/promises';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { readOnnx } from '../onnx/format.ts';
import { floats, int64Tensor, output } from '../onnx/session.ts';
import { loadPhonemizer, type Phonemizer } from './phonemes.ts';
import { type CutPoints, splitVoice } from './piper-graph.ts';

const VOICE_FILE = 'en_US-ljspeech-medium.onnx';

/** A frame is 11.6 ms. Short pieces are heard sooner, and long ones waste less on their margins. */
const OPENING_FRAMES = 24;
const PIECE_FRAMES = 128;
/** How many frames of context the flow and the vocoder need on each side. */
const FLOW_MARGIN_FRAMES = 32;
const VOCODER_MARGIN_FRAMES = 10;

interface VoiceConfig {
  readonly audio: { readonly sample_rate: number };
  readonly espeak: { readonly voice: string };
  readonly inference: { readonly noise_scale: number; readonly length_scale: number; readonly noise_w: number };
  readonly phoneme_id_map: Readonly<Record<string, readonly number[]>>;
}

interface Parts {
  readonly config: VoiceConfig;
  readonly phonemize: Phonemizer;
  readonly encoder: InferenceSession;
  readonly flow: InferenceSession;
  readonly vocoder: InferenceSession;
  readonly cutPoints: CutPoints;
}

/**
 * A Piper voice that streams. The encoder lays a whole sentence out in frames, and the flow refines the frames. The
 * vocoder, which is most of the work, turns them into sound a piece at a time.
 */
export class Piper {
  readonly #parts: Parts;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async load(source: ModelSource): Promise<Piper> {
    const config = await source.json<VoiceConfig>(`${VOICE_FILE}.json`);
    const phonemize = await loadPhonemizer(config.espeak.voice);
    const graphs = splitVoice(readOnnx(await readFile(source.path(VOICE_FILE))));
    const encoder = await source.session(graphs.encoder);
    const flow = await source.session(graphs.flow);
    const vocoder = await source.session(graphs.vocoder);
    return new Piper({ config, phonemize, encoder, flow, vocoder, cutPoints: graphs.cutPoints });
  }

  get sampleRate(): number {
    return this.#parts.config.audio.sample_rate;
  }

  /** Yields after each step: the next samples, or nothing. If `urgent`, a short opening is made before the rest. */
  async *speak(text: string, speed: number, urgent = false): AsyncGenerator<Float32Array | undefined, void> {
    const phonemes = await this.#parts.phonemize(text);
    if (!phonemes) return;
    const plan = await this.#plan(phonemes, speed);
    const count = frameCount(plan);
    let start = 0;
    if (urgent) {
      start = Math.min(count, OPENING_FRAMES);
      const opening = await this.#refine(frames(plan, 0, start + VOCODER_MARGIN_FRAMES + FLOW_MARGIN_FRAMES));
      yield await this.#vocode(opening, 0, start);
    }
    const latent = await this.#refine(plan);
    yield;
    for (; start < count; start += PIECE_FRAMES) yield await this.#vocode(latent, start, start + PIECE_FRAMES);
  }

  async #plan(phonemes: string, speed: number): Promise<Tensor> {
    const { config, encoder, cutPoints } = this.#parts;
    const known = [...phonemes.normalize('NFD')].filter((phoneme) => phoneme in config.phoneme_id_map);
    const ids = [...['^', ...known].flatMap((symbol) => [symbol, '_']), '$'].flatMap(
      (symbol) => config.phoneme_id_map[symbol] ?? [],
    );
    const { noise_scale, length_scale, noise_w } = config.inference;
    const outputs = await encoder.run({
      input: int64Tensor(ids, [1, ids.length]),
      input_lengths: int64Tensor([ids.length], [1]),
      scales: new Tensor(Float32Array.of(noise_scale, length_scale / speed, noise_w), [3]),
    });
    return output(outputs, cutPoints.plan);
  }

  async #refine(plan: Tensor): Promise<Tensor> {
    const { flow, cutPoints } = this.#parts;
    const mask = new Tensor(new Float32Array(frameCount(plan)).fill(1), [1, 1, frameCount(plan)]);
    return output(await flow.run({ [cutPoints.plan]: plan, [cutPoints.mask]: mask }), cutPoints.latent);
  }

  async #vocode(latent: Tensor, start: number, end: number): Promise<Float32Array> {
    const { vocoder, cutPoints } = this.#parts;
    const from = Math.max(0, start - VOCODER_MARGIN_FRAMES);
    const piece = frames(latent, from, end + VOCODER_MARGIN_FRAMES);
    const samples = floats(
      await vocoder.run({ [cutPoints.latent]: piece.reshape(piece.dims.toSpliced(2, 0, 1)) }),
      'output',
    );
    const samplesPerFrame = samples.length / frameCount(piece);
    return samples.subarray((start - from) * samplesPerFrame, (end - from) * samplesPerFrame);
  }
}

function frameCount(tensor: Tensor): number {
  return tensor.dims[2] as number;
}

/** A copy of the frames from `start` up to `end`, or up to the last. */
function frames(tensor: Tensor, start: number, end: number): Tensor {
  const [, channels, count] = tensor.dims as [number, number, number];
  const width = Math.min(count, end) - start;
  const piece = new Float32Array(channels * width);
  for (let channel = 0; channel < channels; channel++) {
    const offset = channel * count + start;
    piece.set((tensor.data as Float32Array).subarray(offset, offset + width), channel * width);
  }
  return new Tensor(piece, [1, channels, width]);
}
