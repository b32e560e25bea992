import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { KvCache } from '../src/chat/kv-cache.ts';
import { PrefixCache } from '../src/chat/prefix-cache.ts';
import { chatPrompt } from '../src/chat/prompt.ts';

describe('the prompt', () => {
  const encode = (text) => [...Buffer.from(text)];
  const render = (messages, maxTokens) =>
    Buffer.from(chatPrompt(messages, encode, maxTokens))
      .toString()
      .replaceAll('\x01', '<')
      .replaceAll('\x02', '>');
  const system = { role: 'system', content: 'Be brief.' };
  const turns = (count) => Array.from({ length: count }, (_, i) => ({ role: 'user', content: `turn ${i + 10}` }));

  test('is ChatML', () => {
    expect(render([system, ...turns(1)], 99)).toBe('<system\nBe brief.>\n<user\nturn 10>\n<assistant\n');
  });

  test('keeps the instructions and the newest turns, and the same start from one turn to the next', () => {
    const prompt = render([system, ...turns(30)], 300);
    expect(prompt.length).toBeLessThanOrEqual(300);
    expect(prompt).toMatch(/^<system\nBe brief.>\n<user\nturn 26.*turn 39>\n<assistant\n$/s);
    expect(render([system, ...turns(31)], 300).slice(0, 200)).toBe(prompt.slice(0, 200));
  });

  test('refuses instructions that leave no room', () => {
    expect(() => render([system, ...turns(1)], 30)).toThrow(/Shorten the instructions/);
  });
});

describe('the prefix pool', () => {
  const shape = { slots: 2, heads: 2, headSize: 1 };
  // Like real keys, each value depends on its row and on every token up to its own.
  const valueAt = (row, tokens, position) =>
    tokens.slice(0, position + 1).reduce((hash, t) => (hash * 7 + t) % 9973, row);

  function fill(cache: KvCache, prompt) {
    const start = cache.tokens.length;
    const rest = prompt.slice(start);
    cache.reserve(rest.length);
    cache.append(
      rest,
      Float32Array.from([0, 1, 2, 3].flatMap((row) => rest.map((_, i) => valueAt(row, prompt, start + i)))),
    );
    return cache;
  }

  test('gives each prompt exactly its own values, whatever other conversations came before', () => {
    const edits = fc.array(fc.tuple(fc.nat(150), fc.array(fc.nat(2), { minLength: 1, maxLength: 70, size: 'max' })));
    const property = fc.property(edits, (all) => {
      const pool = new PrefixCache(shape, 6000);
      let prompt = [];
      for (const [kept, added] of all) {
        prompt = [...prompt.slice(0, kept), ...added];
        const cache = pool.open(prompt);
        expect(cache.tokens.length).toBeLessThan(prompt.length);
        pool.keep(fill(cache, prompt), prompt.length);
        const room = cache.slotDims[2];
        expect([...cache.slot(1).subarray(room, room + prompt.length)]).toEqual(
          prompt.map((_, i) => valueAt(3, prompt, i)),
        );
      }
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test('keeps one entry for each conversation, and drops the oldest when full', () => {
    const pool = new PrefixCache(shape, 2 * new KvCache(shape).byteLength);
    const turn = (prompt) => pool.keep(fill(pool.open(prompt), prompt), prompt.length);
    for (const prompt of [
      [9, 1],
      [9, 2],
      [9, 2, 2],
      [9, 2, 2, 2],
    ])
      turn(prompt);
    expect(pool.open([9, 1, 5]).tokens).toEqual([9, 1]);
    turn([9, 3]);
    expect(pool.open([9, 1, 5]).tokens).toEqual([9]);
  });
});
