import fc from 'fast-check';
import { ByteQueue } from '../src/index.ts';

test('behaves like an array of bytes under any pushes, takes and clears', () => {
  const step = fc.oneof(
    { weight: 6, arbitrary: fc.uint8Array({ maxLength: 12 }) },
    { weight: 6, arbitrary: fc.nat(20) },
    { weight: 1, arbitrary: fc.constant('clear') },
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 80, size: 'max' }), (steps) => {
      const queue = new ByteQueue();
      const model = [];
      for (const action of steps) {
        if (action === 'clear') {
          queue.clear();
          model.length = 0;
        } else if (typeof action === 'number') {
          expect([...queue.take(action)]).toEqual(model.splice(0, action));
        } else {
          queue.push(action);
          model.push(...action);
        }
        expect(queue.length).toBe(model.length);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
