import { TELEPHONE } from '@trunkline/audio';
import { HostedCall } from '../src/hosted-call.ts';
import { UwsConnection } from '../src/transports/uws/uws-connection.ts';

/** A call whose peer sends nothing. Without `pings`, its transport is like RTP, which has none. */
function silentCall({ pings, answersPings = false, quiet = true }) {
  const reports = [];
  const connection = new UwsConnection();
  connection.socket = { ping: () => answersPings && connection.receive(undefined, false), end() {}, close() {} };
  if (!pings) connection.ping = undefined;
  const session = { quiet, tick() {}, suspend: () => ({ snapshot: { agent: 'a', history: [], state: {} } }) };
  let line;
  const createStream = (events) => {
    line = events;
    return { input: TELEPHONE, output: TELEPHONE, state: null };
  };
  const host = {
    startSession: () => session,
    report: (report) => reports.push(report.type),
    isRecoverable: () => true,
    ...{ preparedConnections() {}, messageRead() {}, forget() {}, handsBackFailures() {} },
  };
  const info = { id: 'call', startedAt: Date.now() };
  const call = new HostedCall({ call: { info, epoch: 1, events: [] } }, { connection, createStream }, host);
  line.started();
  let now = performance.now();
  const survives = (seconds) => {
    for (const end = now + seconds * 1000; now < end; now += 20) call.tick(now);
    return !reports.includes('disconnected');
  };
  return { session, survives };
}

test('a WebSocket peer that sends no audio stays for as long as it answers pings', () => {
  expect(silentCall({ pings: true, answersPings: true }).survives(300)).toBe(true);
  expect(silentCall({ pings: true, quiet: false }).survives(31)).toBe(false);
});

test('a phone that suppresses silence stays through a long warm transfer, and has its full time afterwards', () => {
  const { session, survives } = silentCall({ pings: false, quiet: false });
  expect(survives(175)).toBe(true);
  session.quiet = true;
  expect([survives(29), survives(2)]).toEqual([true, false]);
});
