import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { type AudioFormat, convertAudio, readWav, TELEPHONE } from '@trunkline/audio';

// From Debian's asterisk-core-sounds-en-wav and asterisk-core-sounds-en.
const SOUNDS = '/usr/share/asterisk/sounds/en_US_f_Allison';
const TRANSCRIPTS = '/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz';

export const hasRecordings = existsSync(SOUNDS);

export function recording(name: string, format: AudioFormat = TELEPHONE): Uint8Array {
  const wav = readWav(readFileSync(`${SOUNDS}/${name}.wav`));
  return convertAudio(wav.format, format, wav.audio);
}

/** The prompts whose transcript is words alone, with no note on a tone or a pause. */
export function spokenPrompts(): { name: string; text: string }[] {
  const lines = gunzipSync(readFileSync(TRANSCRIPTS)).toString();
  return [...lines.matchAll(/^([\w-]+): ([^[(<\n]+)$/gm)]
    .map(([, name = '', text = '']) => ({ name, text }))
    .filter(({ name }) => existsSync(`${SOUNDS}/${name}.wav`));
}
