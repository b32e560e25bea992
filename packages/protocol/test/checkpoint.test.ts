import { CheckpointEncoder, decodeCheckpoint, encodeCheckpoint } from '@trunkline/protocol';
import fc from 'fast-check';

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

test('however the history changes, the parts of each checkpoint join into that checkpoint', () => {
  const change = fc.tuple(
    fc.constantFrom('user', 'user', 'assistant', 'assistant', 'tool', 'edit', 'editCall', 'trim'),
    fc.string({ unit: 'binary', minLength: 100, maxLength: 200 }),
    fc.nat(),
  );
  let heads = 0;
  const property = fc.property(fc.array(change, { minLength: 20, maxLength: 40 }), (changes) => {
    const encoder = new CheckpointEncoder();
    const history = [];
    for (const [kind, content, pick] of changes) {
      const picked = history[pick % history.length] ?? {};
      const toolCalls = [{ id: 'a', name: 'book', arguments: content }];
      if (kind === 'trim') history.shift();
      else if (kind === 'edit') picked.content = content;
      else if (kind === 'editCall') Object.assign(picked, picked.role === 'assistant' && { toolCalls });
      else history.push({ role: kind, content, ...(kind === 'tool' && { toolCallId: 'a' }) });
      const checkpoint = { gateway: pick, snapshot: { agent: 'default', history, state: { pick } } };
      const { head, tail } = encoder.encode(checkpoint);
      if (head) heads++;
      expect(JSON.parse(head + tail)).toEqual({ version: 1, ...checkpoint });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
  expect(heads).toBeGreaterThan(300);
});

test('the checkpoints of a long call send a small part of its history', () => {
  const encoder = new CheckpointEncoder();
  const history = [];
  let [last, sent, whole] = ['', 0, 0];
  for (let step = 0; step < 700; step++) {
    if (step % 3 === 0) history.push({ role: step % 2 ? 'user' : 'assistant', content: 'word '.repeat(15) });
    const { head, tail } = encoder.encode({ gateway: null, snapshot: { agent: 'default', history, state: {} } });
    sent += tail.length + (head === last ? 0 : head.length);
    whole += head.length + tail.length;
    last = head;
  }
  expect(sent).toBeLessThan(whole / 8);
});
