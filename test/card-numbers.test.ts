import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from './support/cluster.ts';
import { startDialling } from './support/outbound.ts';
import { startRedis } from './support/redis.ts';
import { ask, configFor, dial, lastHistory, spoken, startProviders, withCleanUp } from './support/rig.ts';
import { startTwoNodes } from './support/two-nodes.ts';
import { until } from './support/until.ts';
import { startWebhookReceiver } from './support/webhook-receiver.ts';

// In words, which no time or id in a store can match by chance.
const GROUPS = ['Four five three nine.', 'One four eight eight.', 'Zero three four three.', 'Six four six seven.'];
const ANY_GROUP = /.{0,80}(?:five three|four eight|three four|six four).{0,40}/gi;

/** A caller who says each line that they are given, and an agent that repeats it. */
function parrot() {
  let line = '';
  return {
    script: { transcript: () => line, reply: ({ messages }) => `So, ${messages.at(-1).content}` },
    /** Resolves once the reply is on record. */
    async say(cluster, caller, text) {
      const replies = async () => spoken(await cluster.get(`/v1/calls/${caller.callId}`), 'agent_said').length;
      const before = await replies();
      line = text;
      await ask(caller);
      await until(async () => (await replies()) > before);
    },
  };
}

/** The peak of one channel of a telephone recording while a line was spoken. */
function peakDuring(wav, { type, atMs, speech }) {
  const from = atMs - speech.startedAgoMs;
  let peak = 0;
  for (let at = 44 + 32 * from; at < Math.min(wav.length, 44 + 32 * (from + speech.durationMs)); at += 4)
    peak = Math.max(peak, wav.readInt16LE(at + (type === 'agent_said' ? 2 : 0)));
  return peak;
}

test.concurrent(
  'a card that is read out in groups, across a restart, is in no store, log, webhook or recording',
  withCleanUp(async (own) => {
    const { script, say } = parrot();
    const providers = own(await startProviders(script));
    // The append-only file keeps every value that Redis was ever given.
    const redis = own(await startRedis(['appendonly yes', 'appendfsync always']));
    const receiver = own(await startWebhookReceiver());
    const records = { recording: true, webhooks: [receiver.config] };
    const log = { level: 'debug', transcripts: true };
    const cluster = own(await startCluster(configFor(providers, { records, log, redisUrl: redis.url })));
    await Promise.all([cluster.untilSpare(), cluster.get('/v1/records')]);
    const caller = await dial(own, cluster);
    const lines = ['Good evening.', ...GROUPS.slice(0, 2), GROUPS.slice(2).join(' '), 'That is all.', 'Try 4821.'];
    const views = [];
    for (const [index, line] of lines.entries()) {
      // The recording stays muted for half a second after a card's line is on record, and a question is hardly longer.
      if (line === 'That is all.') await sleep(1000);
      await say(cluster, caller, line);
      views.push(await cluster.get(`/v1/calls/${caller.callId}`), await cluster.get('/v1/calls'));
      if (index === 2) expect((await cluster.cli('restart')).code).toBe(0);
    }
    await caller.hangUp();
    const { record } = await until(() => receiver.deliveries[0]);

    expect(lastHistory(providers).filter((_, index) => index % 2 === 0)).toEqual(lines);
    expect(spoken(record, 'caller_said')).toEqual([
      'Good evening.',
      ...Array(3).fill('[card].'),
      'That is all.',
      'Try 4821.',
    ]);
    const folder = join((await redis.cli('config', 'get', 'dir')).split('\n')[1], 'appendonlydir');
    const inRedis = readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), 'latin1'))
      .join();
    expect(inRedis).toContain('Good evening.');
    expect([inRedis, cluster.output, JSON.stringify([views, record])].join().match(ANY_GROUP)).toBeNull();

    const file = join(cluster.folder, `data/recordings/${caller.callId}.wav`);
    await until(() => Math.abs(statSync(file).size / 32 - record.durationMs) < 1000);
    const said = record.events.filter(({ type }) => type === 'caller_said' || type === 'agent_said');
    const loudness = () => said.map((event) => peakDuring(readFileSync(file), event));
    const audible = said.map(({ text }) => !text.includes('[card]'));
    await until(() => {
      const peaks = loudness();
      expect(said.filter((_, index) => audible[index] && peaks[index] <= 1000)).toEqual([]);
      return true;
    });
    expect(loudness().map((peak) => peak > 0)).toEqual(audible);
  }),
  120_000,
);

test.concurrent(
  'another node goes on with a card that is half said',
  withCleanUp(async (own) => {
    const { script, say } = parrot();
    const providers = own(await startProviders(script));
    const cluster = await startTwoNodes(own, configFor(providers));
    const caller = await dial(own, cluster);
    await until(async () => (await cluster.nodes[0].get('/v1/calls')).length === 1);
    const [owner, other] = await cluster.ownerFirst(caller);
    const halves = [GROUPS.slice(0, 2).join(' '), GROUPS.slice(2).join(' ')];
    await say(owner, caller, halves[0]);
    owner.process.kill('SIGTERM');
    await until(async () => (await cluster.callsOn(other)).length === 1);
    await say(other, caller, halves[1]);
    await caller.hangUp();
    expect(spoken(await other.record(caller.callId), 'caller_said')).toEqual(['[card].', '[card].']);
    expect(lastHistory(providers).filter((_, index) => index % 2 === 0)).toEqual(halves);
  }),
  120_000,
);

test.concurrent(
  "a warm transfer's person hears what the redact hook keeps from the stores, and no card number",
  withCleanUp(async (own) => {
    const briefing = `Lovelace paid with ${GROUPS.join(' ')}`;
    const desk = '+12025550101';
    const voiced = [];
    const agent = { transfers: { desk }, routes: { person: { key: 0, transfer: 'desk', briefing } } };
    const { cluster, pickedUp } = await startDialling(own, {
      script: { onSpeak: (text) => voiced.push(text) },
      config: { agent },
      code: `export default (config) => {
        config.agents.default.hooks = { redact: (text) => text.replace('Lovelace', '[name]') };
        return config;
      };`,
    });
    (await dial(own, cluster)).press('0');
    const person = await pickedUp(desk);
    await person.waitForReply();
    const live = await cluster.get('/v1/calls');
    person.press('1');
    expect(live.find(({ id }) => id === person.callId).briefing).toBe('[name] paid with [card].');
    expect(voiced.join(' ')).toMatch(/Lovelace paid with \W?card/);
    const stored = JSON.stringify([live, await cluster.record(person.callId)]);
    expect([stored.includes('Lovelace'), (stored + voiced.join()).match(ANY_GROUP)]).toEqual([false, null]);
  }),
  120_000,
);
