import { type AudioFormat, ByteQueue, byteLengthOf, Converter, decode, encode, sameFormat } from '@trunkline/audio';
import { type AudioWork, VAD_WINDOW_MS } from '../contracts/session.ts';

/** The fake VAD takes anything louder than this for speech. */
const SPEECH_LEVEL = 0.02;

function levelOf(format: AudioFormat, audio: Uint8Array): number {
  const samples = decode(format, audio);
  let sum = 0;
  for (const sample of samples) sum += sample * sample;
  return Math.sqrt(sum / Math.max(1, samples.length));
}

/** A square wave that stands for a voice. */
export function hum(format: AudioFormat, ms: number, level: number): Uint8Array {
  const samples = new Float32Array(Math.round((ms * format.sampleRate) / 1000));
  for (let i = 0; i < samples.length; i++) samples[i] = Math.floor((i * 500) / format.sampleRate) % 2 ? level : -level;
  return encode(format, samples);
}

/** Does at once, and by loudness alone, what a worker does in its pool. */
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
        queue.push(Uint8Array.from(audio));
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
        const converted = converter.push(Uint8Array.from(audio));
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
