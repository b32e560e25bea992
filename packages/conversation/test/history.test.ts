import { FakeCall } from '@trunkline/conversation/testing';
import { History } from '../src/session/history.ts';
import { outcomeIn } from '../src/tools/outcome.ts';
import { agent, user } from './support.ts';

const INTRODUCTION = 'I am Mary and I am allergic to nuts.';
const MENU = { id: 'menu-7', dishes: 'soup, '.repeat(1500) };
const lookUp = { name: 'menu' };
const results = (messages) => messages.filter(({ role }) => role === 'tool').map(({ content }) => content);

const step = (id, result) => [
  { role: 'assistant', content: '', toolCalls: [{ id, name: 'menu', arguments: '{}' }] },
  { role: 'tool', toolCallId: id, content: JSON.stringify(result) },
];

test.each([
  ['one after another', [[lookUp], [lookUp], [lookUp]]],
  ['at once', [[lookUp, lookUp, lookUp]]],
])("three long results, %s, do not push out the caller's words", async (_, rounds) => {
  const answers = ['Noted.', ...rounds.map((toolCalls) => ({ toolCalls })), 'Soup.'];
  const call = new FakeCall({ answers, settings: { turnTaking: { speculate: false } } });
  call.agent.tools = [{ ...lookUp, description: '', parameters: {}, timeoutMs: 5000, run: async () => MENU }];
  for (const text of [INTRODUCTION, 'What is there?', 'Thank you.', 'And then?']) await call.ask(text);
  for (const { messages } of call.llm.requests) expect(messages[0]).toEqual(user(INTRODUCTION));
  const answered = call.llm.requests[rounds.length + 1].messages;
  for (const unread of results(answered).slice(-rounds.at(-1).length)) expect(unread.length).toBeGreaterThan(8000);
  const { messages } = call.llm.requests.at(-1);
  expect(JSON.stringify(messages).length).toBeLessThan(24_000);
  expect(results(messages).map((result) => result.includes('menu-7'))).toEqual([true, true, true]);
  expect(results(messages)[0].length).toBeLessThan(300);
});

test('a shortened result still tells how its call went, holds no half of a number, and stays as it is', () => {
  const long = `${'a '.repeat(88)}card 4111 1111 1111 1111 ${'b '.repeat(900)}`;
  const steps = [{ note: long }, { error: long }, { outcome: 'unknown', error: long }, { error: '', rows: long }];
  const history = new History([user('Pay.'), ...steps.flatMap((result, id) => step(`${id}`, result)), user('Well?')]);
  history.trim(2000);
  const once = results(history.messages('heard'));
  expect(once.map((result) => outcomeIn(result).outcome)).toEqual(['ok', 'error', 'unknown', 'ok']);
  expect(once.join()).not.toMatch(/\d/);
  history.trim(2000);
  expect(results(history.messages('heard'))).toEqual(once);
});

test('the oldest turns leave only when short results are not enough', () => {
  const talk = Array.from({ length: 20 }, (_, turn) => [user(`Question ${turn}?`), agent('Yes.')]).flat();
  const history = new History([...talk, user('Menu?'), ...step('1', MENU)]);
  history.trim(1000);
  const messages = history.messages('heard');
  expect(messages[0].role).toBe('user');
  expect(JSON.stringify(messages.slice(0, -2)).length).toBeLessThan(750);
  expect(messages.slice(-5)).toEqual([user('Question 19?'), agent('Yes.'), user('Menu?'), ...step('1', MENU)]);
});
