import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ownFolder } from './project.ts';
import { startServer } from './server.ts';
import { medianMs, type Report, trunkline } from './timing.ts';

const ROUNDS = 3;
const COMMANDS = [
  '--help',
  'status',
  'tokens list',
  'variants list default',
  'campaign status',
  'records export',
  'records erase +14155550123',
  'do-not-call add +14155550123',
  'dial +14155550124 --no-wait',
  'models list',
  'schema',
  'doctor',
];

/** Each command has next to nothing to do, so its time is that of its start. */
export async function timeCommands(own, report: Report): Promise<void> {
  const { folder } = await startServer(own);
  report('Node itself', 'none', await medianMs(ROUNDS, () => promisify(execFile)(process.execPath, ['-e', ''])));
  report('init', 'none', await medianMs(ROUNDS, () => trunkline(ownFolder(own), 'init')));
  for (const command of COMMANDS)
    report(command, 'none', await medianMs(ROUNDS, () => trunkline(folder, ...command.split(' '))));
}
