import { type AudioFormat, type Encoding, pcm16 } from '@trunkline/audio';

/** Picks the call's own format if the service supports it, or else PCM at the lowest rate that loses nothing. */
export function closestFormat(
  line: AudioFormat,
  laws: readonly Encoding[],
  pcmRates: readonly [number, ...number[]],
): AudioFormat {
  if (line.sampleRate === 8000 && laws.includes(line.encoding)) return line;
  return pcm16(pcmRates.find((rate) => rate >= line.sampleRate) ?? Math.max(...pcmRates));
}

export function base64Of({ buffer, byteOffset, byteLength }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString('base64');
}
