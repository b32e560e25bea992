import { type AudioFormat, encode } from '@trunkline/audio';

/** Two soft notes, which neither a keypad nor a mailbox's beep sounds like. */
const NOTES_HZ = [440, 554];
const NOTE_MS = 200;
const AMPLITUDE = 0.12;

/** The sound that tells a waiting caller that the line is alive. */
export function waitingTone(format: AudioFormat): Uint8Array {
  const noteSamples = Math.round((NOTE_MS * format.sampleRate) / 1000);
  const samples = NOTES_HZ.flatMap((hz) =>
    Array.from({ length: noteSamples }, (_, i) => {
      const envelope = Math.sin((Math.PI * i) / noteSamples);
      return AMPLITUDE * envelope * Math.sin((2 * Math.PI * hz * i) / format.sampleRate);
    }),
  );
  return encode(format, Float32Array.from(samples));
}
