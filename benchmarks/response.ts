// How long a caller waits on field timing: for the first sound, and for the first word of the answer.
// The contenders take the same turns with the same delays, on the same core.
// Run: npx tsx benchmarks/response.ts [--help]
import { setTimeout as sleep } from 'node:timers/promises';
import { byteLengthOf, TELEPHONE } from '@trunkline/audio';
import {
  Caller,
  FIELD_REPLY_TIMEOUT_MS,
  ifHeard,
  isSound,
  percentiles,
  type SimulatedProviders,
  type SimulatedProvidersOptions,
  STANDARD_REPLY_MS,
  STANDARD_TURN_MS,
} from '@trunkline/simulator';
import { Argument, Command } from 'commander';
import { wholeNumber } from '../apps/cli/src/options.ts';
import { until } from '../test/support/until.ts';
import { startPipecat } from './peers/pipecat.ts';
import { type Contender, standardSpeech } from './support/contender.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { type FieldTurn, FieldTurns, MAX_TURNS_A_CALL } from './support/field-turns.ts';
import { startTable } from './support/table.ts';
import { buildTrunkline, startTrunkline } from './support/trunkline.ts';

/** The caller speaks again after this much quiet. */
const PAUSE_MS = 500;
const BLOCK_MS = 5;
/** Every acknowledgement, filler and tone is longer than this. */
const MIN_FILLER_MS = 300;
/** As long as the standard reply. */
const FIXED_REPLY = 'I have a table for all of you. It is booked at seven. Will that suit you all today?';

interface Entry {
  readonly note?: string;
  /** It needs much of the core, so no other contender runs beside it. */
  readonly alone?: boolean;
  /** It answers from cached audio, so the only provider that it waits for is the STT. */
  readonly cached?: boolean;
  start(providers: SimulatedProvidersOptions): Promise<Contender & { providers: SimulatedProviders }>;
}

const CONTENDERS = {
  trunkline: { start: (providers) => startTrunkline({ providers }) },
  released: { note: 'as released', start: (providers) => startTrunkline({ providers, release }) },
  pipecat: { alone: true, start: (providers) => startPipecat({ turnModel: false, providers }) },
  'no-speculation': {
    note: '`speculate: false`',
    start: (providers) => startTrunkline({ providers, agent: { turnTaking: { speculate: false } } }),
  },
  rule: {
    note: 'a rule with cached audio',
    cached: true,
    start: (providers) =>
      startTrunkline({ providers, agent: { routes: { booking: { pattern: 'table', say: FIXED_REPLY } } } }),
  },
} satisfies Record<string, Entry>;

type Name = keyof typeof CONTENDERS;

const command = new Command('response')
  .addArgument(new Argument('[contenders...]').choices(Object.keys(CONTENDERS)))
  .option('--release <dir>', 'a built checkout of an earlier release, which is the contender "released"')
  .option('--calls <count>', 'how many calls talk at once', wholeNumber(1, 1000), 20)
  .option('--turns <count>', 'how many turns of each call get a plain reply', wholeNumber(1, MAX_TURNS_A_CALL / 2), 10)
  .option('--openers <count>', 'how many more get a reply with an opener', wholeNumber(0, MAX_TURNS_A_CALL / 2), 3)
  .option('--seed <number>', 'chooses the delays', wholeNumber(0, 2 ** 32), 1)
  .parse();
const { calls, turns, openers, seed, release } = command.opts<{
  calls: number;
  turns: number;
  openers: number;
  seed: number;
  release?: string;
}>();
const chosen: Name[] = command.processedArgs[0];
const names: Name[] = chosen.length > 0 ? chosen : ['trunkline', ...(release ? ['released' as const] : []), 'pipecat'];
if (names.includes('released') && !release) command.error('The contender "released" needs --release.');

interface Response {
  readonly turn: FieldTurn;
  readonly soundMs: number;
  readonly answerMs: number;
  /** An acknowledgement or a filler came before the answer. */
  readonly filled: boolean;
  /** The longest silence inside the answer. */
  readonly gapMs: number;
}

/** The simulated voice is a steady tone, so the answer is the last `replyMs` of sound. Returns it as block numbers. */
function findAnswer(heard: Uint8Array, replyMs: number): { answer: number[]; filled: boolean } {
  const size = byteLengthOf(TELEPHONE, BLOCK_MS);
  const blocks = Array.from({ length: Math.floor(heard.length / size) }, (_, block) => block);
  const sounding = blocks.filter((block) => heard.subarray(block * size, (block + 1) * size).some(isSound));
  const filled = sounding.length * BLOCK_MS > replyMs + MIN_FILLER_MS;
  return { answer: filled ? sounding.slice(-replyMs / BLOCK_MS) : sounding, filled };
}

async function takeTurn(caller: Caller, turn: FieldTurn, { cached }: Entry): Promise<Response> {
  const { endMs: askedAt } = await caller.say(speech);
  const sound = await caller.waitForSound({ timeoutMs: FIELD_REPLY_TIMEOUT_MS });
  const answeredAt = () => (cached ? askedAt : (turn.answeredAt ?? Number.POSITIVE_INFINITY));
  const isOver = (now: number) => sound.endMs > answeredAt() + 0.9 * STANDARD_REPLY_MS && now > sound.endMs + PAUSE_MS;
  await caller.until(isOver, { timeoutMs: FIELD_REPLY_TIMEOUT_MS + STANDARD_REPLY_MS });
  const heard = caller.heard.subarray(byteLengthOf(TELEPHONE, sound.startMs - caller.dialledMs));
  const { answer, filled } = findAnswer(heard, turn.replyMs);
  const soundMs = sound.startMs - askedAt;
  const gapMs = Math.max(...answer.map((block, at) => block - (answer[at - 1] ?? block) - 1), 0) * BLOCK_MS;
  return { turn, soundMs, answerMs: soundMs + (answer[0] ?? 0) * BLOCK_MS, filled, gapMs };
}

async function talk(caller: Caller, turnAt: (index: number) => FieldTurn, entry: Entry): Promise<Response[]> {
  const responses: Response[] = [];
  // A bot may need a moment after it has answered before it listens.
  await sleep(1000);
  while (responses.length < turns + openers) {
    const response = await ifHeard(takeTurn(caller, turnAt(responses.length), entry));
    if (!response) break;
    responses.push(response);
  }
  await caller.hangUp();
  return responses;
}

async function start(entry: Entry) {
  const field = new FieldTurns(seed, { plainTurns: entry.cached ? undefined : turns });
  return { entry, field, contender: await entry.start(field.options) };
}

async function measure({ entry, field, contender }: Awaited<ReturnType<typeof start>>) {
  const { stt, llm } = contender.providers.counters;
  const talks: Promise<Response[]>[] = [];
  // One call at a time, so that the nth call has the nth STT connection.
  for (let call = 0; call < calls; call++) {
    const stagger = sleep(STANDARD_TURN_MS / calls);
    talks.push(talk(new Caller(contender.dialer), (index) => field.turn(call, index), entry));
    await Promise.all([stagger, until(() => stt.connections > call)]);
  }
  const responses = (await Promise.all(talks)).flat();
  if (stt.connections !== calls) throw new Error(`${contender.name} did not keep one STT connection for each call.`);
  const withOpeners = field.all.reduce((sum, { opener, requests }) => sum + (opener ? requests : 0), 0);
  const name = [contender.name, entry.note].filter(Boolean).join(', ');
  const plain = responses.filter(({ turn }) => !turn.opener);
  const all = { name, replies: 'all', asked: calls * (turns + openers), responses, requests: llm.requests };
  if (withOpeners === 0) return [all];
  return [
    { name, replies: 'plain', asked: calls * turns, responses: plain, requests: llm.requests - withOpeners },
    all,
  ];
}

/** No contender is timed while another starts or stops. */
async function measureTogether(entries: Entry[]) {
  const started = [];
  try {
    for (const entry of entries) started.push(await start(entry));
    return (await Promise.all(started.map(measure))).flat();
  } finally {
    await Promise.all(started.map(({ contender }) => contender.stop()));
  }
}

function p50AndP95(values: number[]) {
  const { p50, p95 } = percentiles(values) ?? {};
  return [p50?.toFixed(0), p95?.toFixed(0)];
}

const speech = standardSpeech();
buildTrunkline();
pinHarness();
const entries = names.map((name): Entry => CONTENDERS[name]);
const results = await measureTogether(entries.filter(({ alone }) => !alone));
for (const entry of entries) if (entry.alone) results.push(...(await measureTogether([entry])));

console.log(`${calls} calls at once; field timing, seed ${seed}; ${describeHardware()}. Times in ms.`);
const printRow = startTable(
  ...['', 'Replies', 'Turns answered', "Answer's first word, p50", 'p95', 'First sound, p50', 'p95'],
  ...['Longest gap in an answer, p95', 'Acknowledged', 'LLM requests'],
);
for (const { name, replies, asked, responses, requests } of results) {
  printRow(
    name,
    replies,
    `${responses.length} of ${asked}`,
    ...p50AndP95(responses.map(({ answerMs }) => answerMs)),
    ...p50AndP95(responses.map(({ soundMs }) => soundMs)),
    p50AndP95(responses.map(({ gapMs }) => gapMs))[1],
    responses.filter(({ filled }) => filled).length,
    requests,
  );
}
