import { setTimeout as sleep } from 'node:timers/promises';
import { ask, dial, startRig, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const untilDraining = (cluster) => until(async () => (await fetch(`${cluster.adminUrl}/readyz`)).status === 503);

test.concurrent.each([
  ['SIGTERM', (cluster) => cluster.process.kill('SIGTERM')],
  ['Ctrl-C to the process group', (cluster) => process.kill(-cluster.pid, 'SIGINT')],
  ['the drain command', (cluster) => cluster.cli('drain', '--no-wait')],
])('%s refuses new calls, lets live ones finish, keeps their records and exits 0', (_name, stop) =>
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const [first, second] = [await dial(own, cluster), await dial(own, cluster)];
    await stop(cluster);
    await untilDraining(cluster);
    expect((await cluster.dial()).ending).toMatchObject({ reason: 'rejected' });
    await first.hangUp();
    await ask(second);
    cluster.pids();
    await second.hangUp();
    expect(await cluster.exited).toBe(0);
    expect(cluster.pids()).toEqual([]);
    await cluster.start();
    expect((await cluster.record(second.callId)).endReason).toBe('caller_hung_up');
  })(),
);

test.concurrent(
  'a second Ctrl-C ends everything at once',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const caller = await dial(own, cluster);
    process.kill(-cluster.pid, 'SIGINT');
    await untilDraining(cluster);
    await sleep(300);
    cluster.pids();
    process.kill(-cluster.pid, 'SIGINT');
    expect(await cluster.exited).toBe(130);
    await caller.ended;
    await until(() => cluster.pids().length === 0);
  }),
);

test.concurrent(
  'at the deadline, a call hears a closing line',
  withCleanUp(async (own) => {
    const spokenLines = [];
    const { cluster } = await startRig(own, {
      script: { onSpeak: (text) => spokenLines.push(text) },
      config: { drainTimeoutMs: 300, agent: { phrases: { closing: 'We must stop.' } } },
    });
    const caller = await dial(own, cluster);
    await ask(caller);
    cluster.process.kill('SIGTERM');
    expect((await caller.waitForReply()).durationMs).toBeGreaterThan(500);
    expect(spokenLines).toContain('We must stop.');
    expect(await caller.ended).toEqual({ reason: 'hung_up' });
    expect(await cluster.exited).toBe(0);
  }),
);
