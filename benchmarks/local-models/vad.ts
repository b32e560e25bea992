import { byteLengthOf, pcm16 } from '@trunkline/audio';
import { defaultModelsDir, ensureModels } from '@trunkline/inference/models';
import { SileroVad, VadStream } from '@trunkline/inference/vad';
import { recording } from '../../test/support/recordings.ts';
import { median, rounded } from './engine.ts';

export async function measureVad(): Promise<object[]> {
  await ensureModels(['silero-vad'], { dir: defaultModelsDir() });
  const vad = await SileroVad.load(defaultModelsDir());
  const rows = [];
  for (const rate of [8000, 16000] as const) {
    const audio = recording('demo-congrats', pcm16(rate));
    const windowSize = byteLengthOf(pcm16(rate), 32);
    const row: Record<string, number> = { rate };
    for (const calls of [256, 64, 16, 1]) {
      const streams = Array.from({ length: calls }, () => new VadStream(rate, 'pcm16'));
      const runsMs = [];
      for (let start = 0; start + windowSize <= audio.length; start += windowSize) {
        const window = audio.subarray(start, start + windowSize);
        const startedAt = performance.now();
        for (const stream of streams) stream.write(window);
        await vad.run(streams, () => {});
        runsMs.push(performance.now() - startedAt);
      }
      row[`µs a window, ${calls} calls`] = rounded((1000 * median(runsMs)) / calls, 1);
    }
    rows.push(row);
  }
  return rows;
}
