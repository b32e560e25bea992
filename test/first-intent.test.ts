import { readFileSync } from 'node:fs';
import { ask, dial, startRig, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const routes = { hours: { examples: ['When do you open?', 'What are your opening hours?'], say: 'At nine.' } };
const AS_A_FUNCTION = 'export default (config) => ({ ...config, agents: { default: () => config.agents.default } });';

const inferencePid = (cluster) =>
  cluster.pids().find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('inference.js'));

// The inference process must be back within a classifier's time limit, so the cases do not share the cores.
test.each([
  ['a fixed agent', undefined],
  ["an agent function's agent", AS_A_FUNCTION],
])(
  'the first turn of %s matches its intent after a start, a restart, and a crash of the inference process',
  withCleanUp(async (own, _name, code) => {
    const script = { transcript: () => 'What time do you open on Sunday?' };
    const { cluster } = await startRig(own, { script, code, config: { agent: { routes } } });
    const caller = await dial(own, cluster);
    await ask(caller);
    expect((await cluster.cli('restart')).code).toBe(0);
    await ask(caller);
    process.kill(inferencePid(cluster), 'SIGKILL');
    await ask(caller);
    const routesTaken = await until(async () => {
      const turns = (await cluster.get(`/v1/calls/${caller.callId}`)).events.filter(({ type }) => type === 'turn');
      return turns.length === 3 && turns.map(({ route }) => route);
    });
    expect(routesTaken).toEqual(['hours', 'hours', 'hours']);
  }),
);
