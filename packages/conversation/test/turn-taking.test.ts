import { jest } from '@jest/globals';
import { FakeCall } from '@trunkline/conversation/testing';
import { prepareForms } from '../src/forms/parsers.ts';
import { languageOf } from '../src/languages/index.ts';
import { RouteTable } from '../src/routing/route-table.ts';
import { completenessOf } from '../src/turns/completeness.ts';
import { agent, bookingTool, callerSaid, responseMs, user } from './support.ts';

test('a short yes that the VAD misses gets exactly one reply', async () => {
  const call = new FakeCall({ settings: { greeting: 'Shall I book it? Say yes or no.' } });
  await call.untilQuiet();
  await call.wait(400);
  call.stt.stream.final('Yes.');
  await call.wait(4000);
  expect(call.history.slice(1)).toEqual([user('Yes.'), agent('All right.')]);
});

test.each([
  ['en', ['My number is', '415.', '555.', '0134.']],
  ['en', ['four one five.', 'five five five.', 'oh one three four.']],
  ['ko', ['제 번호는', '공일공.', '일이삼사.', '오육칠팔입니다.']],
])('a number dictated in %s with 700 ms pauses is one turn: %j', async (language, parts) => {
  const call = new FakeCall({ settings: { language } });
  for (const part of parts) {
    await call.say(part);
    await call.wait(700);
  }
  await call.untilQuiet();
  expect(callerSaid(call)).toEqual([parts.join(' ')]);
  expect(call.said).toHaveLength(1);
});

test('a second final transcript after the turn was taken joins it, and one reply is heard', async () => {
  const call = new FakeCall({
    answers: ({ messages }) => `You said ${messages.at(-1).content}`,
    settings: { turnTaking: { speculate: false } },
  });
  await call.say('A table please.');
  await call.until(() => callerSaid(call).length === 1);
  await call.wait(300);
  call.stt.stream.final('For two.');
  await call.untilQuiet();
  expect(call.history).toEqual([user('A table please. For two.'), agent('You said A table please. For two.')]);
});

// The last delay is how long a backup STT takes when the first STT hangs.
test.each([60, 250, 900, 1300])(
  'the newest words are answered without delay when they trail the speech by %i ms',
  async (ms) => {
    const call = new FakeCall();
    await call.sound(500);
    call.stt.stream.interim('A table.');
    await call.sound(500);
    await call.wait(ms);
    call.stt.stream.final('A table for two.');
    const transcribedAt = call.clock.now();
    await call.untilQuiet();
    expect(call.llm.requests.map(({ messages }) => messages)).toEqual([[user('A table for two.')]]);
    expect(call.line.played[0].at - transcribedAt).toBeLessThanOrEqual(320);
  },
);

test('an interim transcript is answered if its final one is late, and not again when that comes', async () => {
  const call = new FakeCall();
  await call.sound(500);
  call.stt.stream.interim('A table for two.');
  await call.until(() => call.line.playing, 2000);
  call.stt.stream.final('A table for two.');
  await call.wait(3000);
  expect(call.history).toEqual([user('A table for two.'), agent('All right.')]);
});

test('a final transcript that never comes costs the next turn no words', async () => {
  const call = new FakeCall();
  await call.sound(500);
  call.stt.stream.interim('A table for two.');
  await call.untilQuiet();
  await call.ask('Do you have parking?');
  expect(callerSaid(call)).toEqual(['A table for two.', 'Do you have parking?']);
});

test('a mumble does not put off the idle prompt', async () => {
  const call = new FakeCall();
  await call.wait(5000);
  await call.sound(600);
  await call.until(() => call.line.playing);
  expect(call.clock.now()).toBeLessThan(10_200);
});

test('a turn is forced at 30 s when music keeps the VAD on, and the audio kept stays bounded', async () => {
  const call = new FakeCall();
  await call.sound(100);
  call.stt.stream.final('Please hold.', false);
  await call.sound(29_000);
  expect(callerSaid(call)).toEqual([]);
  await call.sound(6000);
  expect(call.history).toEqual([user('Please hold.'), agent('All right.')]);
  expect(call.session.suspend().unheard.length).toBeLessThanOrEqual(30 * 8000);
});

test('words are answered over a noise that keeps the VAD on', async () => {
  const call = new FakeCall();
  await call.say('A table please.');
  await call.sound(4500);
  expect(call.said).toEqual(['All right.']);
});

test('a turn ends on a line that sends nothing in silence', async () => {
  const call = new FakeCall();
  await call.say('A table please.');
  call.session.hear = () => {};
  await call.until(() => call.line.playing, 1500);
  expect(callerSaid(call)).toEqual(['A table please.']);
});

test('patience and the finer settings decide how long a pause may be', async () => {
  const waits = [];
  for (const turnTaking of [
    { patience: 'low' },
    {},
    { patience: 'high' },
    { patience: 'low', unsureSilenceMs: 2000 },
  ]) {
    waits.push(await responseMs(new FakeCall({ settings: { turnTaking } }), 'a table tonight'));
  }
  expect(waits.map((ms) => Math.round(ms / 100) * 100)).toEqual([400, 700, 1200, 2000]);
});

describe('the turn model', () => {
  const withModel = (finished) => {
    const turnModel = { finished: jest.fn(finished) };
    return Object.assign(new FakeCall({ agent: { turnModel } }), { turnModel });
  };

  test.each([
    ['shortens the wait for a turn that sounds finished', async () => 0.9, 0, 500],
    ['lengthens it for one that does not', async () => 0.1, 1500, 1700],
    ['leaves it to the timer when it hangs', () => new Promise(() => {}), 700, 900],
    ['leaves it to the timer when it fails', () => Promise.reject(new Error('busy')), 700, 900],
  ])('%s', async (_, finished, atLeast, atMost) => {
    const call = withModel(finished);
    const ms = await responseMs(call, 'a table tonight');
    expect(ms).toBeGreaterThanOrEqual(atLeast);
    expect(ms).toBeLessThanOrEqual(atMost);
    expect(call.turnModel.finished).toHaveBeenCalledTimes(1);
  });

  test('is not asked when the words leave no doubt', async () => {
    const call = withModel(async () => 0.5);
    for (const text of ['Yes', 'Are you open?', 'I would like a', 'A table for two.']) await call.ask(text);
    expect(call.turnModel.finished).toHaveBeenCalledTimes(0);
  });

  test("is not asked about a service's interim words", async () => {
    const call = withModel(async () => 0.5);
    await responseMs(call, 'A table for two.', 'a table for two');
    expect(call.turnModel.finished).toHaveBeenCalledTimes(0);
  });

  const form = { examples: ['Book a table'], collect: { note: { type: 'text', ask: 'Anything to note?' } } };
  test.each([
    ['a pattern takes it', { pattern: /reserve/ }, 0, 700, 900],
    ['it asks for a form', form, 0.9, 700, 900],
    ['it is unlike the examples of a form', form, 0.1, 1500, 1700],
    ['a function takes every turn', { when: () => true }, 0, 1500, 1700],
  ])('makes a sentence that sounds unfinished wait by whether %s', async (_, route, confidence, atLeast, atMost) => {
    const classifier = { classify: async () => ({ name: 'booking', confidence, lead: confidence }) };
    const routes = new RouteTable([{ name: 'booking', ...route }], classifier);
    await prepareForms(routes, 'en');
    const call = new FakeCall({ agent: { routes, turnModel: { finished: async () => 0.1 } } });
    // With no interim words, the STT is one whose full stops are distrusted.
    const ms = await responseMs(call, 'I want to reserve a table.', '');
    expect(ms).toBeGreaterThanOrEqual(atLeast);
    expect(ms).toBeLessThanOrEqual(atMost);
  });

  const PASSAGE = { source: 'faq.md', heading: 'Parking', text: 'There is a car park.' };
  test.each([
    ['its files answer it', { fixed: true, search: async () => [PASSAGE] }, 700, 900],
    ['its files do not', { fixed: true, search: async () => [] }, 1500, 1700],
    ["only the user's own search could tell", { search: async () => [PASSAGE] }, 1500, 1700],
  ])('makes a request that sounds unfinished wait by whether %s', async (_, knowledge, atLeast, atMost) => {
    const turnModel = { finished: async () => 0.1 };
    const call = new FakeCall({ agent: { knowledge: { timeoutMs: 1000, ...knowledge }, turnModel } });
    const ms = await responseMs(call, 'I need somewhere to park.', '');
    expect(ms).toBeGreaterThanOrEqual(atLeast);
    expect(ms).toBeLessThanOrEqual(atMost);
  });

  test.each([
    ['an ordinary sentence', 'I need somewhere to park.', false, true],
    ['a sentence with digits', 'It begins 4111 and I need to park.', false, false],
    ['a secret that a form asks for', 'I need somewhere to park.', true, false],
  ])('searches the knowledge for %s only if it may be kept', async (_, text, secret, searched) => {
    const questions = [];
    const search = async ({ question, want }) => {
      if (want === 'answer') questions.push(question);
      return [];
    };
    const verify = { collect: { phrase: { type: 'text', ask: 'Your pass phrase?' } }, verify: 'find' };
    const routes = new RouteTable([{ name: 'account', pattern: /account/, ...verify }]);
    await prepareForms(routes, 'en');
    const [knowledge, turnModel] = [{ fixed: true, timeoutMs: 1000, search }, { finished: async () => 0.1 }];
    const call = new FakeCall({ agent: { routes, knowledge, turnModel } });
    if (secret) await responseMs(call, 'My account.', '').then(() => call.untilQuiet());
    await responseMs(call, text, '');
    expect(questions.includes(text)).toBe(searched);
  });
});

describe('a reply begun on an interim transcript', () => {
  const outcomes = (call) => call.eventsOf('speculation').map(({ outcome }) => outcome);

  test('comes sooner when the transcript is right, and no later when it is wrong', async () => {
    const plain = await responseMs(
      new FakeCall({ settings: { turnTaking: { speculate: false } } }),
      'A table for two.',
    );
    const right = new FakeCall();
    const wrong = new FakeCall();
    expect(await responseMs(right, 'A table for two.', 'a table for two')).toBeLessThan(plain - 150);
    expect(await responseMs(wrong, 'A table for two.', 'A table for you.')).toBe(plain);
    expect([outcomes(right), outcomes(wrong)]).toEqual([['used'], ['discarded']]);
    expect(wrong.llm.requests.at(-1).messages).toEqual([user('A table for two.')]);
  });

  test('runs no tool and makes no sound if the caller goes on', async () => {
    const call = new FakeCall({
      answers: [{ text: 'Booking.', toolCalls: [{ name: 'book' }], firstTokenMs: 20 }, 'Which day?'],
    });
    const runs = bookingTool(call, 0);
    await call.say('book it');
    await call.wait(500);
    await call.ask('but not today.');
    expect(runs).toEqual([]);
    expect(call.history).toEqual([user('book it but not today.'), agent('Which day?')]);
  });
});

test.each([
  ['en', 'yes', 'finished'],
  ['en', 'What is it for?', 'finished'],
  ['en', 'At 7:30.', 'finished'],
  ['en', 'A table for four.', 'finished'],
  ['en', 'I would like a.', 'unfinished'],
  ['en', 'Eight, zero, five. Three, big, two.', 'unfinished'],
  ['en', 'For two at seven.', 'finished'],
  ['en', 'Friday,', 'unsure'],
  ['en', 'My name is', 'unfinished'],
  ['en', 'A half past.', 'unfinished'],
  ['en', 'tomorrow evening', 'unsure'],
  ['ko', '네', 'finished'],
  ['ko', '예약하고 싶어요', 'finished'],
  ['ko', '내일 저녁에 가고 싶은데', 'unfinished'],
  ['ko', '제 이름은.', 'unfinished'],
  ['ja', '予約したいです。', 'finished'],
  ['nl', 'ik wil graag', 'unsure'],
])('in %s, "%s" is %s', (language, text, expected) => {
  expect(completenessOf(text, languageOf(language))).toBe(expected);
});
