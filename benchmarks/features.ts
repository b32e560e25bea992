// How long each feature takes on a small and a large input, through the built CLI, the admin API and the SDK.
// Run: npm run build && npx tsx benchmarks/features.ts [PART…]
import { withCleanUp } from '../test/support/rig.ts';
import { timeCommands } from './features/commands.ts';
import { timeForms } from './features/forms.ts';
import { timeKnowledge } from './features/knowledge.ts';
import { timeLists } from './features/lists.ts';
import { timeRecords, timeUpgrade } from './features/records.ts';
import { timeReplay } from './features/replay.ts';
import { timeScenarios } from './features/scenarios.ts';
import { startTable } from './support/table.ts';

const PARTS = {
  commands: timeCommands,
  forms: timeForms,
  knowledge: timeKnowledge,
  scenarios: timeScenarios,
  replay: timeReplay,
  records: timeRecords,
  upgrade: timeUpgrade,
  lists: timeLists,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
for (const name of names) {
  if (!Object.hasOwn(PARTS, name)) throw new Error(`Choose parts from: ${Object.keys(PARTS).join(', ')}.`);
  const row = startTable(name, 'Input', 'ms');
  await withCleanUp(PARTS[name])((what, input, ms) => row(what, input, ms.toFixed(ms < 10 ? 2 : 0)));
}
