// What 10 and 100 tools add to a server's start and to its turns.
// Run: npx tsx benchmarks/tools.ts [CALLS]
import { type ChatRequest, startSimulatedProviders, twilioDialer } from '@trunkline/simulator';
import { AUTH_TOKEN, CLI, startCluster } from '../test/support/cluster.ts';
import { INSTRUCTIONS } from './support/contender.ts';
import { ON_SERVER_CORE, pinHarness } from './support/cores.ts';
import { LEVEL_COLUMNS, shortLevel } from './support/short-level.ts';
import { startTable } from './support/table.ts';
import { buildTrunkline } from './support/trunkline.ts';

const CALLS = Number(process.argv[2] ?? 50);

buildTrunkline();
pinHarness();
let lastRequest: ChatRequest | undefined;
const providers = await startSimulatedProviders({ onChat: (request) => (lastRequest = request) });

function bookingTool(_: unknown, branch: number) {
  const properties = {
    day: { type: 'string', format: 'date', description: 'The day of the booking' },
    people: { type: 'integer', maximum: 8 + branch, description: 'How many will come' },
    seating: { type: 'string', enum: ['inside', 'terrace', 'bar'] },
  };
  const tool = {
    description: `Books a table at branch ${branch}, once the caller has agreed to the day and the size of the party.`,
    parameters: { type: 'object', properties, required: ['day', 'people'] },
    url: `http://127.0.0.1:${providers.port}/branches/${branch}`,
  };
  return [`book_${branch}`, tool];
}

const printRow = startTable('Tools', 'Start, ms', 'LLM request, kB', ...LEVEL_COLUMNS);
try {
  for (const count of [0, 10, 100]) {
    const tools = Object.fromEntries(Array.from({ length: count }, bookingTool));
    const startedAt = performance.now();
    const server = await startCluster(
      { agents: { default: { instructions: INSTRUCTIONS, ...providers.agent, tools } } },
      { command: [...ON_SERVER_CORE, process.execPath, CLI] },
    );
    const startMs = Math.round(performance.now() - startedAt);
    try {
      await server.untilSpare();
      const level = () => shortLevel(server.pid, twilioDialer(server.webhookUrl, { authToken: AUTH_TOKEN }), CALLS);
      // The first gets the code compiled.
      const cells = await level().then(level);
      printRow(count, startMs, (JSON.stringify(lastRequest).length / 1000).toFixed(1), ...cells);
    } finally {
      await server.close();
    }
  }
} finally {
  await providers.close();
}
