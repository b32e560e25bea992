// How long a caller waits for an answer on field timing, and how much of that is not the providers' own delay.
// The contenders take the same turns with the same delays, one after another on the same core.
// Run: npx tsx benchmarks/response.ts [--help]
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Caller,
  FIELD_REPLY_TIMEOUT_MS,
  ifHeard,
  percentiles,
  type SimulatedProviders,
  type SimulatedProvidersOptions,
  STANDARD,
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
/** As long as the standard reply. */
const FIXED_REPLY = 'I have a table for all of you. It is booked at seven. Will that suit you all today?';

interface Entry {
  readonly note?: string;
  /** It answers from cached audio, so the only provider that it waits for is the STT. */
  readonly cached?: boolean;
  start(providers: SimulatedProvidersOptions): Promise<Contender & { providers: SimulatedProviders }>;
}

const CONTENDERS = {
  trunkline: { start: (providers) => startTrunkline({ providers }) },
  pipecat: { start: (providers) => startPipecat({ turnModel: false, providers }) },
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
  .addArgument(new Argument('[contenders...]').choices(Object.keys(CONTENDERS)).default(['trunkline', 'pipecat']))
  .option('--calls <count>', 'how many calls talk at once', wholeNumber(1, 1000), 20)
  .option('--turns <count>', 'how many turns each call takes', wholeNumber(1, MAX_TURNS_A_CALL), 10)
  .option('--seed <number>', 'chooses the delays', wholeNumber(0, 2 ** 32), 1)
  .parse();
const { calls, turns: turnsEach, seed } = command.opts<{ calls: number; turns: number; seed: number }>();

interface Response {
  readonly ms: number;
  readonly providersMs: number;
  /** The caller was asked to wait before the answer came. */
  readonly filled: boolean;
}

/** A filler is no answer. After one, the answer's start is found from its end, since its length is known. */
async function takeTurn(caller: Caller, turn: FieldTurn, { cached }: Entry): Promise<Response> {
  const { endMs: askedAt } = await caller.say(speech);
  const sound = await caller.waitForSound({ timeoutMs: FIELD_REPLY_TIMEOUT_MS });
  const answeredAt = () => (cached ? askedAt : (turn.answeredAt ?? Number.POSITIVE_INFINITY));
  const isOver = (now: number) => sound.endMs > answeredAt() + 0.9 * STANDARD_REPLY_MS && now > sound.endMs + PAUSE_MS;
  await caller.until(isOver, { timeoutMs: FIELD_REPLY_TIMEOUT_MS + STANDARD_REPLY_MS });
  // The caller's clock ticks once a frame, and may date a sound to just before it was sent.
  const filled = sound.startMs < answeredAt() - 20;
  const ms = (filled ? sound.endMs - STANDARD_REPLY_MS : sound.startMs) - askedAt;
  return { ms, filled, providersMs: cached ? STANDARD.finalTranscriptMs : turn.providersMs };
}

async function talk(caller: Caller, turnAt: (index: number) => FieldTurn, entry: Entry): Promise<Response[]> {
  const responses: Response[] = [];
  // A bot may need a moment after it has answered before it listens.
  await sleep(1000);
  while (responses.length < turnsEach) {
    const response = await ifHeard(takeTurn(caller, turnAt(responses.length), entry));
    if (!response) break;
    responses.push(response);
  }
  await caller.hangUp();
  return responses;
}

async function measure(entry: Entry) {
  const field = new FieldTurns(seed);
  const contender = await entry.start(field.options);
  try {
    const { stt, llm } = contender.providers.counters;
    const talks: Promise<Response[]>[] = [];
    // One call at a time, so that the nth call has the nth STT connection.
    for (let call = 0; call < calls; call++) {
      const stagger = sleep(STANDARD_TURN_MS / calls);
      talks.push(talk(new Caller(contender.dialer, { record: false }), (index) => field.turn(call, index), entry));
      await Promise.all([stagger, until(() => stt.connections > call)]);
    }
    const responses = (await Promise.all(talks)).flat();
    if (stt.connections !== calls) throw new Error(`${contender.name} did not keep one STT connection for each call.`);
    return { name: [contender.name, entry.note].filter(Boolean).join(', '), responses, requests: llm.requests };
  } finally {
    await contender.stop();
  }
}

function p50AndP95(values: number[]) {
  const { p50, p95 } = percentiles(values) ?? {};
  return [p50?.toFixed(0), p95?.toFixed(0)];
}

const speech = standardSpeech();
buildTrunkline();
pinHarness();
const results = [];
for (const name of command.processedArgs[0] as Name[]) results.push(await measure(CONTENDERS[name]));

console.log(`${calls} calls of ${turnsEach} turns; field timing, seed ${seed}; ${describeHardware()}. Times in ms.`);
const printRow = startTable(
  ...['', 'Turns answered', 'Response p50', 'p95', "Providers' own p50", 'p95', 'Added to a turn, p50', 'p95'],
  ...['Fillers', 'LLM requests'],
);
for (const { name, responses, requests } of results) {
  printRow(
    name,
    `${responses.length} of ${calls * turnsEach}`,
    ...p50AndP95(responses.map(({ ms }) => ms)),
    ...p50AndP95(responses.map(({ providersMs }) => providersMs)),
    ...p50AndP95(responses.map(({ ms, providersMs }) => ms - providersMs)),
    responses.filter(({ filled }) => filled).length,
    requests,
  );
}
