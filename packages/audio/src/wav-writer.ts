import { type AudioFormat, bytesPerSample } from './format.ts';

export const WAV_TAGS = { pcm16: 1, float: 3, alaw: 6, mulaw: 7, extensible: 0xfffe };

const UNKNOWN_SIZE = 0xffff_ffff;

/** The header for `dataLength` bytes of interleaved audio. The header's length depends only on the encoding. */
export function wavHeader(format: AudioFormat, dataLength: number, channels = 1): Uint8Array {
  const bytes: number[] = [];
  const text = (value: string) => bytes.push(...[...value].map((character) => character.charCodeAt(0)));
  const uint16 = (value: number) => bytes.push(value & 0xff, value >>> 8);
  const uint32 = (value: number) => {
    const capped = Math.min(value, UNKNOWN_SIZE);
    uint16(capped & 0xffff);
    uint16(capped >>> 16);
  };
  // Encodings other than PCM need a longer format chunk and a fact chunk.
  const isPcm = format.encoding === 'pcm16';
  const frameLength = channels * bytesPerSample(format);

  text('RIFF');
  uint32((isPcm ? 36 : 50) + dataLength + (dataLength % 2));
  text('WAVEfmt ');
  uint32(isPcm ? 16 : 18);
  uint16(WAV_TAGS[format.encoding]);
  uint16(channels);
  uint32(format.sampleRate);
  uint32(format.sampleRate * frameLength);
  uint16(frameLength);
  uint16(8 * bytesPerSample(format));
  if (!isPcm) {
    uint16(0);
    text('fact');
    uint32(4);
    uint32(dataLength / frameLength);
  }
  text('data');
  uint32(dataLength);
  return Uint8Array.from(bytes);
}

/** With more than one channel, `audio` holds their samples interleaved. */
export function writeWav(format: AudioFormat, audio: Uint8Array, channels = 1): Uint8Array<ArrayBuffer> {
  const header = wavHeader(format, audio.length, channels);
  const file = new Uint8Array(header.length + audio.length + (audio.length % 2));
  file.set(header);
  file.set(audio, header.length);
  return file;
}
