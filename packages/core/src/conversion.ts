import { type AudioFormat, Converter, durationMs, sameFormat } from '@trunkline/audio';
import type { SttStream } from './providers.ts';
import type { AudioWork, Conversion } from './session.ts';

/** The most audio that a resampler holds back while it waits for the samples that follow. */
const FILTER_TAIL_MS = 40;

/** Converts on the calling thread. This suits equal formats, and programs that have no audio pool. */
export function convertInline(from: AudioFormat, to: AudioFormat, onAudio: (audio: Uint8Array) => void): Conversion {
  let converter: Converter | undefined = new Converter(from, to);
  const deliver = (audio: Uint8Array | undefined) => audio?.length && onAudio(audio);
  return {
    write: (audio) => void deliver(converter?.push(audio)),
    finish(done) {
      deliver(converter?.flush());
      if (converter) done();
      converter = undefined;
    },
    close() {
      converter = undefined;
    },
  };
}

/** The methods that feed an STT stream. */
export type SttWriter = Pick<SttStream, 'write' | 'speechStarted' | 'finalize' | 'close'>;

/** Lets a stream that takes `to` be fed with `from`. `finalize` waits for the audio that is still being converted. */
export function convertingWriter(
  stream: SttWriter,
  from: AudioFormat,
  to: AudioFormat,
  work: Pick<AudioWork, 'convert'>,
  onError: (error: Error) => void,
): SttWriter {
  if (sameFormat(from, to)) return stream;
  let writtenMs = 0;
  let convertedMs = 0;
  let finalizeAtMs = Number.POSITIVE_INFINITY;
  const finalizeIfDue = () => {
    if (convertedMs < finalizeAtMs) return;
    finalizeAtMs = Number.POSITIVE_INFINITY;
    stream.finalize();
  };
  const onAudio = (audio: Uint8Array) => {
    convertedMs += durationMs(to, audio.length);
    stream.write(audio);
    finalizeIfDue();
  };
  const conversion = work.convert(from, to, onAudio, false, onError);
  return {
    write(audio) {
      writtenMs += durationMs(from, audio.length);
      conversion.write(audio);
    },
    speechStarted() {
      finalizeAtMs = Number.POSITIVE_INFINITY;
      stream.speechStarted?.();
    },
    finalize() {
      finalizeAtMs = writtenMs - FILTER_TAIL_MS;
      finalizeIfDue();
    },
    close() {
      conversion.close();
      stream.close();
    },
  };
}
