import { randomUUID } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '../../test/support/cluster.ts';
import { CUT_OFF_CALL, configWith, ID } from '../../test/support/cut-off-call.ts';
import { ownFolder } from './project.ts';
import { expectCount, type Report, timed } from './timing.ts';

const SIZES = [1, 20];
const RECORD = readFileSync(join(CUT_OFF_CALL, 'record.jsonl'), 'utf8');
const SECONDS = Math.round(JSON.parse(RECORD).durationMs / 1000);

export async function timeReplay(own, report: Report): Promise<void> {
  for (const count of SIZES) {
    const ids = Array.from({ length: count }, () => randomUUID());
    const calls = ids.map((id) => RECORD.replaceAll(ID, id)).join('');
    const cwd = ownFolder(own, { 'trunkline.config.yaml': configWith(2000), 'calls.jsonl': calls });
    for (const id of ids) copyFileSync(join(CUT_OFF_CALL, `${ID}.ogg`), join(cwd, `${id}.ogg`));
    for (const [how, ...flags] of [
      ['as text', '--text'],
      ['with audio', '--recordings', '.'],
    ]) {
      const ms = await timed(async () => {
        // The agent was mended after this call, so the command reports a change, and exits with 1.
        const { stdout } = await runCli(['records', 'replay', '--file', 'calls.jsonl', '--json', ...flags], { cwd });
        expectCount('calls', JSON.parse(stdout).calls.length, count);
      });
      report(`records replay, ${how}`, `${count} of ${SECONDS} s`, ms);
    }
  }
}
