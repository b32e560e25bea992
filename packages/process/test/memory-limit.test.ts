import { callsWithinMemory } from '../src/memory-limit.ts';

test.each([
  [1, 0.5e9, 200],
  [1, 2e9, 625],
  [4, 4e9, 293],
  [4, 64e9, 1500],
])('%d workers in %d bytes take at most %d calls each', (workers, bytes, calls) => {
  expect(callsWithinMemory(workers, bytes)).toBe(calls);
});
