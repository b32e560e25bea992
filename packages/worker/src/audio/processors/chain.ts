import { type AudioFormat, Converter, decode, encode } from '@trunkline/audio';
import { messageOf } from '@trunkline/core';

/** A step that changes the caller's audio before anything else hears it, such as a noise filter. */
export interface AudioProcessor {
  readonly name: string;
  /** A heavy processor moves the whole chain off the event loop and into the audio thread, which adds a tick or two. */
  readonly heavy?: boolean;
  /**
   * Returns the function that processes one call's audio, as mono samples from -1 to 1 in chunks of any length.
   * The function may change the samples in place, and may hold some back for its next result.
   */
  open(sampleRate: number): (samples: Float32Array) => Float32Array;
}

/** Returns a function that runs one call's audio through the processors in order. Its errors name the processor. */
export function openChain(
  processors: readonly AudioProcessor[],
  format: AudioFormat,
): (audio: Uint8Array) => Uint8Array {
  const wholeSamples = new Converter(format, format);
  const steps: ((samples: Float32Array) => Float32Array)[] = [];
  return (audio) => {
    let samples: Float32Array = decode(format, wholeSamples.push(audio));
    for (const [index, processor] of processors.entries()) {
      try {
        steps[index] ??= processor.open(format.sampleRate);
        samples = steps[index](samples);
      } catch (cause) {
        throw new Error(`The audio processor "${processor.name}" failed: ${messageOf(cause)}`, { cause });
      }
    }
    return encode(format, samples);
  };
}
