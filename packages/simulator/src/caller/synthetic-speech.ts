import { byteLengthOf, encode, TELEPHONE } from '@trunkline/audio';
import { CallerAudio } from './caller-audio.ts';
import { atLevel, whiteNoise } from './noise.ts';

type Formants = readonly [number, number, number];

const RATE = TELEPHONE.sampleRate;
const SYLLABLE_MS = 200;
const SPEECH_DBFS = -20;
const BANDWIDTHS: Formants = [90, 110, 170];
/** Each syllable glides from a consonant to a vowel: roughly "ba", "di", "go", "we", "la", "yu", "de". */
const SYLLABLES: readonly (readonly [Formants, Formants])[] = [
  [
    [250, 900, 2200],
    [730, 1090, 2440],
  ],
  [
    [250, 1700, 2600],
    [300, 2200, 2950],
  ],
  [
    [250, 1500, 2000],
    [570, 840, 2410],
  ],
  [
    [300, 650, 2200],
    [530, 1840, 2480],
  ],
  [
    [330, 1050, 2800],
    [660, 1720, 2410],
  ],
  [
    [260, 2100, 3000],
    [330, 900, 2240],
  ],
  [
    [250, 1700, 2600],
    [490, 1350, 1690],
  ],
];

function resonator(bandwidth: number): (input: number, frequency: number) => number {
  const radius = Math.exp((-Math.PI * bandwidth) / RATE);
  let last = 0;
  let beforeLast = 0;
  return (input, frequency) => {
    const b = 2 * radius * Math.cos((2 * Math.PI * frequency) / RATE);
    const c = -radius * radius;
    [beforeLast, last] = [last, (1 - b - c) * input + b * last + c * beforeLast];
    return last;
  };
}

const made = new Map<number, CallerAudio>();

/** Babble from a formant synthesiser. A voice detector takes it for speech; a real recogniser finds no words in it. */
export function syntheticSpeech(durationMs: number): CallerAudio {
  // The result is cached, because synthesis blocks the event loop and so stalls every other caller.
  const utterance = made.get(durationMs) ?? synthesise(durationMs);
  made.set(durationMs, utterance);
  return utterance;
}

function synthesise(durationMs: number): CallerAudio {
  const length = byteLengthOf(TELEPHONE, durationMs);
  const syllableLength = length / Math.max(1, Math.round(durationMs / SYLLABLE_MS));
  const tract = BANDWIDTHS.map(resonator);
  const breath = whiteNoise(2);
  let phase = 0;
  const samples = Float32Array.from({ length }, (_, index) => {
    const position = index / syllableLength;
    const within = position % 1;
    const [consonant, vowel] = SYLLABLES[Math.floor(position) % SYLLABLES.length] as (typeof SYLLABLES)[number];
    const pitch = 135 - (30 * index) / length + 18 * Math.sin(position * 2.3) + 4 * breath();
    phase = (phase + pitch / RATE) % 1;
    // The slope of the airflow through the vocal folds, which are open for 60% of a period.
    const open = phase / 0.6;
    const source = (open < 1 ? 2 * open - 3 * open * open : 0) + 0.03 * breath();
    const glide = Math.min(1, within / 0.35);
    const voice = tract.reduce((signal, resonate, formant) => {
      const from = consonant[formant] as number;
      return resonate(signal, from + glide * ((vowel[formant] as number) - from));
    }, source);
    return voice * (0.15 + Math.sin(Math.PI * within) ** 0.7);
  });
  return new CallerAudio(encode(TELEPHONE, atLevel(samples, SPEECH_DBFS)));
}
