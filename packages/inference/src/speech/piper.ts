import { readFile } from 'node:fs/promises';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { cutModel, declareValue, readOnnx, writeOnnx } from '../onnx/format.ts';
import { floats, int64Tensor, output } from '../onnx/session.ts';
import { loadPhonemizer, type Phonemizer } from './phonemes.ts';

const VOICE_FILE = 'en_US-ljspeech-medium.onnx';
const VOCODER_FIRST_WEIGHT = 'dec.conv_pre.weight';

/** A frame is 11.6 ms. The first piece is short, to be heard soon; later ones waste less on their margins. */
const FIRST_PIECE_FRAMES = 40;
const PIECE_FRAMES = 128;
/** How far to each side the vocoder looks. */
const MARGIN_FRAMES = 10;

interface VoiceConfig {
  readonly audio: { readonly sample_rate: number };
  readonly espeak: { readonly voice: string };
  readonly inference: { readonly noise_scale: number; readonly length_scale: number; readonly noise_w: number };
  readonly phoneme_id_map: Readonly<Record<string, readonly number[]>>;
}

interface Parts {
  readonly config: VoiceConfig;
  readonly phonemize: Phonemizer;
  readonly planner: InferenceSession;
  readonly vocoder: InferenceSession;
  /** The value that passes from the planner to the vocoder. */
  readonly latent: string;
}

/**
 * A Piper voice, cut in two so that it streams. The planner turns a whole sentence into frames; the vocoder,
 * which is most of the work, turns them into sound a piece at a time.
 */
export class Piper {
  readonly #parts: Parts;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async load(source: ModelSource): Promise<Piper> {
    const config = await source.json<VoiceConfig>(`${VOICE_FILE}.json`);
    const phonemize = await loadPhonemizer(config.espeak.voice);
    const model = readOnnx(await readFile(source.path(VOICE_FILE)));
    const latent = model.graph.nodes.find(({ inputs }) => inputs.includes(VOCODER_FIRST_WEIGHT))?.inputs[0];
    if (!latent) throw new Error(`${VOICE_FILE} is not a Piper voice`);
    const seam = [declareValue(latent, 'float32')];
    const planner = await source.session(writeOnnx(cutModel(model, model.graph.inputs, seam)));
    const vocoder = await source.session(writeOnnx(cutModel(model, seam, model.graph.outputs)));
    return new Piper({ config, phonemize, planner, vocoder, latent });
  }

  get sampleRate(): number {
    return this.#parts.config.audio.sample_rate;
  }

  /** Yields after each run of the model: the next samples, or nothing. */
  async *speak(text: string, speed: number): AsyncGenerator<Float32Array | undefined, void> {
    const phonemes = await this.#parts.phonemize(text);
    if (!phonemes) return;
    const frames = await this.#plan(phonemes, speed);
    yield;
    const count = frames.dims[2] as number;
    for (let start = 0; start < count; ) {
      const end = Math.min(count, start + (start === 0 ? FIRST_PIECE_FRAMES : PIECE_FRAMES));
      yield await this.#vocode(frames, start, end);
      start = end;
    }
  }

  async #plan(phonemes: string, speed: number): Promise<Tensor> {
    const { config, planner, latent } = this.#parts;
    const known = [...phonemes.normalize('NFD')].filter((phoneme) => phoneme in config.phoneme_id_map);
    const ids = [...['^', ...known].flatMap((symbol) => [symbol, '_']), '$'].flatMap(
      (symbol) => config.phoneme_id_map[symbol] ?? [],
    );
    const { noise_scale, length_scale, noise_w } = config.inference;
    const outputs = await planner.run({
      input: int64Tensor(ids, [1, ids.length]),
      input_lengths: int64Tensor([ids.length], [1]),
      scales: new Tensor(Float32Array.of(noise_scale, length_scale / speed, noise_w), [3]),
    });
    return output(outputs, latent);
  }

  async #vocode(frames: Tensor, start: number, end: number): Promise<Float32Array> {
    const { vocoder, latent } = this.#parts;
    const [, channels, count] = frames.dims as [number, number, number];
    const from = Math.max(0, start - MARGIN_FRAMES);
    const width = Math.min(count, end + MARGIN_FRAMES) - from;
    const piece = new Float32Array(channels * width);
    for (let channel = 0; channel < channels; channel++) {
      const offset = channel * count + from;
      piece.set((frames.data as Float32Array).subarray(offset, offset + width), channel * width);
    }
    const samples = floats(await vocoder.run({ [latent]: new Tensor(piece, [1, channels, width]) }), 'output');
    const samplesPerFrame = samples.length / width;
    return samples.subarray((start - from) * samplesPerFrame, (end - from) * samplesPerFrame);
  }
}
