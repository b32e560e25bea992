import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { MalformedMessage } from '@trunkline/gateways';
import { decodeCheckpoint, encodeCheckpoint } from '@trunkline/protocol';
import { HostedCall } from '../src/hosted-call.ts';
import { RealignmentError } from '../src/transports/frame-reader.ts';

const SNAPSHOT = { agent: 'a', history: [], state: { step: 2 } };
const CHECKPOINT = encodeCheckpoint({ gateway: { streamId: 'old' }, snapshot: SNAPSHOT });
const HUNG_UP = { reason: 'caller_hung_up' };
const base64 = (text) => Buffer.from(text).toString('base64');
const settle = () => jest.advanceTimersByTimeAsync(0);

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** A hosted call whose connection, media stream, session and worker are all mocks. */
function hostedCall({ adoption = {}, checkpoint, worker = {}, started = true } = {}) {
  const reports = [];
  const connection = {
    close: jest.fn(),
    abandon: jest.fn(),
    feed: jest.fn(),
    release: jest.fn(async () => Buffer.from('half a frame')),
  };
  const stream = { input: TELEPHONE, output: TELEPHONE, state: { streamId: 'new' }, receive: jest.fn() };
  const session = {
    quiet: false,
    tick: jest.fn(),
    hear: jest.fn(),
    stop: jest.fn(),
    close: jest.fn(),
    suspend: jest.fn(() => ({ snapshot: SNAPSHOT, unheard: Buffer.from('speech') })),
  };
  const host = {
    workerId: 'w1',
    log: { warn() {}, error() {} },
    startSession: jest.fn(() => session),
    report: (report) => reports.push(report),
    isRecoverable: () => true,
    handsBackFailures: () => false,
    runEndHook: jest.fn(),
    forget: jest.fn(),
    ...{ preparedConnections() {}, messageRead() {}, observe() {}, flushReports() {} },
    ...worker,
  };
  const createStream = jest.fn(() => stream);
  const data = { info: { id: 'c', startedAt: Date.now() }, epoch: 3, events: [], checkpoint };
  const call = new HostedCall({ call: data, ...adoption }, { connection, createStream }, host);
  const [[line, savedState]] = createStream.mock.calls;
  if (started) line.started();
  return {
    ...{ call, connection, stream, session, host, line, savedState },
    sessionHost: host.startSession.mock.calls[0]?.[0].host,
    command: (type, fields) => call.handleCommand({ type, callId: 'c', ...fields }),
    reported: (type) => reports.filter((report) => report.type === type),
    tick(ms = 20) {
      jest.advanceTimersByTime(ms);
      call.tick(performance.now());
    },
  };
}

describe('a live call', () => {
  test('starts its session only once the line has started', () => {
    const { host, line, reported } = hostedCall({ started: false });
    expect(host.startSession).not.toHaveBeenCalled();
    line.started();
    expect(host.startSession).toHaveBeenCalledTimes(1);
    expect(reported('line')).toMatchObject([{ line: { input: TELEPHONE, output: TELEPHONE } }]);
  });

  test('resumes from the checkpoint and the buffered input of its last worker', () => {
    const bufferedInput = { socketBytes: base64('half'), untranscribedAudio: base64('speech') };
    const { host, connection, session, savedState } = hostedCall({
      checkpoint: CHECKPOINT,
      adoption: { cause: 'drain', bufferedInput },
    });
    expect(savedState).toEqual({ streamId: 'old' });
    expect(host.startSession.mock.calls[0][0].resume.state).toEqual({ step: 2 });
    expect(connection.feed).toHaveBeenCalledWith(Buffer.from('half'));
    expect(session.hear).toHaveBeenCalledWith(Buffer.from('speech'), true);
  });

  test("leaves the old stream's state behind when the gateway has reconnected", () => {
    expect(hostedCall({ checkpoint: CHECKPOINT, adoption: { cause: 'reconnect' } }).savedState).toBeNull();
  });

  test('closes its session if the checkpoint cannot be read', () => {
    expect(hostedCall({ checkpoint: '{' }).session.close).toHaveBeenCalledWith({ reason: 'checkpoint_lost' });
  });
});

describe('a release', () => {
  test('waits for a quiet moment, checkpoints, and keeps the socket open for the next worker', async () => {
    const { call, connection, session, host, command, reported, tick } = hostedCall();
    command('release', { withinMs: 5000 });
    tick();
    expect(call.released).toBe(false);

    session.quiet = true;
    tick();
    await settle();
    expect(decodeCheckpoint(reported('progress').at(-1).checkpoint).gateway).toEqual({ streamId: 'new' });
    expect(reported('released')).toMatchObject([
      { bufferedInput: { socketBytes: base64('half a frame'), untranscribedAudio: base64('speech') } },
    ]);
    expect(connection.abandon).not.toHaveBeenCalled();

    command('drop', { disconnect: false });
    expect(connection.abandon).toHaveBeenCalled();
    expect(connection.close).not.toHaveBeenCalled();
    expect(host.forget).toHaveBeenCalledWith(call);
  });

  test.each([
    ['happens at its deadline though the call is never quiet', false],
    ['can be cancelled before it happens', true],
  ])('%s', (_name, cancelled) => {
    const { call, command, tick } = hostedCall();
    command('release', { withinMs: 100 });
    if (cancelled) command('cancel_release');
    tick(100);
    expect(call.released).toBe(!cancelled);
  });

  test('makes the gateway reconnect if the socket cannot be moved', async () => {
    const { connection, command, reported, tick } = hostedCall();
    connection.release.mockResolvedValue(undefined);
    command('release', { withinMs: 0 });
    tick();
    await settle();
    expect([reported('released'), reported('disconnected')]).toMatchObject([[], [{ epoch: 3 }]]);
    expect(connection.close).toHaveBeenCalledWith(1012);
  });

  test.each([
    [true, false, 1],
    [true, true, 0],
    [false, false, 0],
  ])('of a failed call (unproven code: %s, handed back before: %s) is made %i times', async (on, handedBack, times) => {
    const { sessionHost, reported } = hostedCall({ adoption: { handedBack }, worker: { handsBackFailures: () => on } });
    sessionHost.report({ type: 'error', source: 'agent', message: 'Broken' });
    expect(sessionHost.handBack()).toBe(times === 1);
    await settle();
    expect(reported('released').map(({ failure }) => failure)).toEqual(Array(times).fill('Broken'));
  });
});

describe('an ended call', () => {
  test('reports its first ending alone, and closes its socket once that is on record', () => {
    const { call, connection, session, host, line, command, reported, tick } = hostedCall();
    line.ended(HUNG_UP);
    command('stop', { ending: { reason: 'connection_lost' } });
    tick();
    expect(reported('ended')).toMatchObject([{ ending: HUNG_UP }]);
    expect(session.stop.mock.calls).toEqual([[HUNG_UP]]);
    expect(session.tick).not.toHaveBeenCalled();
    expect(connection.close).not.toHaveBeenCalled();

    command('recorded');
    tick(1000);
    expect(connection.close.mock.calls).toEqual([[1000]]);
    expect(host.forget).toHaveBeenCalledWith(call);
  });

  test('closes its socket after a second if no record is confirmed, and stays to be recorded', () => {
    const { call, connection, host, line, tick } = hostedCall();
    line.ended(HUNG_UP);
    tick(1000);
    expect(connection.close).toHaveBeenCalledWith(1000);
    expect(host.forget).not.toHaveBeenCalled();
    expect(call.ending).toEqual(HUNG_UP);
  });

  test('runs the end hook from the checkpoint if its session never started here', () => {
    const { host, line } = hostedCall({ checkpoint: CHECKPOINT, started: false });
    line.ended(HUNG_UP);
    line.started();
    expect(host.runEndHook.mock.calls).toMatchObject([[{ checkpoint: CHECKPOINT, ending: HUNG_UP }]]);
    expect(host.startSession).not.toHaveBeenCalled();
  });

  test.each([
    [new MalformedMessage('bad'), 'protocol_error', 1008],
    [new Error('a bug'), 'internal_error', 1011],
  ])('gives %s as %s, with close code %i', (error, reason, code) => {
    const { call, connection, session, command, tick } = hostedCall();
    session.tick.mockImplementation(() => {
      throw error;
    });
    tick();
    expect(call.ending).toEqual({ reason });
    command('recorded');
    expect(connection.close).toHaveBeenCalledWith(code);
  });
});

describe('a broken connection', () => {
  test.each([
    ['closes with no goodbye', (events) => events.closed(false)],
    ['cannot be realigned', (events) => events.failed(new RealignmentError())],
  ])('that %s leaves the call checkpointed for a reconnect', (_name, fail) => {
    const { call, connection, host, reported } = hostedCall();
    fail(connection.events);
    expect(reported('progress').at(-1).checkpoint).toBeDefined();
    expect([reported('ended'), reported('disconnected')]).toMatchObject([[], [{ epoch: 3 }]]);
    expect(host.forget).toHaveBeenCalledWith(call);
  });

  test('ends the call if nothing could resume it', () => {
    const { call, connection } = hostedCall({ worker: { isRecoverable: () => false } });
    connection.events.closed(false);
    expect(call.ending).toEqual({ reason: 'connection_lost' });
  });

  test('tells a session that waits for its checkpoint that the call is no longer its own', async () => {
    const { connection, sessionHost, command } = hostedCall();
    const [first, second] = [sessionHost.checkpoint(SNAPSHOT), sessionHost.checkpoint(SNAPSHOT)];
    command('saved', { sequence: 1, owned: true });
    connection.events.closed(false);
    expect(await Promise.all([first, second])).toEqual([true, false]);
  });
});
