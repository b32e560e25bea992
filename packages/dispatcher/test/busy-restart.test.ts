import { EventEmitter } from 'node:events';
import { jest } from '@jest/globals';
import { Mover } from '../src/calls/mover.ts';
import { Fleet } from '../src/workers/fleet.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A node of one worker with 1,000 calls, whose processes are ready as soon as they are forked. */
async function restartAt(loopUtilization) {
  let forked = 0;
  const generation = () => ({
    workers: 1,
    movesPerSecond: 50,
    maxWorkerMemoryMb: 1000,
    agents: new Map([['default', {}]]),
    gateways: new Set(['twilio']),
    forkWorker() {
      const child = Object.assign(new EventEmitter(), { pid: process.pid, connected: true, kill() {} });
      child.send = (messages) => {
        const requests = messages.filter(({ type }) => type === 'prepare');
        child.emit(
          'message',
          requests.map(({ requestId }) => ({ type: 'prepared', requestId })),
        );
      };
      const load = { loopUtilization: forked++ === 0 ? loopUtilization : 0, memoryBytes: 0 };
      void Promise.resolve().then(() => child.emit('message', [{ type: 'ready' }, { type: 'heartbeat', load }]));
      setInterval(() => child.emit('message', [{ type: 'metrics' }]), 200);
      return child;
    },
  });
  const fleet = new Fleet(generation(), { error() {} });
  await fleet.launch(fleet.generation);
  const [old] = fleet.inState('ready');
  for (let id = 0; id < 1000; id++) old.callIds.add(id);
  let moved = 0;
  const calls = Array.from({ length: 1000 }, (_, id) => ({
    id,
    agent: 'default',
    info: { gateway: 'twilio' },
    phase: { name: 'live' },
  }));
  const placement = { leastLoaded: ([worker]) => worker, takesCalls: () => true };
  const table = {
    on() {},
    onWorker: () => calls,
    get: (id) => calls[id],
    setTarget: (call, target) => Object.assign(call, { target }),
    release(call) {
      call.phase = { name: 'releasing' };
      moved++;
    },
  };
  new Mover(fleet, table, placement);
  await fleet.launch(generation());
  await jest.advanceTimersByTimeAsync(2050);
  return { fleet, old, moved };
}

test.each([
  [0.3, 100, 1],
  [0.75, 50, 0],
  [1, 20, 0],
])('with its loop %d in use, a node moves %d calls in 2 s and starts %d spares', async (used, moves, spares) => {
  const { fleet, moved } = await restartAt(used);
  expect([moved, fleet.inState('spare').length]).toEqual([moves, spares]);
});

test.each([
  ['its calls have moved and settled', 11_000, (old) => old.callIds.clear()],
  ['two minutes have passed', 120_000, () => {}],
])('a busy node gets its spare once %s', async (_, waitMs, act) => {
  const { fleet, old } = await restartAt(1);
  act(old);
  await jest.advanceTimersByTimeAsync(waitMs);
  expect(fleet.inState('spare')).toHaveLength(1);
});
