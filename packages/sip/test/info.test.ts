import { bridge, header } from '@trunkline/sip';
import { A, B, C, Network, scripted } from './network.ts';

const RELAY = 'application/dtmf-relay';

async function listening() {
  const peer = scripted();
  const [call, response] = await peer.establish();
  const keys = [];
  call.listener.pressed = (key) => keys.push(key);
  const info = async (sequence, body, type = RELAY) =>
    (await peer.send('INFO', { sequence, 'Content-Type': type }, body)).status;
  return { keys, info, response };
}

test.each([
  [RELAY, 'Signal=5\r\nDuration=160\r\n', 200, ['5']],
  [RELAY, 'Signal= #\nDuration= 250', 200, ['#']],
  [RELAY, 'Duration=100\r\nsignal = 10\r\n', 200, ['*']],
  ['Application/DTMF-Relay; charset=utf-8', 'Signal=d', 200, ['D']],
  ['application/dtmf', '0', 200, ['0']],
  ['application/dtmf', '11\r\n', 200, ['#']],
  ['application/dtmf', '*', 200, ['*']],
  [RELAY, 'Signal=16\r\nDuration=100', 200, []],
  [RELAY, 'Signal=\r\nDuration=1', 200, []],
  [RELAY, 'Signal=123', 200, []],
  [RELAY, '', 200, []],
  ['application/media_control+xml', '<media_control/>', 415, []],
])('an INFO of %s with %j gets %i and gives %j', async (type, body, status, expected) => {
  const { keys, info } = await listening();
  expect([await info(2, body, type), keys]).toEqual([status, expected]);
});

test('an INFO that is sent again counts once, and one that was overtaken still counts', async () => {
  const { keys, info, response } = await listening();
  const statuses = [];
  for (const sequence of [2, 2, 4, 3, 4]) statuses.push(await info(sequence, `Signal=${sequence}`));
  expect([keys.join(''), new Set(statuses)]).toEqual(['243', new Set([200])]);
  expect(header(response, 'Allow')).toContain('INFO');
});

test('keys sent by INFO cross a bridge, in order though one is lost on the way', async () => {
  const network = new Network();
  const [a, b, c] = [A, B, C].map((host) => network.add(host));
  const { call: caller } = await network.run(a.dial(B));
  const { call: leg } = await network.run(b.dial(C));
  await network.run(bridge(b.answered[0], leg), 1000);
  let keys = '';
  c.answered[0].listener.pressed = (key) => (keys += key);
  network.drops = ({ method, sender }) => method === 'INFO' && sender === B && network.timesOf('INFO').length < 3;
  for (const key of '12#') caller.press(key);
  await network.clock.advance(2000);
  expect(keys).toBe('12#');
});
