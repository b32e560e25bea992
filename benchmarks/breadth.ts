// What the same load costs through each gateway, engine and hosted provider.
// Run: npx tsx benchmarks/breadth.ts [--calls N] [ROW...]
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Dialer, simulatedGateways, startSimulatedProviders, twilioDialer } from '@trunkline/simulator';
import { CLI, ROOT, startCluster } from '../test/support/cluster.ts';
import { SECRET, WAYS } from '../test/support/ways-in.ts';
import { INSTRUCTIONS } from './support/contender.ts';
import { describeHardware, ON_SERVER_CORE, pinHarness } from './support/cores.ts';
import { LEVEL_COLUMNS, shortLevel } from './support/short-level.ts';
import { startTable } from './support/table.ts';
import { buildTrunkline } from './support/trunkline.ts';

type Server = Awaited<ReturnType<typeof startCluster>>;
type Row = readonly [name: string, dialerFor: (server: Server) => Dialer];

const { values, positionals: chosen } = parseArgs({
  options: { calls: { type: 'string', default: '50' } },
  allowPositionals: true,
});
const CALLS = Number(values.calls);
const UWS_BUILD = JSON.stringify(join(ROOT, 'node_modules/@trufflesuite/uws-js-unofficial'));

buildTrunkline();
pinHarness();
const providers = await startSimulatedProviders();
const standard = { instructions: INSTRUCTIONS, ...providers.agent };
const { stt, llm, tts, sts } = providers.configs;

/** Each differs from the standard agent in one stage. */
const agents = Object.fromEntries([
  ['default', standard],
  ...Object.entries({ stt, llm, tts }).flatMap(([stage, configs]) =>
    Object.entries(configs)
      .filter(([, config]) => !Object.values(providers.agent).includes(config))
      .map(([name, config]) => [`${stage}-${name}`, { ...standard, [stage]: config }]),
  ),
  ['sts-openai-realtime', { instructions: INSTRUCTIONS, sts: sts['openai-realtime'] }],
]);

const toAgent = (agent: string) => (server: Server) =>
  twilioDialer(`${server.webhookUrl}?agent=${agent}`, { authToken: SECRET });
const providerRows = Object.keys(agents).map((name): Row => [name, toAgent(name)]);
const gatewayRows = WAYS.filter(({ name, gateway }) => name === gateway).map(
  (way): Row => [way.name, (server) => way.dialer(server, {})],
);

async function measure(config: object, allRows: readonly Row[]) {
  const rows = allRows.filter(([name]) => chosen.length === 0 || chosen.includes(name));
  if (rows.length === 0) return [];
  const server = await startCluster(
    { agents, gateways: simulatedGateways(SECRET), maxCallsPerWorker: 2 * CALLS, ...config },
    {
      command: [...ON_SERVER_CORE, process.execPath, CLI],
      files: { 'node_modules/uWebSockets.js/index.js': `module.exports = require(${UWS_BUILD});` },
    },
  );
  try {
    await server.untilSpare();
    // Not reported: it gets the shared code compiled.
    await shortLevel(server.pid, toAgent('default')(server), CALLS);
    const results = [];
    for (const [name, dialerFor] of rows) {
      results.push([name, ...(await shortLevel(server.pid, dialerFor(server), CALLS))]);
      console.error(results.at(-1)?.join('  '));
    }
    return results;
  } finally {
    await server.close();
  }
}

async function measureWaysIn() {
  const doors = { sip: { port: 0, users: { pbx: SECRET } }, audiosocket: { port: 0 } };
  return [
    ...(await measure({ gateways: { ...simulatedGateways(SECRET), ...doors } }, gatewayRows)),
    ...(await measure({ engine: 'uws', uws: { firstPort: 21_200, lastPort: 21_299 } }, [['uws', toAgent('default')]])),
  ];
}

try {
  const results = await Promise.all([measureWaysIn(), measure({}, providerRows)]);
  const printRow = startTable(`${CALLS} calls, ${describeHardware()}`, ...LEVEL_COLUMNS);
  for (const row of results.flat()) printRow(...row);
} finally {
  await providers.close();
}
