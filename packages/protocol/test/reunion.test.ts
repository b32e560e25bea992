import { readReattachment } from '../src/index.ts';

const info = { id: 'call', gateway: 'sip', agent: 'default', from: '', to: '', parameters: {}, startedAt: 1 };
const call = { info, epoch: 1, events: [{ type: 'turn', atMs: 1 }], released: false, terms: { codec: 'PCMU' } };
const reunion = { type: 'reunion', id: 'worker', pid: 4242, calls: [call] };

test('a reunion is read whole', () => {
  expect(readReattachment(JSON.stringify([reunion]))).toEqual(reunion);
});

test.each([
  ['a group of processes', { pid: -1 }],
  ['no list of calls', { calls: undefined }],
  ['a call without its details', { calls: [{ ...call, info: undefined }] }],
  ['an event that is null', { calls: [{ ...call, events: [null] }] }],
])('one with %s is refused', (_name, changes) => {
  expect(readReattachment(JSON.stringify([{ ...reunion, ...changes }]))).toBeUndefined();
});
