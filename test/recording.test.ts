import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ask, dial, startRig, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

/** As sox reads it. */
function peakOf(wav, channel) {
  const samples = execFileSync('sox', ['-t', 'wav', '-', '-t', 's16', '-', 'remix', String(channel)], {
    input: wav,
    maxBuffer: 1e8,
  });
  return new Int16Array(new Uint8Array(samples).buffer).reduce((peak, sample) => Math.max(peak, sample), 0) / 32_768;
}

test.concurrent(
  'a recording can be played after a crash, goes on in the next worker, and is deleted with its record',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { config: { records: { recording: true } } });
    const caller = await dial(own, cluster);
    const file = join(cluster.folder, `data/recordings/${caller.callId}.wav`);
    const download = async () =>
      Buffer.from(await (await cluster.request('GET', `/v1/calls/${caller.callId}/recording`)).arrayBuffer());
    await ask(caller);
    await until(async () => existsSync(file) && statSync(file).size > 44 && peakOf(await download(), 2) > 0.05);
    await cluster.untilSpare();
    process.kill((await cluster.get('/v1/workers'))[0].pid, 'SIGKILL');
    expect(peakOf(await download(), 1)).toBeGreaterThan(0.05);

    await ask(caller);
    await caller.hangUp();
    const { durationMs } = await cluster.record(caller.callId);
    await until(() => Math.abs(statSync(file).size / 32 - durationMs) < 1000);
    await cluster.request('DELETE', `/v1/records/${caller.callId}`);
    expect(existsSync(file)).toBe(false);
  }),
);

test.concurrent(
  'nothing is recorded by default',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const caller = await dial(own, cluster);
    await ask(caller);
    await caller.hangUp();
    await cluster.record(caller.callId);
    expect(existsSync(join(cluster.folder, 'data/recordings'))).toBe(false);
    expect((await cluster.request('GET', `/v1/calls/${caller.callId}/recording`)).status).toBe(404);
  }),
);
