import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { BatchingControl, NO_BATCHING } from '../src/batching.ts';
import { HostedCall } from '../src/hosted-call.ts';

function settle(control, calls, cpu) {
  for (let beat = 0; beat < 30; beat++) control.update(calls, cpu);
  return control.batching;
}

const BUSIEST = settle(new BatchingControl(), 500, 0.9);

test('batches grow with the CPU, hold through a small fall, and end with the load', () => {
  const control = new BatchingControl();
  expect([0.2, 0.4, 0.5, 0.8, 0.5, 0.1].map((cpu) => settle(control, 300, cpu).idle)).toEqual([1, 2, 4, 6, 6, 1]);
});

test('a few calls are never batched, however busy the worker is', () => {
  expect(settle(new BatchingControl(), 10, 1)).toBe(NO_BATCHING);
});

/** Each byte of the caller's audio is the number of its frame. */
function hostedCall() {
  const heard = [];
  const socket = { waiting: [], paused: false };
  const connection = {
    pause: () => (socket.paused = true),
    listen: () => (socket.paused = false),
    poll: () => socket.waiting.splice(0).map((deliver) => deliver()),
  };
  const session = {
    activity: 'idle',
    tick: jest.fn(),
    hear: (audio) => heard.push([...new Set(audio)].join(' ')),
    pressed: (digit) => heard.push(digit),
  };
  const stream = { input: TELEPHONE, output: TELEPHONE, state: null, tick: jest.fn() };
  const createStream = jest.fn(() => stream);
  const host = { startSession: jest.fn(() => session), report() {}, preparedConnections() {} };
  const data = { info: { id: 'c', startedAt: Date.now() }, epoch: 1, events: [] };
  const call = new HostedCall({ call: data }, { connection, createStream }, host);
  const [[line]] = createStream.mock.calls;
  line.started();
  let tick = 0;
  const run = (ticks) => {
    for (const end = tick + ticks; tick < end; )
      if (++tick % BUSIEST.urgent === 0) call.tick(performance.now(), tick, BUSIEST);
  };
  const send = (...items) => {
    for (const item of items)
      socket.waiting.push(() => (item === '#' ? line.digit(item) : line.audio(Buffer.alloc(160, item))));
  };
  // The first visits find the call's place among the ticks.
  run(12);
  session.tick.mockClear();
  stream.tick.mockClear();
  return { heard, socket, session, stream, run, send, sessionHost: host.startSession.mock.calls[0][0].host };
}

test.each([
  ['idle', 10],
  ['speech', 15],
])(
  'a call in the state %s is visited %d times in 60 ticks, and its stream is told of every tick',
  (activity, visits) => {
    const { session, stream, run } = hostedCall();
    session.activity = activity;
    run(12);
    stream.tick.mockClear();
    run(60);
    expect(stream.tick).toHaveBeenCalledTimes(visits);
    expect(stream.tick.mock.calls.reduce((sum, [, ticks]) => sum + ticks, 0)).toBe(60);
  },
);

test('the frames that waited are heard in one piece, and a key keeps its place among them', () => {
  const { heard, socket, run, send } = hostedCall();
  expect(socket.paused).toBe(true);
  send(1, 2, 3, '#', 4, 5);
  run(6);
  expect(heard).toEqual(['1 2 3', '#', '4 5']);
});

test('a backlog larger than the shared buffer is heard whole and in order', () => {
  const { heard, run, send } = hostedCall();
  const frames = Array.from({ length: 50 }, (_, index) => index);
  send(...frames);
  run(6);
  expect(heard.join(' ')).toBe(frames.join(' '));
});

test('a session that asks is visited at the next tick', () => {
  const { session, run, sessionHost } = hostedCall();
  for (let round = 1; round <= 6; round++) {
    sessionHost.wake();
    run(2);
    expect(session.tick).toHaveBeenCalledTimes(round);
  }
});
