import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { until } from '../../../test/support/until.ts';
import { CallJournal, readJournal } from '../src/journal/call-journal.ts';
import { isStillRunning, processIdentity } from '../src/journal/process-identity.ts';

const folder = mkdtempSync(join(tmpdir(), 'trunkline-journal-'));
afterAll(() => rmSync(folder, { recursive: true }));
const callOf = (id) => ({ info: { id }, epoch: 1, events: [] });
const inParts = (head, tail) => ({ checkpoint: head + tail, checkpointParts: { head, tail } });

test('after any changes and a torn write, the journal gives exactly the live calls', async () => {
  const path = join(folder, 'property');
  const change = fc.tuple(
    fc.constantFrom(...'abc'),
    fc.constantFrom('event', 'checkpoint', 'head', 'tail', 'move', 'end'),
    fc.string({ unit: 'grapheme' }),
  );
  const property = fc.asyncProperty(
    fc.array(fc.array(change, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 6 }),
    async (batches) => {
      const journal = new CallJournal(path);
      const calls = new Map();
      for (const batch of batches) {
        for (const [id, kind, value] of batch) {
          const call = calls.get(id) ?? callOf(id);
          const text = `${value}\n\u2028`;
          if (kind === 'event') call.events.push({ text });
          calls.set(id, {
            ...call,
            ...(kind === 'checkpoint' && { checkpoint: text, checkpointParts: undefined }),
            ...(kind === 'head' && inParts(text, 'tail')),
            ...(kind === 'tail' && inParts(call.checkpointParts?.head ?? 'head', text)),
            ...(kind === 'move' && { worker: text }),
          });
          if (kind === 'end') calls.delete(id);
        }
        await journal.save([...calls.values()]);
      }
      await journal.close();
      expect(existsSync(path)).toBe(calls.size > 0);
      appendFileSync(path, '{"id":"a","events":[{"te');
      const found = new Map((await readJournal(path)).map(({ seenAt, ...call }) => [call.info.id, call]));
      expect(found).toEqual(new Map([...calls].map(([id, { checkpointParts, ...call }]) => [id, call])));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('the file is private, loses the words of an ended call, and is whole again after a failed write', async () => {
  const path = join(folder, 'missing/journal');
  const journal = new CallJournal(path);
  const calls = [callOf('stays'), callOf('leaves')];
  await expect(journal.save(calls)).rejects.toThrow('ENOENT');
  mkdirSync(join(folder, 'missing'));
  await journal.save(calls);
  expect([(await readJournal(path)).length, statSync(path).mode & 0o777]).toEqual([2, 0o600]);
  await until(() => journal.save([calls[0]]).then(() => !readFileSync(path, 'utf8').includes('leaves')));
  await journal.close();
});

test('a journal of another version is refused', async () => {
  writeFileSync(join(folder, 'newer'), '{"version":2}\n');
  await expect(readJournal(join(folder, 'newer'))).rejects.toThrow('format 2');
});

test('another process with the same id is not taken for a worker', () => {
  expect([processIdentity(process.pid), `${process.pid}:1:another-boot`].map(isStillRunning)).toEqual([true, false]);
});
