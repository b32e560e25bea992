import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeRecords } from '@trunkline/diagnostics/records-text';
import type { NodeView } from '@trunkline/dispatcher';
import { askServer, findDataDir, type ServerOptions } from '@trunkline/server/admin-client';
import { readRuntime } from '@trunkline/server/runtime';
import { Command } from 'commander';
import { withServerOptions } from '../options.ts';

const POLL_MS = 250;

/** Warns of records that are not in records.db yet, because an operator may copy that file after a drain. */
async function warnOfRecordsElsewhere(dataDir: string): Promise<void> {
  const { Outbox } = await import('@trunkline/records/outbox');
  const inOutbox = await new Outbox(dataDir).count().catch(() => 0);
  if (inOutbox > 0 || existsSync(join(dataDir, 'records.db-wal')))
    console.error(`records.db alone lacks the newest records, so keep all of ${dataDir}. The server's log says why.`);
}

export const drainCommand = withServerOptions(new Command('drain'))
  .description('Stop taking calls, move live ones to other nodes or let them finish, and exit.')
  .option('--no-wait', 'return at once, without waiting for the server to exit')
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  trunkline drain && sudo reboot')
  .action(async (options: ServerOptions & { wait: boolean; json?: boolean }) => {
    const dataDir = await findDataDir(options);
    const server = await readRuntime(dataDir);
    let node: NodeView | undefined = await askServer<NodeView>(server, 'POST', '/drain');
    let shown: number | undefined;
    let warned = false;
    while (node?.draining) {
      if (node.calls !== shown && !options.json) console.log(`Draining. Calls left: ${node.calls}`);
      shown = node.calls;
      if (node.records?.waitingInMemory > 0 && !warned) {
        warned = true;
        console.error(
          ['The server stays until its call records are safe.', ...describeRecords(node.records)].join('\n'),
        );
      }
      if (!options.wait) break;
      await sleep(POLL_MS);
      node = await askServer<NodeView>(server, 'GET', '/node').catch(() => undefined);
    }
    // A server that has finished removes this file before its port closes.
    if (options.wait && (await readRuntime(dataDir).catch(() => undefined))?.pid === server.pid)
      throw new Error('The server stopped answering before it had drained. Its workers may still hold calls.');
    if (options.wait) await warnOfRecordsElsewhere(dataDir);
    if (options.json) console.log(JSON.stringify({ drained: options.wait, calls: options.wait ? 0 : shown }));
    else if (options.wait) console.log('Drained.');
  });
