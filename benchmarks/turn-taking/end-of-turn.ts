import { percentiles } from '@trunkline/simulator';
import { type Models, Rig, type Setup } from './rig.ts';

/** A turn with no reply by then counts as missed. */
const MISSED_MS = 3000;

/** The same pipeline, with one silence for every kind of turn. */
function timer(ms: number): Omit<Setup, 'noiseDbfs'> {
  return {
    settings: { turnTaking: { finishedSilenceMs: ms, unsureSilenceMs: ms, unfinishedSilenceMs: ms, speculate: false } },
  };
}

const CONTENDERS = {
  'Timer, 200 ms': timer(200),
  'Timer, 500 ms': timer(500),
  'Timer, 800 ms': timer(800),
  'Trunkline, words': {},
  'Trunkline, words and turn model': { turnModel: true },
};

/** From the end of the turn to the agent's first audio: negative if it cut the caller off. */
async function responseMs(models: Models, setup: Setup, speech: Float32Array): Promise<number | undefined> {
  const rig = new Rig(models, setup);
  await rig.run(600);
  const endsAt = rig.start(speech);
  await rig.run(endsAt + MISSED_MS, () => rig.call.line.endsAt > 0);
  const [first] = rig.call.line.played;
  return first && first.at - endsAt;
}

export async function measureEndOfTurn(models: Models, turns: Record<string, Float32Array[]>, noiseDbfs: number) {
  const table: Record<string, Record<string, string | number>> = {};
  for (const [name, contender] of Object.entries(CONTENDERS)) {
    const row: Record<string, string | number> = {};
    let missed = 0;
    for (const [kind, recordings] of Object.entries(turns)) {
      const times: number[] = [];
      for (const speech of recordings) {
        const ms = await responseMs(models, { ...contender, noiseDbfs }, speech);
        if (ms === undefined) missed++;
        else times.push(ms);
      }
      const inTime = times.filter((ms) => ms >= 0);
      row[kind] = `${times.length - inTime.length}/${recordings.length}, ${percentiles(inTime)?.p50 ?? '-'} ms`;
    }
    table[name] = { ...row, missed };
  }
  return table;
}
