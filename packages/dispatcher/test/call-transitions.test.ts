import { EventEmitter } from 'node:events';
import { Socket } from 'node:net';
import { jest } from '@jest/globals';
import { openDirectory } from '@trunkline/cluster';
import { adminStateOf } from '../src/calls/call-phase.ts';
import { CallTable } from '../src/calls/call-table.ts';
import { Placement } from '../src/calls/placement.ts';

const log = { info() {}, error() {} };
const info = { id: 'call', gateway: 'twilio', agent: 'default', startedAt: 0 };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A node with one worker, and one call that has been brought to `phase`. */
async function callIn(phase) {
  const directory = await openDirectory({ nodeId: 'node', log });
  const [records, sent] = [[], []];
  const calls = new CallTable(directory, async (_call, { reason }) => void records.push(reason), log);
  const worker = { callIds: new Set(), expectedCallIds: new Set(), send: ({ type }) => sent.push(type) };
  const generation = { gateways: new Map(), overflow: { number: '+15555550100' } };
  const fleet = Object.assign(new EventEmitter(), { generation, inState: () => [] });
  const placement = new Placement(fleet, calls, directory, log);
  const socket = Object.create(Socket.prototype, { _handle: { value: {} } });
  const link = { socket, close() {}, transfer() {} };
  const call = calls.add((await directory.claim(info)).call, { link });
  const report = (body) => calls.handleReport(worker, { callId: info.id, ...body });
  const events = {
    assign: () => calls.assign(call, worker),
    noWorker: () => placement.place(call),
    adopted: () => report({ type: 'adopted' }),
    release: () => calls.release(call, false),
    leaveNode: () => calls.release(call, true),
    cancelRelease: () => calls.cancelRelease(call),
    fallBack: () => calls.awaitFallback(call),
    socketBroke: () => report({ type: 'disconnected', epoch: call.epoch }),
    workerEnded: () => report({ type: 'ended', ending: { reason: 'caller_hung_up' } }),
    crash: () => fleet.emit('exit', worker, true, false),
    hangUp: () => calls.hangUp(call, { reason: 'operator_hung_up' }),
    disconnect: () => calls.disconnect(call),
    evict: () => calls.evict(call),
    expectReconnect: () => calls.expectReconnect(call.id),
    transferFailed: () => calls.linkEventsOf(call).transferFailed('busy'),
    canTransfer: () => report({ type: 'line', line: { canTransfer: true } }),
    outage: () => Object.assign(fleet, { outage: 'A worker died' }).emit('outage'),
  };
  const paths = {
    waiting: ['noWorker'],
    adopting: ['assign'],
    live: ['assign', 'adopted'],
    releasing: ['assign', 'adopted', 'release'],
    leaving: ['assign', 'adopted', 'leaveNode'],
    falling_back: ['assign', 'adopted', 'crash', 'fallBack'],
    disconnected: ['assign', 'adopted', 'socketBroke'],
    transferring: ['assign', 'adopted', 'canTransfer', 'crash', 'outage'],
    ending: ['assign', 'adopted', 'workerEnded'],
  };
  return {
    events,
    records,
    sent,
    state: () => adminStateOf(call.phase),
    pinned: () => worker.callIds.has(call.id),
    // Not awaited, since a call stays in `ending` only until its record is written.
    enter() {
      for (const event of paths[phase]) events[event]();
      sent.length = 0;
    },
  };
}

// Each row: the phase, the event, the state that the admin API then shows, the worker's messages, and whether the call
// still counts towards the worker's load.
test.each([
  ['waiting', 'assign', 'adopting', ['adopt'], true],
  ['waiting', 'adopted', 'waiting', [], false],
  ['waiting', 'hangUp', 'ending', [], false],
  ['waiting', 'disconnect', 'disconnected', [], false],
  ['waiting', 'outage', 'ending', [], false],
  ['waiting', 'transferFailed', 'waiting', [], false],
  ['adopting', 'adopted', 'live', [], true],
  ['adopting', 'socketBroke', 'disconnected', ['drop'], false],
  ['adopting', 'crash', 'waiting', [], false],
  ['adopting', 'hangUp', 'adopting', ['close'], true],
  ['live', 'socketBroke', 'disconnected', ['drop'], false],
  ['live', 'workerEnded', 'ending', [], true],
  ['live', 'crash', 'waiting', [], false],
  ['live', 'hangUp', 'live', ['close'], true],
  ['live', 'evict', 'ending', ['drop'], false],
  ['live', 'expectReconnect', 'live', [], true],
  ['live', 'transferFailed', 'live', ['transfer_failed'], true],
  ['live', 'release', 'releasing', ['release'], true],
  ['live', 'cancelRelease', 'live', [], true],
  ['live', 'fallBack', 'releasing', [], true],
  ['leaving', 'cancelRelease', 'releasing', [], true],
  ['falling_back', 'cancelRelease', 'releasing', [], false],
  ['falling_back', 'assign', 'adopting', ['adopt'], true],
  ['releasing', 'cancelRelease', 'live', ['cancel_release'], true],
  ['releasing', 'assign', 'adopting', ['adopt'], true],
  ['releasing', 'noWorker', 'waiting', [], false],
  ['releasing', 'socketBroke', 'disconnected', ['drop'], false],
  ['releasing', 'workerEnded', 'ending', [], true],
  ['releasing', 'crash', 'waiting', [], false],
  ['disconnected', 'adopted', 'disconnected', [], false],
  ['disconnected', 'workerEnded', 'disconnected', [], false],
  ['disconnected', 'expectReconnect', 'disconnected', [], false],
  ['disconnected', 'hangUp', 'ending', [], false],
  ['disconnected', 'evict', 'ending', [], false],
  ['transferring', 'expectReconnect', 'disconnected', [], false],
  ['transferring', 'transferFailed', 'ending', [], false],
  ['ending', 'adopted', 'ending', [], true],
  ['ending', 'socketBroke', 'ending', [], true],
  ['ending', 'disconnect', 'ending', [], true],
  ['ending', 'crash', 'ending', [], true],
])('%s + %s = %s', async (phase, event, state, messages, pinned) => {
  const call = await callIn(phase);
  call.enter();
  call.events[event]();
  expect([call.state(), call.sent, call.pinned()]).toEqual([state, messages, pinned]);
});

test.each([
  ['waiting', 15_000, 'disconnected', []],
  ['falling_back', 15_000, 'disconnected', []],
  ['adopting', 10_000, 'disconnected', []],
  ['disconnected', 10_000, 'ending', ['connection_lost']],
  ['transferring', 90_000, 'ending', ['internal_error']],
])('%s times out after %d ms', async (phase, timeoutMs, state, records) => {
  const call = await callIn(phase);
  call.enter();
  const before = call.state();
  await jest.advanceTimersByTimeAsync(timeoutMs - 1);
  expect([call.state(), call.records]).toEqual([before, []]);
  await jest.advanceTimersByTimeAsync(1);
  expect([call.state(), call.records]).toEqual([state, records]);
});

test.each(['live', 'releasing'])('%s has no timeout', async (phase) => {
  const call = await callIn(phase);
  call.enter();
  await jest.advanceTimersByTimeAsync(600_000);
  expect(call.state()).toBe(phase);
});

test('a call that ends twice has one record, and its worker is told once', async () => {
  const call = await callIn('ending');
  call.enter();
  call.events.workerEnded();
  await jest.advanceTimersByTimeAsync(0);
  expect([call.records, call.sent, call.pinned()]).toEqual([['caller_hung_up'], ['recorded'], false]);
});
