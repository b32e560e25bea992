// How long a caller waits for a reply on the standard call, against the time that the providers need in sequence.
// Run: npx tsx benchmarks/response.ts [--help]
import { PROVIDER_FLOOR_MS, runLoad, STANDARD_TURN_MS } from '@trunkline/simulator';
import { Command } from 'commander';
import { wholeNumber } from '../apps/cli/src/calling/options.ts';
import { standardLoad } from './support/contender.ts';
import { describeHardware, pinHarness } from './support/cores.ts';
import { buildTrunkline, SENTENCE, startTrunkline, type Variant } from './support/trunkline.ts';

const TURNS_A_CALL = 3;
/** As long as the standard reply. */
const FIXED_REPLY = 'I have a table for all of you. It is booked at seven. Will that suit you all today?';

const CASES: Record<string, Variant> = {
  'interim right': {},
  'interim wrong': { wrongInterim: true },
  'no speculation': { agent: { turnTaking: { speculate: false } } },
  'rule, cached audio': { agent: { routes: { booking: { phrases: [SENTENCE], say: FIXED_REPLY } } } },
};

const { calls } = new Command('response')
  .option('--calls <count>', 'how many calls talk at once', wholeNumber(1, 5000), 40)
  .parse()
  .opts<{ calls: number }>();

function sample(metrics: string, series: string): number {
  return Number(
    metrics
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.slice(series.length) ?? 0,
  );
}

async function measure(variant: Variant) {
  const trunkline = await startTrunkline(variant);
  try {
    const { responseMs, unanswered } = await runLoad({
      ...(await standardLoad(trunkline, TURNS_A_CALL * STANDARD_TURN_MS)),
      calls,
    });
    if (!responseMs) throw new Error('No turn was answered.');
    const metrics = await (await fetch(`${trunkline.runtime.adminUrl}/metrics`)).text();
    const discarded = sample(metrics, 'trunkline_speculations_total{outcome="discarded"}');
    const requests = discarded + sample(metrics, 'trunkline_route_turns_total{route="llm"}');
    return {
      turns: responseMs.count,
      unanswered,
      'p50 ms': Math.round(responseMs.p50),
      'p95 ms': Math.round(responseMs.p95),
      'p50 - floor': Math.round(responseMs.p50 - PROVIDER_FLOOR_MS),
      'LLM requests discarded': requests > 0 ? `${discarded} of ${requests}` : '',
    };
  } finally {
    await trunkline.stop();
  }
}

buildTrunkline();
pinHarness();
const table: Record<string, object> = {};
for (const [name, variant] of Object.entries(CASES)) table[name] = await measure(variant);
console.log(`${calls} calls; provider floor ${PROVIDER_FLOOR_MS} ms; ${describeHardware()}`);
console.table(table);
