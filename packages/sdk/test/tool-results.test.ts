import { ToolError, tool, z } from '@trunkline/sdk';
import fc from 'fast-check';
import { toJson } from '../../conversation/src/tools/to-json.ts';
import { calling, callTo, resultsOf } from './call.ts';

const fail = () => {
  throw new Error('no');
};
const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, 'end');
const outcomesOf = (call) => call.eventsOf('tool_finished').map(({ outcome }) => outcome);

function cycle() {
  const payment = { id: 7, account: {} };
  payment.account.last = payment;
  return payment;
}

const SHARED = { id: 1 };
const TRUNCATED = { truncated: expect.any(String) };

test.each([
  ['a BigInt', () => ({ cents: 12345678901234567890n }), { cents: '12345678901234567890' }],
  ['a cycle', cycle, { id: 7, account: { last: '[circular]' } }],
  ['one object twice', () => [SHARED, SHARED], [SHARED, SHARED]],
  [
    'a getter that throws',
    () => Object.defineProperty({ id: 7 }, 'lazy', { enumerable: true, get: fail }),
    { id: 7, lazy: '[unreadable]' },
  ],
  ['a toJSON that throws', () => ({ id: 7, at: { toJSON: fail } }), { id: 7, at: '[unreadable]' }],
  ['a proxy that throws', () => new Proxy({}, { ownKeys: fail }), '[unreadable]'],
  ['a Map of Sets', () => new Map([[4n, new Set(['a'])]]), { 4: ['a'] }],
  ['an Error', () => ({ warning: new RangeError('late') }), { warning: { name: 'RangeError', message: 'late' } }],
  ['a function', () => fail, null],
  [
    'a deep value',
    () => nested(100_000, (inner) => [inner]),
    Array.from({ length: 64 }).reduce((inner) => [inner], '[too deep]'),
  ],
  ['a value that doubles at every level', () => nested(50, (inner) => ({ a: inner, b: inner })), TRUNCATED],
  ['a huge sparse array', () => new Array(2 ** 32 - 1), TRUNCATED],
  ['a huge text many times over', () => new Array(10_000).fill('x'.repeat(1e6)), TRUNCATED],
])('a tool that returns %s has succeeded', async (_, run, shown) => {
  const call = callTo(() => ({ tools: { pay: tool({ description: 'Pays', run }) } }), {
    answers: [calling('pay'), 'Paid.'],
  });
  await call.ask('Pay it.');
  expect([outcomesOf(call), resultsOf(call.llm), call.said]).toEqual([['ok'], [shown], ['Paid.']]);
});

test('a result that JSON can hold is shown as JSON.stringify shows it', () => {
  const anything = fc.anything({
    withDate: true,
    withBoxedValues: true,
    withNullPrototype: true,
    withSparseArray: true,
  });
  fc.assert(
    fc.property(anything, (value) => {
      expect(JSON.stringify(toJson(value))).toBe(JSON.stringify(value) ?? 'null');
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([[{ error: null }], [{ error: 'none' }], [{ outcome: 'unknown', id: 7 }]])(
  'a success shaped like %j is still one when a route reads it back after a crash',
  async (result) => {
    const seen = [];
    let runs = 0;
    const call = callTo((fake) => ({
      tools: { pay: tool({ description: 'Pays', run: () => ++runs && result }) },
      routes: {
        pay: {
          pattern: 'Pay',
          async run(turn) {
            seen.push(await turn.tool('pay').catch(() => 'failed'));
            await fake.clock.sleep(500);
            turn.say('Paid.');
          },
        },
      },
    }));
    await call.say('Pay it.');
    await call.until(() => seen.length === 1);
    call.crash();
    await call.until(() => seen.length === 2);
    expect([seen, runs]).toEqual([[result, result], 1]);
  },
);

const withCause = (code) => new TypeError('fetch failed', { cause: Object.assign(new Error(code), { code }) });

test.each([
  ['says that its outcome is unknown', new ToolError('Lost', { outcome: 'unknown' }), 'unknown', true],
  ['loses its connection', withCause('UND_ERR_SOCKET'), 'unknown', true],
  ['times out its own request', new DOMException('Too slow', 'TimeoutError'), 'unknown', true],
  ['fails and asks for the same key', new ToolError('Half done', { keepKey: true }), 'error', true],
  ['is refused a connection', withCause('ECONNREFUSED'), 'error', false],
  ['is declined', new Error('Declined'), 'error', false],
])('the retry of a tool that %s, after a move and with its keys in another order', async (_, error, outcome, same) => {
  const keys = [];
  const run = (_input, { idempotencyKey }) => (keys.push(idempotencyKey) === 1 ? Promise.reject(error) : 'ok');
  const parameters = z.object({ amount: z.object({ cents: z.int(), currency: z.string() }) });
  const call = callTo(() => ({ tools: { pay: tool({ description: 'Pays', parameters, run }) } }), {
    answers: [
      calling('pay', { amount: { cents: 500, currency: 'GBP' } }),
      'Shall I try again?',
      calling('pay', { amount: { currency: 'GBP', cents: 500 } }),
      'Paid.',
    ],
  });
  await call.ask('Pay it.');
  call.move();
  await call.ask('Try it again.');
  expect([outcomesOf(call), keys[0] === keys[1]]).toEqual([[outcome, 'ok'], same]);
});
