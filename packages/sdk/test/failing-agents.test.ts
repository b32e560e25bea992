import { FakeCall } from '@trunkline/conversation/testing';
import { AgentRegistry } from '@trunkline/sdk/runtime';
import { errorsOf, parseAgents } from './call.ts';

const WAIT = 'One moment, please.';
const SORRY = 'I am sorry, we have a technical problem. Please call again later.';
const SORRY_TRANSFER = 'I am sorry, we have a technical problem. I will transfer you now.';
const DESK = '+14155550100';

/** One worker, which takes calls one after another. Its agents share providers that serve whichever call is on. */
function workerWith(describe) {
  let call;
  const forward = (stage, method) => ({
    name: stage,
    formatFor: (format) => call[stage].formatFor(format),
    [method]: (...input) => call[stage][method](...input),
  });
  const providers = { stt: forward('stt', 'open'), llm: forward('llm', 'complete'), tts: forward('tts', 'open') };
  const crm = {
    down: false,
    asked: 0,
    ask: () => ++crm.asked && crm.down && Promise.reject(new Error('The CRM is down')),
  };
  const providerRegistry = { withFailover: (_, [first]) => first };
  const roster = new AgentRegistry(parseAgents(describe(providers, crm)), { inference: {} }, providerRegistry);
  const pipeline = { fallbacks: roster.fallbacks, endSavedCall: roster.end };
  let count = 0;
  function dial(info = {}, options = {}) {
    call = new FakeCall({ agents: roster.find, pipeline, call: { id: `call-${++count}`, ...info }, ...options });
    return call;
  }
  async function served(info = {}) {
    await dial(info).untilQuiet();
    call.session.stop({ reason: 'caller_hung_up' });
    await call.wait(20);
  }
  return { dial, served, crm };
}

const crmWorker = (settings = (_call) => ({}), more = (_providers) => ({})) =>
  workerWith((providers, crm) => ({
    default: async (call) => {
      await crm.ask();
      return { ...providers, greeting: 'Hello.', ...settings(call) };
    },
    ...more(providers),
  }));

/** The longest that the caller heard nothing, from `from` until now. */
function longestSilence({ line, clock }, from = 0) {
  let [longest, endsAt] = [0, from];
  for (const { at, audio } of line.played.filter((played) => played.at >= from)) {
    longest = Math.max(longest, at - endsAt);
    endsAt = at + audio.length / 8;
  }
  return Math.max(longest, clock.now() - endsAt);
}

test('a function that fails for a moment is retried, and the caller notices nothing', async () => {
  const { dial, crm } = crmWorker();
  crm.down = true;
  const call = dial();
  await call.wait(500);
  crm.down = false;
  await call.untilQuiet();
  expect([call.said, errorsOf(call), call.ending]).toEqual([['Hello.'], ['The CRM is down'], undefined]);
});

test('after a crash, the caller is asked to wait in their own words, and what they said meanwhile is answered', async () => {
  const { dial, crm } = crmWorker(() => ({ phrases: { filler: 'Hold on, Kim.' } }));
  const call = dial({}, { answers: ['Until nine.'] });
  await call.untilQuiet();
  crm.down = true;
  const crashedAt = call.clock.now();
  call.crash();
  await call.sound(600);
  await call.wait(2400);
  crm.down = false;
  await call.until(() => call.stt.stream?.startsMs.length > 0);
  call.stt.stream.final('How long are you open?');
  await call.until(() => call.said.length === 3);
  expect(call.said).toEqual(['Hello.', 'Hold on, Kim.', 'Until nine.']);
  expect(longestSilence(call, crashedAt)).toBeLessThan(3000);
});

test('a call whose function stays down after a move gets its own failure transfer and its end hook', async () => {
  const ended = [];
  const { dial, crm } = crmWorker(({ id }) => ({
    failureTransferTo: DESK,
    hooks: { onEnd: ({ reason, history }) => ended.push([id, reason, history.length]) },
  }));
  const call = dial();
  await call.untilQuiet();
  crm.down = true;
  const movedAt = call.clock.now();
  call.move();
  await call.untilQuiet();
  expect(longestSilence(call, movedAt)).toBeLessThan(3000);
  expect([call.said, call.ending]).toEqual([
    ['Hello.', WAIT, SORRY_TRANSFER],
    { reason: 'transferred', transferTo: DESK },
  ]);
  await call.wait(10_000);
  expect(ended).toEqual([['call-1', 'transferred', 1]]);
  expect(JSON.stringify(call.checkpoints)).not.toContain(DESK);
});

test('the end hook of a caller who hangs up while waiting runs once the function is back', async () => {
  const ended = [];
  const describe = () => ({ hooks: { onEnd: ({ reason }) => ended.push(reason) } });
  const before = crmWorker(describe).dial();
  await before.untilQuiet();
  const { dial, crm } = crmWorker(describe);
  crm.down = true;
  const call = dial({}, { resume: before.session.suspend().snapshot });
  await call.wait(500);
  call.session.stop({ reason: 'caller_hung_up' });
  await call.wait(1000);
  crm.down = false;
  await call.wait(2000);
  expect(ended).toEqual(['caller_hung_up']);
});

test("a new call gets the failure transfer of its own number, and never another's transfer, words or hook", async () => {
  const ended = [];
  const desks = { '+1111': '+14155550111', '+2222': '+14155550122' };
  const { dial, served, crm } = crmWorker(({ to, id }) => ({
    failureTransferTo: desks[to],
    phrases: { filler: `Wait, ${id}.`, failure: `Sorry from ${to}.`, failureTransfer: `Sorry, ${id}.` },
    hooks: { onEnd: (_, call) => ended.push([id, call.id]) },
  }));
  for (const to of ['+1111', '+1111', '+2222']) await served({ to });
  crm.down = true;
  const outcomes = [];
  for (const info of [{ to: '+1111' }, { to: '+3333' }, { to: '+1111', parameters: { tenant: 'other' } }]) {
    const call = dial(info);
    await call.untilQuiet();
    await call.wait(10_000);
    outcomes.push([call.said, call.ending.transferTo]);
  }
  expect(outcomes).toEqual([
    [[WAIT, SORRY_TRANSFER], desks['+1111']],
    [[WAIT, SORRY], undefined],
    [[WAIT, SORRY], undefined],
  ]);
  expect(ended).toEqual([1, 2, 3].map((count) => Array(2).fill(`call-${count}`)));
});

test('a failure transfer that differs between callers to one number is not guessed, and a shared end hook runs', async () => {
  const ended = [];
  const hooks = { onEnd: ({ reason }) => ended.push(reason) };
  const { dial, served, crm } = crmWorker(({ from }) => ({ failureTransferTo: `${from}0`, hooks }));
  for (const from of ['+1111', '+2222', '+2222']) await served({ from });
  crm.down = true;
  const call = dial({ from: '+3333' });
  await call.untilQuiet();
  await call.wait(10_000);
  expect([call.ending, ended.at(-1)]).toEqual([{ reason: 'internal_error' }, 'internal_error']);
});

test('the agent named fallback stands in for a function that has never answered', async () => {
  const ended = [];
  const hooks = { onEnd: ({ reason }) => ended.push(reason) };
  const { dial, crm } = crmWorker(undefined, (providers) => ({
    fallback: {
      ...providers,
      language: 'ko',
      phrases: { failureTransfer: '연결합니다.' },
      failureTransferTo: DESK,
      hooks,
    },
  }));
  crm.down = true;
  const call = dial();
  await call.untilQuiet();
  await call.wait(10_000);
  expect([call.said, call.ending.transferTo, ended]).toEqual([
    ['잠시만 기다려 주세요.', '연결합니다.'],
    DESK,
    ['transferred'],
  ]);
});

test.each([
  [true, SORRY_TRANSFER, 'transferred'],
  [false, SORRY, 'internal_error'],
])(
  'an invalid agent is not waited for, and its valid settings apologise (transfers: %s)',
  async (canTransfer, line, reason) => {
    const ended = [];
    const hooks = { onEnd: (end) => ended.push(end.reason) };
    const call = crmWorker(() => ({ greting: 'Hello.', failureTransferTo: DESK, hooks })).dial();
    call.line.canTransfer = canTransfer;
    await call.untilQuiet();
    await call.wait(100);
    expect([call.said, call.ending.reason, ended]).toEqual([[line], reason, [reason]]);
    expect(errorsOf(call)).toEqual([expect.stringMatching(/greting: unknown key/)]);
  },
);

test('a function that hangs once is asked a second time', async () => {
  const { dial } = workerWith((providers, crm) => ({
    default: () => (++crm.asked === 1 ? new Promise(() => {}) : { ...providers, greeting: 'Hello.' }),
  }));
  const call = dial();
  await call.untilQuiet();
  expect(call.said).toEqual(['Hello.']);
  expect(longestSilence(call)).toBeLessThan(3000);
});

test.each([
  ['no voice is known', () => ({})],
  [
    'the voice fails',
    ({ tts }) => ({
      other: {
        tts: {
          ...tts,
          open: () => {
            throw new Error('No voice');
          },
        },
      },
    }),
  ],
  [
    'the voice hangs',
    ({ tts }) => ({ other: { tts: { ...tts, open: () => ({ speak: () => ({ cancel() {} }), close() {} }) } } }),
  ],
])('when %s, tones keep the caller company until the call ends', async (_, more) => {
  const call = workerWith((providers) => ({ default: () => new Promise(() => {}), ...more(providers) })).dial();
  await call.untilQuiet();
  expect([call.said, call.ending]).toEqual([[], { reason: 'internal_error' }]);
  expect(longestSilence(call)).toBeLessThan(3000);
});

test('a call that can go back to the old code does so at the first failure, and hears nothing of it', async () => {
  const { dial, served, crm } = crmWorker();
  await served();
  [crm.down, crm.asked] = [true, 0];
  const call = dial();
  const reportedFirst = [];
  call.handBack = () => reportedFirst.push(errorsOf(call)) > 0;
  await call.wait(12_000);
  expect([reportedFirst, crm.asked, call.line.played, call.ending]).toEqual([[['The CRM is down']], 1, [], undefined]);
});
