import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { hasRecordings } from '../../../test/support/recordings.ts';

(hasRecordings ? test : test.skip)(
  "the turn model stays near the published graph's probabilities, on turns shorter and longer than its window",
  () => {
    // ONNX Runtime's outputs do not work inside Jest's sandbox.
    const probe = new URL('smart-turn-probe.ts', import.meta.url).pathname;
    const clips = JSON.parse(execFileSync(process.execPath, ['--import', 'tsx', probe], { encoding: 'utf8' }));
    expect(clips.filter(({ expected }) => expected > 0.8).length).toBeGreaterThan(3);
    expect(clips.filter(({ expected }) => expected < 0.2).length).toBeGreaterThan(3);
    const errors = clips.map(({ actual, expected }) => Math.abs(actual - expected));
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(0.03);
  },
  120_000,
);
