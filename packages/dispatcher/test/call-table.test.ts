import { EventEmitter } from 'node:events';
import { jest } from '@jest/globals';
import { openDirectory } from '@trunkline/cluster';
import { CallTable } from '../src/calls/call-table.ts';
import { Mover } from '../src/calls/mover.ts';

const log = { info() {}, error() {} };
const info = { id: 'call', gateway: 'twilio', agent: 'default', startedAt: 0 };
const hungUp = { reason: 'operator_hung_up' };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

async function setUp() {
  const directory = await openDirectory({ nodeId: 'node', log });
  const records = [];
  const calls = new CallTable(
    directory,
    async (_call, { reason }) => void records.push(reason),
    log,
    ({ tenant }) => tenant && `${tenant}'s number`,
  );
  const worker = { callIds: new Set(), expectedCallIds: new Set(), send: jest.fn() };
  async function connect() {
    const link = { socket: new EventEmitter(), close() {}, transfer: jest.fn() };
    const call = calls.add((await directory.claim(info)).call, { link, upgrade: { worker, upgradeId: 1 } });
    calls.assign(call, worker);
    return call;
  }
  const report = (body) => calls.handleReport(worker, { callId: info.id, ...body });
  return { directory, calls, records, worker, connect, report, call: await connect() };
}

test('a late report about the last connection leaves the new one alone', async () => {
  const { call, connect, report } = await setUp();
  const next = await connect();
  report({ type: 'disconnected', epoch: call.epoch });
  expect(next.phase.name).toBe('adopting');
  report({ type: 'disconnected', epoch: next.epoch });
  expect(next.phase.name).toBe('disconnected');
});

test('a call waits afresh once its gateway has asked for a new stream', async () => {
  const { calls, call, records } = await setUp();
  calls.disconnect(call);
  await jest.advanceTimersByTimeAsync(9000);
  calls.expectReconnect(call.id);
  await jest.advanceTimersByTimeAsync(9000);
  expect(records).toEqual([]);
  await jest.advanceTimersByTimeAsync(1000);
  expect(records).toEqual(['connection_lost']);
});

test('a transfer, by signalling or by webhook, gets the caller id of a tenant that became known during the call', async () => {
  const { calls, call, directory, report } = await setUp();
  report({ type: 'progress', events: [{ type: 'tenant', tenant: 'elm', atMs: 1 }] });
  report({ type: 'transfer', to: '+12025550142' });
  expect(call.link.transfer).toHaveBeenCalledWith('+12025550142', "elm's number");
  await calls.end(call, { reason: 'transferred', transferTo: '+12025550142' });
  expect((await directory.status(call.id)).ending.callerId).toBe("elm's number");
});

test('a tail joins the head that was reported last, and only a checkpoint that is waited for is acknowledged', async () => {
  const { call, worker, connect, report } = await setUp();
  const progress = { type: 'progress', events: [], routine: true };
  report({ ...progress, sequence: 1, head: 'old words, ', checkpoint: 'one' });
  report({ ...progress, sequence: 2, head: true, checkpoint: 'two', routine: false });
  await jest.advanceTimersByTimeAsync(0);
  expect(call.checkpoint).toBe('old words, two');
  expect(worker.send.mock.calls.flat().filter((message) => message?.type === 'saved')).toMatchObject([{ sequence: 2 }]);

  const next = await connect();
  report({ ...progress, sequence: 3, head: true, checkpoint: 'late' });
  expect(next.checkpoint).toBe('old words, two');
});

describe('an order to hang up is not lost', () => {
  test('when the connection breaks', async () => {
    const { calls, call, records, report } = await setUp();
    calls.hangUp(call, hungUp);
    report({ type: 'disconnected', epoch: call.epoch });
    await jest.advanceTimersByTimeAsync(0);
    expect(records).toEqual([hungUp.reason]);
  });

  test('when a new connection replaces it', async () => {
    const { calls, call, worker, connect } = await setUp();
    calls.hangUp(call, hungUp);
    await connect();
    expect(worker.send).toHaveBeenLastCalledWith({ type: 'close', callId: call.id, ending: hungUp });
  });

  test('when the call is about to leave the node', async () => {
    const { calls, call, directory, records, report } = await setUp();
    new Mover(new EventEmitter(), calls, undefined, directory, log).close();
    report({ type: 'adopted' });
    calls.release(call, true);
    calls.hangUp(call, hungUp);
    report({ type: 'released' });
    await jest.advanceTimersByTimeAsync(0);
    expect(records).toEqual([hungUp.reason]);
  });
});
