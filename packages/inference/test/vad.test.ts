import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { hasRecordings } from '../../../test/support/recordings.ts';

const shareOfSpeech = (probabilities) => probabilities.filter((p) => p > 0.5).length / probabilities.length;

(hasRecordings ? describe : describe.skip)('the batched VAD', () => {
  let calls;
  beforeAll(() => {
    // ONNX Runtime's outputs do not work inside Jest's sandbox.
    const probe = new URL('vad-probe.ts', import.meta.url).pathname;
    calls = JSON.parse(
      execFileSync(process.execPath, ['--import', 'tsx', probe], { encoding: 'utf8', maxBuffer: 2 ** 24 }),
    );
  }, 120_000);

  test("gives every stream the published graph's probabilities, at both rates and however it is fed", () => {
    for (const { probabilities, expected } of calls) {
      expect(probabilities).toHaveLength(expected.length);
      expect(Math.max(...probabilities.map((p, i) => Math.abs(p - expected[i])))).toBeLessThan(0.001);
    }
  });

  test('still hears speech at the end of a minute', () => {
    expect(calls[0].probabilities.length * 32).toBeGreaterThan(60_000);
    expect(shareOfSpeech(calls[0].probabilities.slice(-300))).toBeGreaterThan(0.7);
  });

  test('reports the level of a hum, and no speech in it', () => {
    const { probabilities, levels } = calls.find(({ name }) => name === 'hum');
    expect(shareOfSpeech(probabilities)).toBe(0);
    for (const level of levels) expect(level).toBeCloseTo(0.1 / Math.SQRT2, 4);
  });
});
