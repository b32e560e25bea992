import { decodeCheckpoint, encodeCheckpoint } from '@trunkline/protocol';

const VERSION_1 =
  '{"version":1,"gateway":"MZ1","snapshot":{"agent":"default","history":[{"role":"user","content":"A table, please."}],"state":{"party":2}}}';

test('a version 1 checkpoint opens whole, and survives being written again', () => {
  const { version: _version, ...stored } = JSON.parse(VERSION_1);
  const opened = decodeCheckpoint(VERSION_1);
  expect(opened).toMatchObject(stored);
  expect(decodeCheckpoint(encodeCheckpoint(opened))).toEqual(opened);
});

test.each([VERSION_1.slice(0, 50), VERSION_1.replace('"version":1', '"version":2'), '{"version":1}'])(
  'a damaged or later checkpoint is not guessed at: %#',
  (text) => expect(decodeCheckpoint(text)).toBeUndefined(),
);
