import { RouteTable } from '@trunkline/conversation';
import { FakeCall } from '@trunkline/conversation/testing';
import { callerSaid } from './support.ts';

/** A call that has just been asked for digits, and whose 0 otherwise asks for the operator. */
async function askedForDigits(request = {}) {
  const entries = [];
  const run = async (turn) => {
    entries.push(await turn.collectDigits({ prompt: 'Your number?', ...request }));
    turn.say('Thank you.');
  };
  const routes = new RouteTable([
    { name: 'order', pattern: /order/, run },
    { name: 'operator', key: '0', say: 'The operator.' },
  ]);
  const call = new FakeCall({ agent: { routes } });
  await call.say('My order.');
  await call.until(() => call.eventsOf('awaiting_keys').length > 0);
  const press = async (keys) => {
    for (const key of keys) {
      await call.wait(300);
      call.session.pressed(key);
    }
  };
  return { call, entries, press };
}

async function expectEntry({ call, entries }, digits) {
  await call.wait(1000);
  await call.untilQuiet();
  expect([entries, callerSaid(call), call.said]).toEqual([[digits], ['My order.'], ['Your number? Thank you.']]);
}

test.each([
  ['four, five', 0],
  ['four, five', 1500],
  ['4 5', 4000],
  ['where is it', 1000],
])('a caller who mutters %j and keys on %d ms later keeps the entry', async (words, ms) => {
  const asked = await askedForDigits();
  await asked.press('123');
  await asked.call.wait(1000);
  await asked.call.say(words);
  await asked.call.wait(ms);
  await asked.press('450#');
  await expectEntry(asked, '123450');
});

test('a caller who reads each digit aloud, the last one after its key, keeps the entry', async () => {
  const asked = await askedForDigits({ length: 3 });
  for (const [key, word] of ['one', 'two', 'zero'].map((word, i) => ['120'[i], word])) {
    await asked.press(key);
    await asked.call.wait(100);
    await asked.call.say(word);
  }
  await expectEntry(asked, '120');
});

test('"okay" before the first key does not end the entry', async () => {
  const asked = await askedForDigits();
  await asked.call.say('Okay.');
  await asked.call.wait(1200);
  await asked.press('10#');
  await expectEntry(asked, '10');
});

test.each([
  ['', 'I do not have it.', {}, 1000],
  ['', 'Four.', { length: 1 }, 2000],
  ['123', 'Never mind.', {}, 3000],
  ['123', 'four five six', {}, 6000],
])('a caller who keys %j and then says %j instead is answered', async (keys, words, request, withinMs) => {
  const { call, entries, press } = await askedForDigits(request);
  await press(keys);
  await call.wait(keys && words.startsWith('four') ? 1000 : 0);
  await call.say(words);
  await call.until(() => call.line.playing, withinMs);
  await call.untilQuiet();
  expect([entries, callerSaid(call).at(-1), call.said.at(-1)]).toEqual([[undefined], words, 'All right.']);
});

test('the rest of an entry that was given up fires no route, and a later key does', async () => {
  const { call, entries, press } = await askedForDigits();
  await press('123');
  await call.say('Where has it gone?');
  await call.until(() => entries.length > 0);
  await press('45678900#');
  await call.untilQuiet();
  expect(call.said).not.toContain('The operator.');
  await press('0');
  await call.untilQuiet();
  expect(call.said.at(-1)).toBe('The operator.');
});
