import { EventEmitter } from 'node:events';
import { GenerationFallback } from '../src/restart/fallback.ts';

test("one agent's answers do not prove another, and a failing agent keeps its fallback until it answers", async () => {
  const generation = (id) => ({
    id,
    agents: new Map(['sales', 'support'].map((name) => [name, {}])),
    gateways: new Set(['twilio']),
  });
  const [previous, serving] = [generation('old'), generation('new')];
  const retired = [];
  const fleet = {
    generation: serving,
    startStandby: async () => {},
    standbyOf: (wanted) => [{ generation: wanted }],
    retireStandby: ({ id }) => retired.push(id),
    setProven() {},
    prependListener() {},
  };
  const calls = Object.assign(new EventEmitter(), {
    awaitFallback: (call) => Object.assign(call, { phase: { name: 'falling_back' } }),
    setTarget: (call, target) => Object.assign(call, { target }),
  });
  const placement = { leastLoaded: ([worker]) => worker, place() {} };
  const fallback = new GenerationFallback({ calls, fleet, placement, log: { info() {}, error() {} } });
  const callOf = (agent) => ({
    agent,
    info: { gateway: 'twilio' },
    worker: { generation: serving },
  });
  const answer = (agent, times) => calls.emit('progress', callOf(agent), Array(times).fill({ type: 'turn' }));
  fallback.begin(serving, previous);

  answer('sales', 20);
  const failing = callOf('support');
  await fallback.place(failing, 'a mistake');
  answer('sales', 20);
  answer('support', 9);
  expect([failing.target.generation, fallback.failure, retired]).toEqual([previous, 'a mistake', []]);
  answer('support', 1);
  expect([fallback.failure, retired]).toEqual([undefined, ['old']]);
});
