import { agentAnswering } from '../src/ingress/agent-choice.ts';

const sales = { numbers: ['14155550100'] };
const other = { numbers: [] };

test.each([
  ['the agent with the called number', '+1 (415) 555-0100', { other, sales }, 'sales'],
  ['the only agent', '+14155550199', { sales }, 'sales'],
  ['"default" among several', '+14155550199', { other, sales }, 'default'],
])('a call that names no agent goes to %s', (_name, to, agents, expected) => {
  expect(agentAnswering(to, Object.entries(agents))).toBe(expected);
});
