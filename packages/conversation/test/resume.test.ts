import { durationMs, silence, TELEPHONE } from '@trunkline/audio';
import { FakeCall } from '@trunkline/conversation/testing';
import { agent, bookingTool, LONG_REPLY, user } from './support.ts';

const BOOK = { toolCalls: [{ name: 'book', arguments: { people: 2 } }] };

test('an unanswered question is answered after a crash', async () => {
  const call = new FakeCall({ answers: ['We open at nine.'] });
  await call.say('When do you open?');
  await call.wait(300);
  call.crash();
  await call.untilQuiet();
  expect(call.history).toEqual([user('When do you open?'), agent('We open at nine.')]);
  expect(call.eventsOf('caller_said')).toHaveLength(1);
});

test('a question survives a crash that comes before its final transcript', async () => {
  const call = new FakeCall({ answers: ['We open at nine.'] });
  await call.say('When do you open?');
  await call.wait(100);
  call.crash();
  await call.wait(20);
  call.stt.stream.final = () => {};
  await call.untilQuiet();
  expect(call.history).toEqual([user('When do you open?'), agent('We open at nine.')]);
});

test('the silence before a crash, and in the audio that waited, counts towards the end of the turn', async () => {
  const call = new FakeCall();
  await call.say('A table for four people');
  await call.until(() => call.checkpoints.at(-1).owed.silentMs > 0);
  const { silentMs } = call.checkpoints.at(-1).owed;
  const crashedAt = call.clock.now();
  call.crash();
  call.session.hear(silence(TELEPHONE, 300));
  await call.wait(20);
  call.stt.stream.final = () => {};
  await call.until(() => call.eventsOf('caller_said').length > 0);
  // Words without a full stop need 700 ms.
  expect(Math.abs(call.clock.now() - crashedAt - (700 - silentMs - 300))).toBeLessThanOrEqual(60);
});

test('a crash at the last word, before any pause, still leaves most of the question to answer', async () => {
  const call = new FakeCall({ answers: ['We open at nine.'] });
  await call.say('Could you tell me at what time you open on Sundays?');
  call.crash();
  await call.wait(20);
  call.stt.stream.final = () => {};
  await call.untilQuiet();
  expect(call.history).toEqual([
    user(expect.stringMatching(/^Could you tell me at what time/)),
    agent('We open at nine.'),
  ]);
});

describe("after some of the caller's audio was lost", () => {
  const REPEAT = expect.stringMatching(/say that again/);
  async function resumed(before = (call) => call.ask('Hello.')) {
    const call = new FakeCall({ answers: ['Hello there.', 'We open at nine.'] });
    await before(call);
    call.crash();
    call.session.missedAudio();
    return call;
  }

  test('a silent caller is asked, once and within a second, to repeat', async () => {
    const call = await resumed();
    await call.until(() => call.line.playing, 1000);
    await call.untilQuiet();
    await call.wait(3000);
    expect(call.said).toEqual(['Hello there.', REPEAT]);
  });

  test('a caller whose last sound has no words is asked too', async () => {
    const call = await resumed();
    await call.sound(600);
    expect(call.line.playing).toBe(false);
    await call.until(() => call.said.length === 2, 8000);
    expect(call.said).toEqual(['Hello there.', REPEAT]);
  });

  test('a question that was saved is acknowledged without the usual wait', async () => {
    const call = await resumed(async (call) => {
      call.llm.answers = [{ text: 'Hello there.', firstTokenMs: 1500 }];
      await call.say('Hello.');
      await call.until(() => call.checkpoints.at(-1).owed.answer);
    });
    await call.until(() => call.line.playing, 1000);
    await call.untilQuiet();
    expect([call.eventsOf('filler').length, call.said]).toEqual([1, ['Hello there.']]);
  });

  test('a caller who is speaking, or whose question was saved, gets only the answer', async () => {
    const speaking = await resumed();
    await speaking.ask('When do you open?');
    const saved = await resumed((call) => call.say('Hello.').then(() => call.wait(300)));
    await Promise.all([speaking.wait(5000), saved.wait(5000)]);
    expect([speaking.said, saved.said]).toEqual([
      ['Hello there.', 'We open at nine.'],
      [expect.not.stringMatching(/again/)],
    ]);
  });
});

test.each(['crash', 'move'])('a reply cut by a %s goes on from the last sentence heard', async (how) => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await call.say('Tell me everything.');
  await call.until(() => call.line.playing);
  await call.wait(2200);
  call.tts.texts.length = 0;
  call[how]();
  await call.untilQuiet();
  expect(call.tts.texts[0]).toBe('Six seven eight nine ten.');
  expect(call.llm.requests).toHaveLength(1);
  expect(call.said).toEqual([LONG_REPLY]);
  expect(call.history.at(-1)).toEqual(agent(LONG_REPLY));
});

test('a reply that was written, and cut in its first sentence, is not asked for again', async () => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await call.say('Tell me everything.');
  await call.until(() => call.line.playing);
  await call.wait(700);
  call.crash();
  await call.untilQuiet();
  expect([call.llm.requests.length, call.said]).toEqual([1, [LONG_REPLY]]);
});

test('a model that was still writing is shown what it had said, and asked to go on', async () => {
  const call = new FakeCall({ answers: [{ text: LONG_REPLY, tokenMs: 280 }, 'And so on.'] });
  await call.say('Tell me everything.');
  await call.until(() => call.history.length === 2);
  call.crash();
  await call.untilQuiet();
  expect(call.llm.requests[1].messages[1].content).toMatch(/^One two three four five\./);
  expect(call.history.at(-1).content).toMatch(/^One two three four five\..* And so on\.$/);
});

test('a greeting is not repeated', async () => {
  const call = new FakeCall({ settings: { greeting: 'Hello there.' } });
  await call.untilQuiet();
  call.crash();
  await call.wait(3000);
  expect(call.said).toEqual(['Hello there.']);
});

test('a call that moves before its agent is known is still greeted', async () => {
  const call = new FakeCall({ settings: { greeting: 'Hello there.' } });
  call.move();
  await call.untilQuiet();
  expect(call.said).toEqual(['Hello there.']);
});

test('a tool that was running is not run again, and the model is told that its outcome is unknown', async () => {
  const call = new FakeCall({ answers: [BOOK, 'I am not sure that went through.'] });
  const runs = bookingTool(call, 2000);
  await call.say('Book for two.');
  await call.until(() => runs.length === 1);
  call.crash();
  await call.untilQuiet();
  expect(runs).toHaveLength(1);
  expect(JSON.parse(call.llm.requests[1].messages.at(-1).content).outcome).toBe('unknown');
  expect(call.eventsOf('tool_finished').map(({ outcome }) => outcome)).toEqual(['unknown']);
});

test('a retry of a call whose outcome is unknown has its key, and a later booking has another', async () => {
  const call = new FakeCall({ answers: [BOOK, BOOK, 'Booked.', BOOK, 'Booked again.'] });
  const runs = bookingTool(call, 500);
  await call.say('Book for two.');
  await call.until(() => runs.length === 1);
  call.crash();
  await call.untilQuiet();
  await call.ask('Book the same again.');
  const [first, retry, later] = runs.map(({ idempotencyKey }) => idempotencyKey);
  expect(retry).toBe(first);
  expect(later).toEqual(expect.not.stringMatching(`^${first}$`));
});

test('a tool waits for its checkpoint, and never starts if the call has another owner', async () => {
  const call = new FakeCall({ answers: [BOOK, 'Sorry.'] });
  const runs = bookingTool(call, 0);
  call.acknowledge = () => call.clock.sleep(1000).then(() => false);
  await call.ask('Book for two.');
  expect(call.checkpoints.some(({ history }) => history.at(-1)?.role === 'tool')).toBe(true);
  expect(runs).toEqual([]);
});

test('state survives a move, and state that is too large is reported and not saved', async () => {
  const seen = [];
  const call = new FakeCall({
    agents: async (_, { state }) => {
      seen.push(state);
      return call.agent;
    },
  });
  await call.wait(20);
  seen[0].name = 'Kim';
  await call.ask('Hello.');
  seen[0].notes = 'x'.repeat(20_000);
  await call.ask('Hello.');
  call.move();
  await call.wait(20);
  expect(seen[1]).toEqual({ name: 'Kim' });
  expect(call.eventsOf('error').map(({ message }) => message)).toEqual([expect.stringContaining('call.state')]);
});

test('a move in mid-word carries the speech and its pre-roll along', async () => {
  const call = new FakeCall();
  await call.wait(3000);
  await call.sound(1000);
  expect(call.session.quiet).toBe(false);
  const unheardMs = durationMs(TELEPHONE, call.session.suspend().unheard.length);
  expect(unheardMs).toBeGreaterThanOrEqual(1300);
  expect(unheardMs).toBeLessThan(1500);
  expect(call.eventsOf('usage')[0].usage.find(({ stage }) => stage === 'stt').amount).toBeCloseTo(4, 0);
});

test('a move carries no audio that a final transcript covers, and keeps its words', async () => {
  const call = new FakeCall();
  await call.say('My number is');
  await call.wait(400);
  const { snapshot, unheard } = call.session.suspend();
  expect(snapshot.owed.words).toBe('My number is');
  expect(durationMs(TELEPHONE, unheard.length)).toBeLessThanOrEqual(160);
});

test('a goodbye cut by a crash is finished, and the call still ends', async () => {
  const call = new FakeCall();
  await call.wait(100);
  call.session.close({ reason: 'drain_deadline' });
  await call.wait(500);
  call.crash();
  await call.untilQuiet();
  expect(call.ending).toEqual({ reason: 'drain_deadline' });
});

test('a lost checkpoint gets an apology and no greeting', async () => {
  const call = new FakeCall({ settings: { greeting: 'Hello there.' } });
  call.session.close({ reason: 'checkpoint_lost' });
  await call.untilQuiet();
  expect(call.said).toEqual([expect.stringMatching(/^I am sorry/)]);
  expect(call.line.playing).toBe(false);
  expect(call.ending).toEqual({ reason: 'checkpoint_lost' });
});

test('an operator hangs up at once, without a word', async () => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await call.say('Tell me everything.');
  await call.until(() => call.line.playing);
  call.session.close({ reason: 'operator_hung_up' });
  expect(call.ending).toEqual({ reason: 'operator_hung_up' });
  expect(call.line.playing).toBe(false);
});

test.each([
  ['throws', () => Promise.reject(new Error('no such customer')), /no such customer/],
  ['hangs', () => new Promise(() => {}), /did not finish/],
])('an agent function that %s ends the call with the cause', async (_, agents, message) => {
  const call = new FakeCall({ agents });
  await call.untilQuiet();
  expect(call.ending).toEqual({ reason: 'internal_error' });
  expect(call.eventsOf('error')[0].message).toMatch(message);
});
