import { FAKE_WORD_MS, FakeCall } from '@trunkline/conversation/testing';
import { agent, bookingTool, callerSaid, intoReply, LONG_REPLY, spokenMs, user } from './support.ts';

const LONG_MS = 25 * FAKE_WORD_MS;
const talker = (options = {}) => new FakeCall({ answers: [LONG_REPLY, 'Go ahead.'], ...options });

test.each([
  ['en', 'hmm, okay', 'wait'],
  ['en', 'Mm-hm.', 'no'],
  ['en', 'I see.', 'okay but'],
  ['ko', '네 네', '잠깐만요'],
])('in %s, "%s" lets a reply finish and "%s" stops it', async (language, backChannel, objection) => {
  const call = new FakeCall({ answers: [LONG_REPLY], settings: { language } });
  await intoReply(call, 1000);
  await call.ask(backChannel);
  expect(call.said).toEqual([LONG_REPLY]);
  expect(call.llm.requests).toHaveLength(1);
  expect(spokenMs(call)).toBeGreaterThanOrEqual(LONG_MS);
  expect(spokenMs(call)).toBeLessThan(LONG_MS + FAKE_WORD_MS);

  await intoReply(call, 1000);
  await call.ask(objection);
  expect(call.eventsOf('agent_said')[1].interrupted).toBe(true);
  expect(callerSaid(call).at(-1)).toBe(objection);
});

test('a yes over the end of a question is its answer', async () => {
  const call = talker({ answers: ['Shall I book that for you now?', 'Done.'] });
  await intoReply(call, 1200);
  await call.ask('Yes.');
  expect(call.history.slice(-2)).toEqual([user('Yes.'), agent('Done.')]);
});

test('a burst of noise does not even pause a reply', async () => {
  const call = talker();
  await intoReply(call, 1000);
  await call.sound(100);
  await call.untilQuiet();
  expect(call.line.clears).toEqual([]);
  expect(spokenMs(call)).toBe(LONG_MS);
});

test.each([true, false])(
  'a reply paused by a cough resumes and loses no word (timed words: %s)',
  async (timesWords) => {
    const call = talker();
    call.tts.timesWords = timesWords;
    await intoReply(call, 1000);
    await call.sound(400);
    expect(call.line.playing).toBe(false);
    await call.until(() => call.line.playing, 1200);
    await call.untilQuiet();
    expect(call.said).toEqual([LONG_REPLY]);
    expect(spokenMs(call)).toBeGreaterThanOrEqual(LONG_MS);
    expect(call.eventsOf('underrun')).toEqual([]);
  },
);

describe.each([
  [60, 0.5],
  [200, 0.3],
  [500, 0.2],
])('with an echo after %i ms at %d of the level', (delayMs, gain) => {
  test('the agent neither interrupts nor answers itself', async () => {
    const call = new FakeCall({ settings: { greeting: LONG_REPLY } });
    call.echo = { delayMs, gain };
    await call.wait(1000);
    call.stt.stream.interim('one two');
    await call.wait(1500);
    call.stt.stream.final('Won two tree for five.');
    await call.untilQuiet();
    await call.wait(delayMs + 250);
    call.stt.stream.final('This is the last sentence.');
    await call.wait(2000);
    expect(call.line.clears).toEqual([]);
    expect(callerSaid(call)).toEqual([]);
  });

  test('the caller can still interrupt', async () => {
    const call = new FakeCall({ settings: { greeting: LONG_REPLY } });
    call.echo = { delayMs, gain };
    await call.wait(3000);
    await call.ask('Stop, that is wrong.');
    expect(call.line.clears[0]).toBeLessThanOrEqual(3300);
    expect(callerSaid(call)).toEqual(['Stop, that is wrong.']);
  });
});

test('a caller may repeat the words of the agent on a line without echo', async () => {
  const call = talker();
  await intoReply(call, 2000);
  await call.ask('Two three four?');
  expect(callerSaid(call).at(-1)).toBe('Two three four?');
});

test('audio that only the gateway still holds is cleared', async () => {
  const call = talker({ answers: ['One two three four five.', 'Go ahead.'] });
  await intoReply(call, 1100);
  const startedAt = call.clock.now();
  await call.say('Wait.');
  expect(call.line.endsAt - startedAt).toBeLessThanOrEqual(200);
  expect(call.line.clears).toHaveLength(1);
});

test('no audio of a reply plays if the caller speaks first, though the voice goes on', async () => {
  const call = talker();
  const open = call.tts.open.bind(call.tts);
  call.tts.open = (options) => {
    const voice = open(options);
    return { ...voice, speak: (...input) => ({ ...voice.speak(...input), cancel() {} }) };
  };
  await call.say('Tell me everything.');
  await call.wait(300);
  await call.ask('No, wait.');
  expect(call.tts.texts).toContain('One two three four five.');
  expect(spokenMs(call)).toBe(2 * FAKE_WORD_MS);
  expect(call.history).toEqual([user('Tell me everything. No, wait.'), agent('Go ahead.')]);
});

test.each([true, false])('the history holds the words heard of a cut reply (timed words: %s)', async (timesWords) => {
  const call = talker();
  call.tts.timesWords = timesWords;
  await intoReply(call, 2200);
  await call.ask('Wait.');
  expect(call.history[1]).toEqual(agent('One two three four five. Six seven eight'));
  expect(call.llm.requests[1].messages[1]).toEqual(call.history[1]);
});

test.each([true, false])(
  'speaking just after a reply is no interruption (marks come back: %s)',
  async (returnsMarks) => {
    const call = talker();
    call.line.returnsMarks = returnsMarks;
    await intoReply(call, LONG_MS);
    await call.ask('Thanks.');
    expect(call.line.clears).toEqual([]);
    expect(call.eventsOf('agent_said')[0]).toMatchObject({ text: LONG_REPLY, interrupted: false });
  },
);

test('twenty replies in a row stop within 300 ms, each at its own offset, and the next is heard whole', async () => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await intoReply(call, 0);
  for (let count = 0; count < 20; count++) {
    await call.wait(700);
    const startedAt = call.clock.now();
    await call.say('No, wait.');
    expect(call.line.endsAt - startedAt).toBeLessThanOrEqual(300);
    await call.until(() => call.line.playing);
  }
  await call.untilQuiet();
  expect(call.said).toEqual([...Array(20).fill('One two three'), LONG_REPLY]);
});

test.each([200, 1100])(
  'a tool runs once and has one result when the caller cuts in %i ms after its start',
  async (ms) => {
    const call = talker({ answers: [{ toolCalls: [{ name: 'book' }] }, 'It is booked.'] });
    const runs = bookingTool(call, 1000);
    await call.say('Book it.');
    await call.until(() => runs.length === 1);
    await call.wait(ms);
    await call.ask('Hurry up.');
    expect(runs).toHaveLength(1);
    const { messages } = call.llm.requests.at(-1);
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'user']);
    expect(messages[2]).toMatchObject({ toolCallId: messages[1].toolCalls[0].id, content: '{"booked":true}' });
  },
);

test.each([
  ['an uninterruptible line', { greeting: { text: LONG_REPLY, interruptible: false } }],
  ['an agent without barge-in', { greeting: LONG_REPLY, bargeIn: { enabled: false } }],
])('%s plays to its end, and what the caller said is answered after it', async (_, settings) => {
  const call = new FakeCall({ settings });
  await call.wait(1000);
  await call.ask('Wait, stop.');
  expect(call.history).toEqual([agent(LONG_REPLY), user('Wait, stop.'), agent('All right.')]);
  expect(call.line.clears).toEqual([]);
});

test('words that stopped a reply are answered even if STT takes them back', async () => {
  const call = talker();
  await intoReply(call, 1000);
  await call.sound(300);
  call.stt.stream.interim('wait');
  await call.wait(260);
  call.stt.stream.final('');
  await call.untilQuiet();
  expect(call.said.at(-1)).toBe('Go ahead.');
});
