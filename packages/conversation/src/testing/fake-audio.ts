import { type AudioFormat, ByteQueue, byteLengthOf, Converter, decode, encode, sameFormat } from '@trunkline/audio';
import { type AudioWork, VAD_WINDOW_MS } from '@trunkline/core';
import { LRUCache } from 'lru-cache';

/** The fake VAD takes anything louder than this for speech. */
const SPEECH_LEVEL = 0.02;

function levelOf(format: AudioFormat, audio: Uint8Array): number {
  const samples = decode(format, audio);
  let sum = 0;
  for (const sample of samples) sum += sample * sample;
  return Math.sqrt(sum / Math.max(1, samples.length));
}

const hums = new LRUCache<string, Uint8Array>({ max: 64 });

/** A square wave that stands for a voice. The result is shared, so do not change it. */
export function hum(format: AudioFormat, ms: number, level: number): Uint8Array {
  const key = `${format.encoding} ${format.sampleRate} ${ms} ${level}`;
  const length = Math.round((ms * format.sampleRate) / 1000);
  const sample = (_: unknown, i: number) => (Math.floor((i * 500) / format.sampleRate) % 2 ? level : -level);
  const audio = hums.get(key) ?? encode(format, Float32Array.from({ length }, sample));
  hums.set(key, audio);
  return audio;
}

/** Stands in for a worker's audio pool. It works in this thread, and detects speech by loudness alone. */
export const fakeAudioWork: AudioWork = {
  detectVoice(format, onWindow) {
    const queue = new ByteQueue();
    const windowBytes = byteLengthOf(format, VAD_WINDOW_MS);
    let open = true;
    const judge = () => {
      while (open && queue.length >= windowBytes) {
        const level = levelOf(format, queue.take(windowBytes));
        onWindow(level > SPEECH_LEVEL ? 0.95 : 0.02, level);
      }
    };
    return {
      write(audio) {
        queue.push(new Uint8Array(audio));
        queueMicrotask(judge);
      },
      close() {
        open = false;
      },
    };
  },

  convert(from, to, onAudio) {
    const converter = new Converter(from, to);
    let open = true;
    const later = (action: () => void) => (sameFormat(from, to) ? action() : queueMicrotask(() => open && action()));
    return {
      write(audio) {
        const converted = converter.push(new Uint8Array(audio));
        later(() => onAudio(converted));
      },
      finish(done) {
        later(() => {
          onAudio(converter.flush());
          done();
        });
      },
      close() {
        open = false;
      },
    };
  },
};
