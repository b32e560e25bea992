import { readReattachment } from '../src/index.ts';

const info = { id: 'call', gateway: 'sip', agent: 'default', from: '', to: '', parameters: {}, startedAt: 1 };
const call = { info, epoch: 1, events: [{ type: 'turn', atMs: 1 }], released: false, mediaParams: { codec: 'PCMU' } };
const reattachment = { type: 'reattach', id: 'worker', pid: 4242, calls: [call] };

test('a reattachment is read whole', () => {
  expect(readReattachment(JSON.stringify([reattachment]))).toEqual(reattachment);
});

test.each([
  ['a group of processes', { pid: -1 }],
  ['no list of calls', { calls: undefined }],
  ['a call without its details', { calls: [{ ...call, info: undefined }] }],
  ['an event that is null', { calls: [{ ...call, events: [null] }] }],
])('one with %s is refused', (_name, changes) => {
  expect(readReattachment(JSON.stringify([{ ...reattachment, ...changes }]))).toBeUndefined();
});
