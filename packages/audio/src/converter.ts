import { decode, encode } from './codec.ts';
import { type AudioFormat, bytesPerSample, sameFormat } from './format.ts';
import { Resampler } from './resampler.ts';

const NOTHING = new Uint8Array(0);

/** Changes a stream's encoding and rate. Chunks may end in mid-sample; what comes out is always whole samples. */
export class Converter {
  readonly from: AudioFormat;
  readonly to: AudioFormat;
  readonly #resampler: Resampler | undefined;
  #halfSample: Uint8Array = NOTHING;

  constructor(from: AudioFormat, to: AudioFormat) {
    this.from = from;
    this.to = to;
    this.#resampler = from.sampleRate === to.sampleRate ? undefined : new Resampler(from.sampleRate, to.sampleRate);
  }

  /** Where the formats are the same, the result may be `bytes` itself. */
  push(bytes: Uint8Array): Uint8Array {
    const whole = this.#wholeSamples(bytes);
    if (sameFormat(this.from, this.to)) return whole;
    const samples = decode(this.from, whole);
    return encode(this.to, this.#resampler?.push(samples) ?? samples);
  }

  /** Returns the last of the stream's output, and resets for a new stream. */
  flush(): Uint8Array {
    this.#halfSample = NOTHING;
    return this.#resampler ? encode(this.to, this.#resampler.flush()) : NOTHING;
  }

  #wholeSamples(bytes: Uint8Array): Uint8Array {
    const joined = concat(this.#halfSample, bytes);
    const endsInMidSample = joined.length % bytesPerSample(this.from) !== 0;
    this.#halfSample = endsInMidSample ? Uint8Array.from(joined.subarray(-1)) : NOTHING;
    return endsInMidSample ? joined.subarray(0, -1) : joined;
  }
}

/** Converts a complete piece of audio. */
export function convertAudio(from: AudioFormat, to: AudioFormat, bytes: Uint8Array): Uint8Array {
  const converter = new Converter(from, to);
  return concat(converter.push(bytes), converter.flush());
}

function concat(first: Uint8Array, second: Uint8Array): Uint8Array {
  if (first.length === 0) return second;
  if (second.length === 0) return first;
  const joined = new Uint8Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}
