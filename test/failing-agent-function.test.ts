import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ask, dial, spoken, startRig, untilSaid, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const DESK = '+14155550100';
const WAIT = 'One moment, please.';
/** The CRM is down for as long as a file exists. */
const CODE = `import { appendFileSync, existsSync } from 'node:fs';
export default (config) => {
  const agent = { ...config.agents.default, failureTransferTo: '${DESK}' };
  const hooks = { onEnd: ({ reason }) => appendFileSync('ended', reason + '\\n') };
  config.agents.default = () => {
    if (existsSync('down')) throw new Error('The CRM is down');
    return { ...agent, hooks };
  };
  return config;
};`;

/** Calls that have had a reply, and whose worker was then killed as the CRM went down. Its spare has met no agent. */
async function crashWhileDown(own, count) {
  const { cluster } = await startRig(own, { code: CODE });
  const callers = await Promise.all(Array.from({ length: count }, () => dial(own, cluster)));
  await Promise.all(callers.map((caller) => ask(caller).then(() => untilSaid(cluster, caller, 'Certainly.'))));
  await cluster.untilSpare();
  writeFileSync(join(cluster.folder, 'down'), '');
  process.kill((await cluster.get('/v1/workers'))[0].pid, 'SIGKILL');
  const ended = join(cluster.folder, 'ended');
  return {
    cluster,
    callers,
    recover: () => rmSync(join(cluster.folder, 'down')),
    endHooks: () => (existsSync(ended) ? readFileSync(ended, 'utf8').trim().split('\n') : []),
  };
}

test.concurrent(
  'callers whose agent function fails as their worker dies are asked to wait, and go on when it is back',
  withCleanUp(async (own) => {
    const { cluster, callers, recover, endHooks } = await crashWhileDown(own, 3);
    await Promise.all(callers.map((caller) => caller.waitForSound()));
    recover();
    for (const caller of callers) await untilSaid(cluster, caller, WAIT);
    await Promise.all(callers.map((caller) => ask(caller).then(() => untilSaid(cluster, caller, 'Certainly.', 2))));
    await Promise.all(callers.map((caller) => caller.hangUp()));
    await until(() => endHooks().length === 3);
    expect(endHooks()).toEqual(Array(3).fill('caller_hung_up'));
  }),
);

test.concurrent(
  'if it stays down they hear an apology and are transferred, and the end hook runs once it can',
  withCleanUp(async (own) => {
    const { cluster, callers, recover, endHooks } = await crashWhileDown(own, 1);
    expect(await callers[0].ended).toMatchObject({ reason: 'transferred' });
    recover();
    const record = await cluster.record(callers[0].callId);
    expect(record.transferTo).toBe(DESK);
    expect(spoken(record, 'agent_said')).toEqual(['Certainly.', WAIT, expect.stringMatching(/sorry.*transfer you/)]);
    await until(() => endHooks()[0] === 'transferred');
  }),
);
