import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { type AudioFormat, byteLengthOf, convertAudio, encode, readWav, TELEPHONE } from '@trunkline/audio';

// From Debian's asterisk-core-sounds-en-wav and asterisk-core-sounds-en.
export const SOUNDS = '/usr/share/asterisk/sounds/en_US_f_Allison';
const TRANSCRIPTS = '/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz';

export const hasRecordings = existsSync(SOUNDS);

export function recording(name: string, format: AudioFormat = TELEPHONE): Uint8Array {
  const wav = readWav(readFileSync(`${SOUNDS}/${name}.wav`));
  return convertAudio(wav.format, format, wav.audio);
}

/** Telephone audio with what a call holds around an utterance: a faint hiss, the same on every run. */
export function amidHiss(speech: Uint8Array): Uint8Array {
  const hiss = (ms: number) =>
    encode(
      TELEPHONE,
      Float32Array.from({ length: byteLengthOf(TELEPHONE, ms) }, (_, i) => 0.002 * Math.sin(i * i)),
    );
  return Buffer.concat([hiss(400), speech, hiss(200)]);
}

/** The prompts whose transcript is words alone, with no note on a tone or a pause. */
export function spokenPrompts(): { name: string; text: string }[] {
  const lines = gunzipSync(readFileSync(TRANSCRIPTS)).toString();
  return [...lines.matchAll(/^([\w-]+): ([^[(<\n]+)$/gm)]
    .map(([, name = '', text = '']) => ({ name, text }))
    .filter(({ name }) => existsSync(`${SOUNDS}/${name}.wav`));
}
