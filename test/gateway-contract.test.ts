import { TELEPHONE, writeWav } from '@trunkline/audio';
import { simulatedGateways, startSimulatedCarrier, syntheticSpeech } from '@trunkline/simulator';
import { isRunning, startCluster } from './support/cluster.ts';
import { OUR_NUMBER } from './support/outbound.ts';
import { ask, configFor, spoken, startProviders, untilSaid } from './support/rig.ts';
import { keysIn } from './support/tones.ts';
import { until } from './support/until.ts';
import { place, SECRET, WAYS } from './support/ways-in.ts';

const DESK = '+12025550142';
const LECTURE = `This is how it begins, ${'and it goes on and on, '.repeat(8)}until the end.`;
const agent = {
  transfers: { desk: DESK },
  routes: {
    bye: { key: 1, say: 'Goodbye.', hangUp: true },
    lecture: { key: 5, say: LECTURE },
    hash: { key: '#', say: 'Hash.' },
  },
};
const code = `export default (config) => {
  Object.assign(config.agents.default.routes, {
    desk: { key: 2, run: (turn) => turn.say(turn.canTransfer && turn.transfer('desk') ? 'One moment.' : 'I cannot.') },
    keys: { key: 3, run: (turn) => turn.sendDigits('4#').then(() => turn.hangUp()) },
  });
  return config;
}`;

const files = { 'in.wav': writeWav(TELEPHONE, Buffer.concat(syntheticSpeech(600).frames.map(({ audio }) => audio))) };

let providers;
let carrier;
let cluster;
/** It has one seat, an overflow number, and an AudioSocket that does not allow this machine. */
let guarded;
let occupant;
let calls = 0;

beforeAll(async () => {
  providers = await startProviders({ transcript: () => 'A question.' });
  carrier = await startSimulatedCarrier({ secret: SECRET, callee: ({ to }) => (to.endsWith('0') ? 'busy' : 'answer') });
  const gateways = { ...simulatedGateways(SECRET), ...carrier.gateways };
  const outbound = { allow: ['+1415*'], from: OUR_NUMBER };
  gateways.vonage.sampleRate = 16_000;
  gateways.sip = { port: 0, users: { pbx: SECRET } };
  gateways.audiosocket = { port: 0 };
  [cluster, guarded] = await Promise.all([
    startCluster(configFor(providers, { gateways, agent, outbound }), { code, files }),
    startCluster(
      configFor(providers, {
        gateways: { ...gateways, audiosocket: { port: 0, allow: ['192.0.2.1'] } },
        maxCallsPerWorker: 1,
        overflow: { number: DESK },
      }),
    ),
  ]);
});

afterAll(async () => {
  await (await occupant)?.hangUp();
  await Promise.all([cluster, guarded, providers, carrier].map((part) => part?.close()));
});

async function dial(way, options) {
  const from = `+1202555${String(++calls).padStart(4, '0')}`;
  const caller = await place(way.dialer(cluster, { from, ...options }));
  expect(caller.ending).toBeUndefined();
  const { id, gateway } = await until(async () => (await cluster.get('/v1/calls')).find((call) => call.from === from));
  expect(gateway).toBe(way.gateway);
  return Object.assign(caller, { id });
}

const read = ({ id }) => cluster.get(`/v1/calls/${id}`);
const moves = ({ events }) => events.filter(({ type }) => type === 'moved').map(({ cause }) => cause);
const untilHeard = ({ id }, ...line) => untilSaid(cluster, { callId: id }, ...line);

async function hangUp(caller) {
  await caller.hangUp();
  expect(caller.warnings).toEqual([]);
  return cluster.record(caller.id);
}

/** Runs `body` on all of `ways` at once, and reports each by itself. */
function contract(name, ways, body) {
  describe(name, () => {
    let runs;
    beforeAll(() => {
      runs = new Map(ways.map((way) => [way.name, body(way)]));
      for (const run of runs.values()) run.catch(() => {});
    });
    test.each(ways.map((way) => way.name))('%s', (way) => runs.get(way));
  });
}

contract('the caller is answered, and hangs up', WAYS, async (way) => {
  const caller = await dial(way);
  await caller.say(syntheticSpeech(600));
  await untilHeard(caller, 'Certainly.');
  // The simulated voice takes 60 ms a character, and no gateway's packing may lose any of it.
  expect((await caller.waitForReply()).durationMs).toBeGreaterThan('Certainly'.length * 60);
  const record = await hangUp(caller);
  expect([record.endReason, spoken(record, 'caller_said')]).toEqual(['caller_hung_up', ['A question.']]);
});

contract('the caller barges in, and only what was heard is kept', WAYS, async (way) => {
  const caller = await dial(way);
  caller.press('5');
  const { startMs } = await caller.waitForSound();
  await caller.until((nowMs) => nowMs > startMs + 1500);
  await caller.say(syntheticSpeech(1200));
  await untilHeard(caller, 'Certainly.');
  const [heard] = spoken(await hangUp(caller), 'agent_said');
  expect(heard).toMatch(/^This is how/);
  expect(heard).not.toContain('the end');
  // SIP and AudioSocket have no buffer at the far end.
  if (!['sip', 'audiosocket'].includes(way.name)) expect(caller.clears).toBeGreaterThan(0);
});

contract('digits go both ways', WAYS, async (way) => {
  let pressed = '';
  const caller = await dial(way, { onDigit: (digit) => (pressed += digit) });
  caller.press('#');
  await untilHeard(caller, 'Hash.');
  caller.press('3');
  await caller.ended;
  expect([pressed, keysIn(caller.heard)]).toEqual(way.pressesByMessage ? ['4#', ''] : ['', '4#']);
});

contract('the agent hangs up, once its last word has played', WAYS, async (way) => {
  const caller = await dial(way);
  caller.press('1');
  expect((await caller.waitForReply()).durationMs).toBeGreaterThan('Goodbye'.length * 60);
  expect([await caller.ended, caller.reconnects, caller.warnings]).toEqual([{ reason: 'hung_up' }, 0, []]);
  expect((await cluster.record(caller.id)).endReason).toBe('agent_hung_up');
});

contract('the agent transfers the call, or knows that it cannot', WAYS, async (way) => {
  const caller = await dial(way);
  caller.press('2');
  if (way.transfers) expect(await caller.ended).toEqual({ reason: 'transferred', detail: DESK });
  else await untilHeard(caller, 'I cannot.');
  expect((await hangUp(caller)).endReason).toBe(way.transfers ? 'transferred' : 'caller_hung_up');
});

contract(
  'a caller with no number is transferred under ours',
  WAYS.filter(({ name }) => ['twilio', 'telnyx', 'plivo'].includes(name)),
  async (way) => {
    const caller = await place(way.dialer(cluster, { from: 'client:mary' }));
    caller.press('2');
    expect(await caller.ended).toEqual({ reason: 'transferred', detail: DESK });
  },
);

contract('Telnyx streams in the call’s own codec', [{ name: 'PCMA' }, { name: 'G722' }], async ({ name: codec }) => {
  const caller = await dial(
    WAYS.find(({ name }) => name === 'telnyx'),
    { codec },
  );
  await caller.say(syntheticSpeech(600));
  await untilHeard(caller, 'Certainly.');
  await hangUp(caller);
});

/** A stranger's socket is closed unread: that is a reset if its request had arrived, and a plain close if not. */
const REFUSED = /40[13]|other side closed|ECONNRESET/;

contract('bad credentials are refused', WAYS, async (way) => {
  const caller = await place(way.stranger(cluster, guarded));
  expect(await caller.ended).toEqual({ reason: 'failed', detail: expect.stringMatching(REFUSED) });
});

contract(
  'a replay is refused, and leaves the first call alone',
  WAYS.filter((way) => way.replay),
  async (way) => {
    const { first, refused } = await way.replay(cluster);
    expect(refused).toBe(true);
    first.press('#');
    await untilHeard({ id: first.callId }, 'Hash.');
    await first.hangUp();
  },
);

contract('malformed and oversized frames end at most their own call', WAYS, async (way) => {
  const [{ pid }] = await cluster.get('/v1/workers');
  for (const abuse of [...way.malformed, way.oversized]) {
    const caller = await dial(way);
    abuse(caller);
    if (way.ignoresJunk) await ask(caller).then(() => caller.hangUp());
    await caller.ended;
    expect((await cluster.record(caller.id)).endReason).toBe(way.ignoresJunk ? 'caller_hung_up' : 'protocol_error');
  }
  expect(isRunning(pid)).toBe(true);
});

contract(
  'a call whose stream breaks goes on with a new one',
  WAYS.filter((way) => way.breakStream),
  async (way) => {
    const caller = await dial(way);
    await ask(caller);
    await untilHeard(caller, 'Certainly.');
    way.breakStream(caller);
    await caller.until(() => caller.reconnects === 1);
    await ask(caller);
    await untilHeard(caller, 'Certainly.', 2);
    expect(moves(await hangUp(caller))).toEqual(['reconnect']);
  },
);

contract(
  'a full server sends the call to the overflow number, or turns it away',
  WAYS.filter((way) => way.name !== 'audiosocket'),
  async (way) => {
    occupant ??= place(WAYS[0].dialer(guarded, {}));
    expect((await occupant).connected).toBe(true);
    const ending = await (await place(way.dialer(guarded, {}))).ended;
    const turnedAway = { reason: 'failed', detail: expect.stringContaining('503') };
    expect(ending).toEqual(way.transfers ? { reason: 'transferred', detail: DESK } : turnedAway);
  },
);

contract(
  'trunkline call --gateway finds what it needs',
  [{ name: 'vonage' }, { name: 'asterisk' }],
  async ({ name }) => {
    const { stdout } = await cluster.cli('call', '--gateway', name, '--in', 'in.wav');
    expect(stdout).toMatch(/caller: A question\.\nagent: {2}Certainly\./);
  },
);

contract(
  'the agent calls out through a hosted gateway, and learns of a busy line',
  ['twilio', 'telnyx', 'plivo', 'vonage', 'jambonz'].map((name) => ({ name })),
  async ({ name: gateway }) => {
    const line = `+1415555${String(++calls).padStart(3, '0')}`;
    const order = async (to) => (await cluster.request('POST', '/v1/calls', { to, gateway })).json();
    const [busy, { id }] = await Promise.all([order(`${line}0`), order(`${line}1`)]);
    const caller = await until(() => carrier.calls.find(({ to }) => to === `${line}1`).caller);
    await caller.answered;
    await ask(Object.assign(caller, { id }));
    expect(await hangUp(caller)).toMatchObject({ gateway, direction: 'outbound', endReason: 'caller_hung_up' });
    expect((await cluster.record(busy.id)).endReason).toBe('busy');
  },
);

let waiting = 0;
let crash;

/** Kills the worker once every way has a call on it. */
async function crashTogether() {
  waiting++;
  crash ??= (async () => {
    await until(() => waiting === WAYS.length, 60_000);
    await cluster.untilSpare();
    const [{ pid }] = await cluster.get('/v1/workers');
    process.kill(pid, 'SIGKILL');
    await until(() => !isRunning(pid));
  })();
  return crash;
}

contract('a call outlives its worker, on the same connection', WAYS, async (way) => {
  // Split frames leave the next worker to find its place in mid-message.
  const caller = await dial(way, { splitFrames: true });
  await ask(caller);
  await untilHeard(caller, 'Certainly.');
  await crashTogether();
  await until(async () => moves(await read(caller)).length > 0);
  await ask(caller);
  await untilHeard(caller, 'Certainly.', 2);
  expect([moves(await hangUp(caller)), caller.reconnects]).toEqual([['crash'], 0]);
});
