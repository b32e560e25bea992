import { ask, dial, startRig, withCleanUp } from './support/rig.ts';

test(
  'with no cap in the config, a node offers more seats than a fixed default would, and takes a call',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { config: { maxCallsPerWorker: undefined } });
    const { seats, freeSeats } = await cluster.get('/v1/node');
    expect(seats).toBeGreaterThan(200);
    expect(freeSeats).toBe(seats);
    expect((await ask(await dial(own, cluster))).durationMs).toBeGreaterThan(0);
  }),
);
