import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ask, dial, dialUntilAdmitted, startRig, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

/** Blocks the worker's loop without using a core, so that other tests are not slowed. */
const LAGS_ON_DEMAND = `import { existsSync } from 'node:fs';
  setInterval(() => existsSync('lag') && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120), 1).unref();
  export default (config) => config`;

test(
  'at the default lag limit, a worker that falls behind keeps its calls and takes no more until it recovers',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { code: LAGS_ON_DEMAND, config: { maxLoopLagMs: undefined } });
    const caller = await dialUntilAdmitted(own, cluster);
    writeFileSync(join(cluster.folder, 'lag'), '');
    await until(async () => (await cluster.get('/v1/workers'))[0].loopLagMs > 80, 30_000);
    expect((await dial(own, cluster)).ending).toMatchObject({ reason: 'rejected' });

    rmSync(join(cluster.folder, 'lag'));
    for (const each of [caller, await dialUntilAdmitted(own, cluster)]) {
      expect((await ask(each)).durationMs).toBeGreaterThan(0);
    }
  }),
);
