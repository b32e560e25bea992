import { type AudioFormat, LAWS } from '@trunkline/audio';

/** Two PCM16 samples. */
export const STEREO_FRAME_BYTES = 4;
const MAX_SPARE_BYTES = 16 * 2 ** 20;

/**
 * Written pieces are reused, by their length. A piece may wait for a transcript, and only a full garbage collection,
 * which stalls every call, would then free it.
 */
const spares = new Map<number, Uint8Array[]>();
let spareBytes = 0;

function allocateFrames(count: number): Uint8Array {
  const spare = spares.get(count * STEREO_FRAME_BYTES)?.pop();
  spareBytes -= spare?.length ?? 0;
  return spare ?? Buffer.allocUnsafeSlow(count * STEREO_FRAME_BYTES);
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

export interface Channel {
  readonly format: AudioFormat;
  readonly audio: Uint8Array;
}

export function interleave(count: number, left: Channel, right: Channel): Uint8Array {
  const frames = allocateFrames(count);
  const pairs = new Int32Array(frames.buffer, frames.byteOffset, count);
  const [leftTable, rightTable] = [left, right].map(({ format: { encoding } }) =>
    encoding === 'pcm16' ? undefined : LAWS[encoding].pcm16,
  );
  const [leftAudio, rightAudio] = [left.audio, right.audio];
  for (let i = 0; i < count; i++)
    pairs[i] = sampleAt(leftAudio, leftTable, i) | (sampleAt(rightAudio, rightTable, i) << 16);
  return frames;
}

/** Returns the sample's 16 bits, without a sign. */
function sampleAt(audio: Uint8Array, table: Uint16Array | undefined, i: number): number {
  return table ? (table[audio[i] as number] as number) : (audio[2 * i] as number) | ((audio[2 * i + 1] as number) << 8);
}
