// How often the tone detector takes other sounds for a key (talk-off), and what it costs.
// Each `--data DIR` is searched for WAV files. Without any, Debian's Asterisk prompts are used.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { convertAudio, DtmfDetector, dtmfTones, durationMs, readWav, silence, TELEPHONE } from '@trunkline/audio';

const FRAME_BYTES = 160;
const ROUNDS = 5;

const { values } = parseArgs({
  options: { data: { type: 'string', multiple: true, default: ['/usr/share/asterisk/sounds/en_US_f_Allison'] } },
});

function clipsIn(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.wav'));
  return names.map((name) => {
    const { format, audio } = readWav(readFileSync(join(folder, name)));
    return { name, audio: convertAudio(format, TELEPHONE, audio) };
  });
}

function keysIn(audio: Uint8Array): string {
  let keys = '';
  new DtmfDetector(TELEPHONE, (key) => (keys += key)).push(audio);
  return keys;
}

/** The median CPU time for one 20 ms frame. */
function microsecondsPerFrame(audio: Uint8Array): string {
  const frames = Array.from({ length: audio.length / FRAME_BYTES }, (_, index) =>
    audio.subarray(index * FRAME_BYTES, (index + 1) * FRAME_BYTES),
  );
  const detector = new DtmfDetector(TELEPHONE, () => {});
  const rounds = Array.from({ length: ROUNDS }, () => {
    const before = process.cpuUsage();
    for (const frame of frames) detector.push(frame);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / frames.length;
  });
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(2);
}

console.log('| Audio | Minutes | Keys found | µs a frame |');
for (const folder of values.data) {
  const clips = clipsIn(folder);
  const found = clips.flatMap(({ name, audio }) => [...keysIn(audio)].map((key) => `${key} in ${name}`));
  const all = Buffer.concat(clips.map(({ audio }) => audio));
  const minutes = (durationMs(TELEPHONE, all.length) / 60_000).toFixed(1);
  console.log(`| ${folder} | ${minutes} | ${found.length} ${found.join(', ')} | ${microsecondsPerFrame(all)} |`);
}
console.log(`| Silence | 10 | | ${microsecondsPerFrame(silence(TELEPHONE, 600_000))} |`);
console.log(`| Five keys a second | 10 | | ${microsecondsPerFrame(dtmfTones('1590'.repeat(750), TELEPHONE))} |`);
