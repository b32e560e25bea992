import { jest } from '@jest/globals';
import { Admission } from '../src/calls/admission.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A node with one seat. `conditions` may name `full`, `draining`, `peer` (another node has room) and `limit`. */
function admissionWith(conditions) {
  const worker = { state: 'ready', callIds: new Set(conditions.includes('full') ? ['other'] : []) };
  const fleet = { generation: { workers: 1, agents: new Map() }, callsPerWorker: 1, all: () => [worker] };
  const directory = {
    peers: () => [{ freeSeats: Number(conditions.includes('peer')) }],
    takeSeats: async () => !conditions.includes('limit'),
  };
  const admission = new Admission(fleet, { size: 0 }, directory);
  admission.start();
  if (conditions.includes('draining')) admission.drain();
  return admission;
}

// Each row: how the call comes, the call, the node's conditions, and the decision.
test.each([
  ['webhook', {}, '', 'here'],
  ['webhook', {}, 'full', 'full'],
  ['webhook', {}, 'draining', 'draining'],
  ['webhook', {}, 'full peer', 'peer'],
  ['webhook', {}, 'limit', 'limit'],
  ['webhook', {}, 'full peer limit', 'limit'],
  ['webhook', { begun: true }, 'limit', 'here'],
  ['webhook', { begun: true }, 'full', 'full'],
  ['stream', {}, 'limit', 'here'],
  ['stream', {}, 'full', 'full'],
  ['stream', { begun: true }, 'draining', 'here'],
  ['stream', { begun: true }, 'full peer', 'peer'],
  ['stream', { begun: true, attempt: 1 }, 'full peer', 'here'],
  ['stream', { begun: true, attempt: 1 }, 'draining peer', 'peer'],
  ['direct', {}, 'limit', 'limit'],
  ['direct', {}, 'full peer limit', 'peer'],
  ['direct', { begun: true }, 'full limit', 'here'],
  ['direct', { begun: true }, 'full peer', 'peer'],
  ['dial', {}, 'full', 'full'],
  ['dial', { begun: true }, 'draining peer', 'here'],
  ['dial', { begun: true }, 'limit', 'limit'],
])('%s %j on a node with "%s": %s', async (via, request, conditions, decision) => {
  const admission = admissionWith(conditions);
  expect(await admission.admit({ call: { id: 'call' }, via, begun: false, ...request })).toBe(decision);
  expect(admission.idle).toBe(decision !== 'here');
});

test('a burst cannot exceed the cap, a call keeps its own reservation, and an unused one expires', async () => {
  const admission = admissionWith('');
  const admit = (id) => admission.admit({ call: { id }, via: 'webhook', begun: false });
  expect(await Promise.all(['a', 'b', 'a'].map(admit))).toEqual(['here', 'full', 'here']);
  await jest.advanceTimersByTimeAsync(5000);
  expect(await admit('b')).toBe('here');
});
