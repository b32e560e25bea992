import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ROOT } from './support/cluster.ts';

let outcome;

// baresip opens its RTP ports on every interface, so everything runs in a network that has only loopback.
beforeAll(async () => {
  const script = 'ip link set lo up && exec "$0" --import tsx test/support/sip/softphone-calls.ts';
  const args = ['--net', '--map-root-user', 'sh', '-c', script, process.execPath];
  outcome = JSON.parse((await promisify(execFile)('unshare', args, { cwd: ROOT })).stdout);
}, 240_000);

test.each([
  ['direct', 'in PCMU', 'caller_hung_up'],
  ['tcp', 'in PCMA over TCP', 'caller_hung_up'],
  ['proxied', "in G.722 through the manual's Kamailio", 'operator_hung_up'],
  ['registered', 'through a Kamailio that we registered with', 'caller_hung_up'],
  ['dialled', 'called by us through that Kamailio', 'caller_hung_up'],
])('baresip is greeted, understood and answered: %s, %s', (name, _how, endReason) => {
  const { said, heard } = outcome.calls[name];
  expect(outcome.calls[name].endReason).toBe(endReason);
  expect(said).toContainEqual(expect.stringMatching(/^hello,? world/i));
  // The simulated voice takes 60 ms a character. A hang-up may cut off the last frames.
  expect(heard[0]).toBeCloseTo(0.78, 0.5);
  expect(heard[1]).toBeGreaterThan(1.4);
});

test('most of those phones are understood at the first attempt, as one turn', () => {
  const atOnce = Object.values(outcome.calls).filter(({ said }) => /^hello,? world/i.test(said[0]));
  expect(atOnce.length).toBeGreaterThanOrEqual(3);
});

test('baresip’s keys count once as events, as INFO, and as tones in G.722', () => {
  expect(outcome.keys).toEqual(Array(3).fill('11423'));
});

test('baresip follows a REFER to another phone', () => {
  expect(outcome.calls.cold.endReason).toBe('transferred');
});

test('after a warm transfer, two baresips send their audio to each other and hang up as one', () => {
  expect(outcome).toMatchObject({ calls: { warm: { endReason: 'transferred' } }, bridgeEnds: 2 });
});

test('tshark finds nothing malformed in what we sent, and nothing unusual but our own header', () => {
  expect(outcome.packets).toEqual(
    expect.arrayContaining(['0', '8', '9', '200', 'INVITE', 'ACK', 'BYE', 'REFER', 'REGISTER']),
  );
  expect(outcome.packets.filter((kind) => !/^(\d+|[A-Z]+)$/.test(kind))).toEqual([
    expect.stringMatching(/^Unrecognised SIP header \(trunkline-call-id\) +200$/),
  ]);
  expect(outcome).toMatchObject({ complaints: [], exitCode: 0 });
});
