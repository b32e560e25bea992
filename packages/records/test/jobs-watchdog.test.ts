import { EventEmitter } from 'node:events';
import { jest } from '@jest/globals';
import { JobsWatchdog } from '../src/client/jobs-watchdog.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function follow(watch) {
  const jobs = new EventEmitter();
  watch.follow(jobs);
  return {
    report: () => jobs.emit('message', { type: 'records_health' }),
    exit: (code) => jobs.emit('close', code, null),
  };
}

test('three deaths in a row are a problem, until a process lasts', () => {
  const watch = new JobsWatchdog();
  for (const code of [1, 0, 1]) follow(watch).exit(code);
  expect(watch.problem).toBeUndefined();
  follow(watch).exit(1);
  const next = follow(watch);
  next.report();
  expect(watch.problem.detail).toMatch(/died 3 times in a row \(exit code 1\)/);
  for (let i = 0; i < 10; i++) next.report();
  expect(watch.problem).toBeUndefined();
});

test('a process that has been silent for 20 s is a problem, until it reports', () => {
  const watch = new JobsWatchdog();
  const jobs = follow(watch);
  jest.advanceTimersByTime(19_000);
  expect(watch.problem).toBeUndefined();
  jest.advanceTimersByTime(2_000);
  expect(watch.problem.detail).toMatch(/has not answered for 21 s/);
  jobs.report();
  expect(watch.problem).toBeUndefined();
});
