import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildRecord, recordsConfig } from '@trunkline/records';
import fc from 'fast-check';
import { newCall } from '../../cluster/test/nodes.ts';
import { costOf } from '../src/cost.ts';
import { deletionEntry, jobEntry, recordEntry, recordKey } from '../src/database/entry.ts';
import { RecordStore } from '../src/database/record-store.ts';
import { newJob } from '../src/jobs/job.ts';
import { recordOf } from './jobs-node.ts';

const folder = mkdtempSync(join(tmpdir(), 'trunkline-archive-'));
const newArchive = () => new RecordStore(mkdtempSync(join(folder, 'node-')));
afterAll(() => rmSync(folder, { recursive: true }));

describe('a record', () => {
  const info = newCall();
  const seconds = (amount) => ({ stage: 'stt', provider: 'deepgram', unit: 'seconds', amount });
  const tokens = { stage: 'llm', provider: 'openai', unit: 'inputTokens', amount: 2_000 };
  const events = [
    { atMs: 1, type: 'caller_said', text: 'A table' },
    { atMs: 2, type: 'tool_started', id: 'a', name: 'book', arguments: { people: 2 } },
    { atMs: 7, type: 'tool_finished', id: 'a', name: 'book', outcome: 'ok', result: 'booked' },
    { atMs: 8, type: 'turn', route: 'llm', timings: { speechEndToAudioMs: 600 } },
    { atMs: 9, type: 'agent_said', text: 'It is', interrupted: true },
    { atMs: 10, type: 'usage', usage: [seconds(20), tokens] },
    { atMs: 11, type: 'tool_started', id: 'a', name: 'cancel', arguments: {} },
    { atMs: 12, type: 'usage', usage: [seconds(10)] },
  ];
  const ending = { reason: 'transferred', transferTo: '+15550111' };
  const record = buildRecord({ info, epoch: 2, events, checkpoint: 'x' }, ending, {
    node: 'n',
    endedAt: info.startedAt + 60_000,
  });

  test('is made from the events', () => {
    expect(record).toEqual({
      ...info,
      ...{ version: 1, epoch: 2, node: 'n', endedAt: info.startedAt + 60_000, durationMs: 60_000 },
      ...{ endReason: 'transferred', transferTo: '+15550111', events },
      transcript: [
        { speaker: 'caller', text: 'A table', atMs: 1 },
        { speaker: 'agent', text: 'It is', atMs: 9, interrupted: true },
      ],
      timings: [{ atMs: 8, route: 'llm', speechEndToAudioMs: 600 }],
      tools: [
        { name: 'book', arguments: { people: 2 }, atMs: 2, outcome: 'ok', result: 'booked', durationMs: 5 },
        { name: 'cancel', arguments: {}, atMs: 11, outcome: 'unknown' },
      ],
      usage: [seconds(30), tokens],
    });
  });

  test('costs what has a price, and names what has none', () => {
    expect(costOf(record, {})).toBeUndefined();
    expect(costOf(record, { deepgram: { audioPerMinute: 0.01 }, openai: { perMillionInputTokens: 0.5 } })).toEqual({
      total: 0.006,
      items: [
        { provider: 'deepgram', unit: 'seconds', cost: 0.005 },
        { provider: 'openai', unit: 'inputTokens', cost: 0.001 },
      ],
      unpriced: [{ provider: 'twilio', unit: 'callSeconds' }],
    });
  });
});

describe('search', () => {
  const archive = newArchive();
  const records = [
    recordOf('A table at the Café for two', { id: 'english', from: '+442079460123', parameters: { order: 'AB-778' } }),
    recordOf('내일 저녁 예약을 하고 싶어요', { id: 'korean', agent: 'seoul' }),
    recordOf('明日の予約をお願いします', { id: 'japanese', endReason: 'transferred' }),
    recordOf('मुझे टेबल चाहिए', { id: 'hindi' }),
  ];
  archive.write(records.map(recordEntry));
  const found = (query) => archive.calls.list(query).items.map(({ id }) => id);

  test.each([
    ['TABLE cafe', ['english']],
    ['tab', ['english']],
    ['a table', ['english']],
    ['table 예약', []],
    ['예약', ['korean']],
    ['予約', ['japanese']],
    ['टेबल', ['hindi']],
    ['+44 20 7946 0123', ['english']],
    ['(020) 7946-0123', ['english']],
    ['7946', ['english']],
    ['ab-778', ['english']],
    ['table OR 예약', []],
    ['"table', ['english']],
    ['* -', []],
  ])('%s finds %j', (search, ids) => {
    expect(found({ search })).toEqual(ids);
  });

  test('filters narrow it', () => {
    expect(found({ agent: 'seoul' })).toEqual(['korean']);
    expect(found({ endReason: 'transferred', search: '予約' })).toEqual(['japanese']);
    expect(found({ agent: 'seoul', search: 'table' })).toEqual([]);
  });

  test('no text is syntax', () => {
    const piece = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 3 }),
      fc.constantFrom(...'"*():^-+ \0', 'NEAR', 'text'),
    );
    const searches = fc.array(piece).map((pieces) => pieces.join(''));
    fc.assert(
      fc.property(searches, (search) => Array.isArray(found({ search }))),
      { seed: 1, numRuns: 500 },
    );
  });

  test.each([{ limit: 0 }, { limit: 201 }, { limit: 1.5 }, { cursor: '1 OR 1' }, { search: 'x'.repeat(201) }])(
    'refuses %j',
    (query) => expect(() => found(query)).toThrow(Object.keys(query)[0]),
  );
});

test('pages hold each record and failure once, newest first, though many end together', () => {
  const archive = newArchive();
  const records = Array.from({ length: 25 }, (_, i) => recordOf('hello', { endedAt: 1_000 + (i % 3) }));
  const failures = records.map((record) => jobEntry({ ...newJob(record, 'crm'), state: 'failed', at: record.endedAt }));
  archive.write([...records.map(recordEntry), ...failures]);
  const walk = (list, cursor?) => {
    const { items, next } = list({ cursor, limit: 5 });
    return next ? [...items, ...walk(list, next)] : items;
  };
  for (const list of [
    (query) => archive.calls.list(query),
    (query) => archive.calls.list({ ...query, search: 'hello' }),
    (query) => archive.jobs.failedWebhooks(query),
  ]) {
    const items = walk(list);
    expect(new Set(items.map(({ id }) => id)).size).toBe(25);
    expect(items.map((item) => item.endedAt ?? item.failedAt)).toEqual(
      records
        .map(({ endedAt }) => endedAt)
        .sort()
        .reverse(),
    );
  }
});

test('nodes agree, in whatever order they learn', () => {
  const archive = newArchive();
  const order = fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 5 });
  const property = fc.property(order, (indexes) => {
    const record = recordOf('hello');
    const job = newJob(record, 'crm');
    const history = [
      recordEntry(record),
      recordEntry({ ...record, summary: 'short' }),
      jobEntry(job),
      jobEntry({ ...job, step: 2 }),
      jobEntry({ ...job, step: 3, state: 'failed' }),
      deletionEntry(recordKey(record.id), record.id),
    ];
    archive.write(indexes.map((index) => history[index]));
    const deleted = indexes.includes(5);
    expect(archive.get(record.id)?.summary).toBe(deleted ? undefined : 'short');
    expect(archive.jobs.of(record.id).map(({ state }) => state)).toEqual(deleted ? [] : ['failed']);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a record outlasts its retention only while a webhook is pending', () => {
  const archive = newArchive();
  const [waiting, plain] = [recordOf('waiting', { endedAt: 1 }), recordOf('plain', { endedAt: 1 })];
  const job = newJob(waiting, 'crm');
  archive.write([recordEntry(waiting), recordEntry(plain), jobEntry(job)]);
  archive.expire(2, 10);
  expect(archive.calls.list({}).items).toMatchObject([{ id: waiting.id }]);
  archive.write([jobEntry({ ...job, step: 2, state: 'failed' })]);
  archive.expire(2, 10);
  expect([archive.calls.list({}).items, archive.jobs.failedWebhooks({}).items]).toEqual([[], []]);
});

const webhook = { url: 'https://example.com', secret: `whsec_${'A'.repeat(43)}=` };

test.each([
  [{ webhooks: [{ ...webhook, secret: 'hunter2' }] }, /openssl rand/],
  [{ webhooks: [{ ...webhook, url: 'https://me:pw@example.com' }] }, /credentials in headers/],
  [{ webhooks: [{ ...webhook, url: 'example.com' }] }, /URL/],
  [{ webhooks: [webhook, webhook] }, /name of its own/],
  [{ retention: 5 }, /retention/],
])('the config refuses %j', (config, message) => {
  expect(recordsConfig.safeParse(config).error?.message).toMatch(message);
});
