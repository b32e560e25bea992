import { spoken } from '../rig.ts';
import { until } from '../until.ts';

/** Config code for an agent that collects keys from a 9 to a #, and then says them. */
export const KEYPAD_AGENT = `export default (config) => {
  const agent = config.agents.default;
  const run = async (turn) => turn.say(\`Got \${await turn.collectDigits()}\`);
  agent.routes = { ...agent.routes, keys: { key: 9, run } };
  return config;
}`;

export function untilCollecting(cluster, id) {
  return until(async () => (await cluster.get(`/v1/calls/${id}`)).events?.some(({ type }) => type === 'awaiting_keys'));
}

/** Resolves to the keys that the agent got. */
export function untilCollected(cluster, id) {
  return until(
    async () => /Got (\w+)/.exec(spoken(await cluster.get(`/v1/calls/${id}`), 'agent_said').join())?.[1],
    30_000,
  );
}
