import { type AudioFormat, bytesPerSample, decode } from '@trunkline/audio';

/** Two PCM16 samples. */
export const FRAME_BYTES = 4;
const MAX_SPARE_BYTES = 16 * 2 ** 20;

/**
 * Written pieces are reused, by their length. A piece may wait for a transcript, and only a full garbage collection,
 * which stalls every call, would then free it.
 */
const spares = new Map<number, Uint8Array[]>();
let spareBytes = 0;

const linearTables: Partial<Record<AudioFormat['encoding'], Int16Array>> = {};

/** The PCM16 value of each G.711 code. */
function linearTable(format: AudioFormat): Int16Array {
  linearTables[format.encoding] ??= Int16Array.from(
    decode(format, Uint8Array.from(Array(256).keys())),
    (sample) => sample * 2 ** 15,
  );
  return linearTables[format.encoding] as Int16Array;
}

export function allocateFrames(count: number): Uint8Array {
  const spare = spares.get(count * FRAME_BYTES)?.pop();
  spareBytes -= spare?.length ?? 0;
  return spare ?? Buffer.allocUnsafeSlow(count * FRAME_BYTES);
}

export function recycleFrames(frames: Uint8Array): void {
  // The last piece of each call has a length of its own, so in time the stock is of no use, and starts again.
  if (spareBytes > MAX_SPARE_BYTES) {
    spares.clear();
    spareBytes = 0;
  }
  spareBytes += frames.length;
  const same = spares.get(frames.length);
  if (same) same.push(frames);
  else spares.set(frames.length, [frames]);
}

/** Fills one channel of `frames`. */
export function writeChannel(frames: Uint8Array, channel: 0 | 1, format: AudioFormat, audio: Uint8Array): void {
  const samples = new Int16Array(frames.buffer, frames.byteOffset, frames.length / 2);
  const count = frames.length / FRAME_BYTES;
  if (bytesPerSample(format) === 1) {
    const table = linearTable(format);
    for (let i = 0; i < count; i++) samples[2 * i + channel] = table[audio[i] as number] as number;
  } else {
    for (let i = 0; i < count; i++)
      samples[2 * i + channel] = (audio[2 * i] as number) | ((audio[2 * i + 1] as number) << 8);
  }
}
