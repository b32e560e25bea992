import { setTimeout as sleep } from 'node:timers/promises';
import { encode, TELEPHONE } from '@trunkline/audio';
import {
  Caller,
  CallerAudio,
  type Dialer,
  ifHeard,
  percentiles,
  ServerMeter,
  twilioDialer,
} from '@trunkline/simulator';
import { SeededRandom } from '@trunkline/simulator/scenario';
import { GAP_MS, PAUSE_MS } from '../../packages/simulator/src/load/load-caller.ts';
import { startCluster } from '../../test/support/cluster.ts';
import { VOICES } from '../bookings/plans.ts';
import { voiced } from '../bookings/spoken-call.ts';
import type { CallsSize } from './calls.ts';
import { rounded, withEngine } from './engine.ts';

/** The callers begin over about a call's length, so that they are spread evenly over its turns. */
const RAMP_MS = 55_000;
const REPLY_TIMEOUT_MS = 10_000;

const QUESTIONS = [
  'What are your opening hours?',
  'Where can I leave my car?',
  'Do you have any vegetarian food?',
  'Can I bring my dog with me?',
  'How much does a main course cost?',
  'What is the address of the restaurant?',
  'Is there wheelchair access?',
  'Can I pay with a credit card?',
];
const each = (words: string, say: (word: string) => string) => words.split(' ').map(say);

/** What callers may say at each turn of a call. */
const TURNS: [kind: string, texts: string[]][] = [
  ['question', QUESTIONS],
  ['request', ['I would like to book a table.', 'Can I make a reservation, please?', 'I want to reserve a table.']],
  ['day', each('Wednesday Thursday Friday Saturday Sunday', (day) => `Next ${day}, please.`)],
  ['time', each('six seven eight', (hour) => `At ${hour} thirty in the evening.`)],
  ['people', each('two three four five six', (count) => `There will be ${count} of us.`)],
  ['name', each('Smith Johnson Garcia Miller Robinson Walker Murphy Wilson', (name) => `The name is ${name}.`)],
  ['yes', ['Yes, please.', 'Yes, that is right.']],
  ['question', QUESTIONS],
  ['goodbye', ['No, that is all. Goodbye.']],
];

interface Tally {
  readonly responses: { readonly kind: string; readonly voice: string; readonly ms: number }[];
  gappedReplies: number;
  unanswered: number;
  refused: number;
}

/** Places one call after another until `untilMs`, and counts the turns that end from `fromMs` on. */
async function keepCalling(
  dialer: Dialer,
  { voice, say }: { voice: string; say(texts: string[]): CallerAudio },
  [fromMs, untilMs]: readonly [number, number],
  tally: Tally,
): Promise<void> {
  const listen = (caller: Caller) => ifHeard(caller.waitForReply({ timeoutMs: REPLY_TIMEOUT_MS, quietMs: PAUSE_MS }));
  while (performance.now() < untilMs) {
    const caller = new Caller(dialer, { record: false });
    await caller.answered;
    if (caller.ending) return void tally.refused++;
    await listen(caller);
    for (const [kind, texts] of TURNS) {
      if (caller.ending || performance.now() > untilMs) break;
      const { endMs } = await caller.say(say(texts));
      if (endMs > untilMs) break;
      const reply = await listen(caller);
      if (!reply) tally.unanswered++;
      if (!reply || endMs < fromMs) continue;
      tally.responses.push({ kind, voice, ms: reply.responseMs });
      if (reply.longestGapMs > GAP_MS) tally.gappedReplies++;
    }
    await caller.hangUp();
  }
}

/** The demo as `trunkline serve` runs it with no config. The callers share the machine. */
export async function measureDemoCalls({ calls = 30, durationMs = 60_000 }: CallsSize): Promise<object[]> {
  const recordings = new Map<string, CallerAudio>();
  await withEngine(async (inference) => {
    const pace = new SeededRandom(0, 'pace');
    for (const voice of VOICES) {
      for (const text of new Set(TURNS.flatMap(([, texts]) => texts))) {
        const samples = await voiced(text, { voice, random: () => pace.fraction() }, { inference });
        recordings.set(voice + text, new CallerAudio(encode(TELEPHONE, samples)));
      }
    }
  });
  const cluster = await startCluster(null);
  try {
    const dialer = twilioDialer(cluster.webhookUrl, { authToken: cluster.gatewaySecrets.twilio });
    const meter = await ServerMeter.attach({ pids: [cluster.process.pid], metricsUrl: `${cluster.adminUrl}/metrics` });
    const tally: Tally = { responses: [], gappedReplies: 0, unanswered: 0, refused: 0 };
    const fromMs = performance.now() + RAMP_MS;
    const callers = Array.from({ length: calls }, async (_, index) => {
      const random = new SeededRandom(index, 'demo');
      await sleep((index * RAMP_MS) / calls);
      const voice = VOICES[index % VOICES.length] as string;
      const say = (texts: string[]) => recordings.get(voice + random.pick(texts)) as CallerAudio;
      await keepCalling(dialer, { voice, say }, [fromMs, fromMs + durationMs], tally);
    });
    await sleep(RAMP_MS);
    const stopMeter = await meter?.start();
    await sleep(durationMs);
    const usage = await stopMeter?.(calls);
    await Promise.all(callers);
    const { responses, ...faults } = tally;
    console.log({
      calls,
      'most calls admitted': cluster.logs.find(({ maxCalls }) => maxCalls)?.maxCalls,
      ...faults,
      bookings: await cluster.metric('trunkline_tool_calls_total'),
      cores: usage?.processes.map(({ name, cores }) => `${name} ${rounded(cores, 2)}`).join(', '),
    });
    return ['all', ...new Set(TURNS.map(([kind]) => kind)), ...VOICES].map((turns) => {
      const chosen = responses.filter(({ kind, voice }) => ['all', kind, voice].includes(turns)).map(({ ms }) => ms);
      const { p50 = 0, p95 = 0 } = percentiles(chosen) ?? {};
      const late = chosen.filter((ms) => ms > 1000).length;
      return { turns, replies: chosen.length, 'p50 ms': rounded(p50), 'p95 ms': rounded(p95), 'over 1 s': late };
    });
  } finally {
    await cluster.close();
  }
}
