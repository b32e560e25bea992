import { EventEmitter } from 'node:events';
import { jest } from '@jest/globals';
import { HEARTBEAT_MESSAGE } from '../src/child.ts';
import { Supervisor } from '../src/supervisor.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function supervise(beforeFork = () => {}) {
  const children = [];
  function fork() {
    beforeFork();
    const child = Object.assign(new EventEmitter(), { kill: (signal) => child.emit('close', null, signal) });
    children.push(child);
    return child;
  }
  new Supervisor('inference', fork, { error() {} }).start();
  return children;
}

test('a process whose heartbeat stops for a minute is replaced, and no other is', () => {
  const children = supervise();
  jest.advanceTimersByTime(300_000);
  for (let round = 0; round < 5; round++) {
    children[0].emit('message', HEARTBEAT_MESSAGE);
    jest.advanceTimersByTime(50_000);
  }
  expect(children).toHaveLength(1);
  jest.advanceTimersByTime(11_000);
  expect(children).toHaveLength(2);
});

test('a fork that throws is tried again', () => {
  let forks = 0;
  const children = supervise(() => {
    if (++forks === 2) throw new Error('spawn ENOMEM');
  });
  children[0].kill('SIGKILL');
  jest.advanceTimersByTime(11_000);
  expect([forks, children.length]).toEqual([3, 2]);
});
