import type { RestartResult } from '@trunkline/dispatcher';
import { askServer, findServer, type ServerOptions } from '@trunkline/server/admin-client';
import { Command } from 'commander';
import { withServerOptions } from '../options.ts';

export const restartCommand = withServerOptions(new Command('restart'))
  .description('Load new agent code and config, and move live calls to it. If calls fail on it, they go back.')
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  git pull && trunkline restart')
  .action(async (options: ServerOptions & { json?: boolean }) => {
    const result = await askServer<RestartResult>(await findServer(options), 'POST', '/restart');
    const { generation, movedCalls, durationMs } = result;
    const seconds = (durationMs / 1000).toFixed(1);
    console.log(
      options.json
        ? JSON.stringify(result)
        : `Generation ${generation} serves. Calls moved: ${movedCalls}, in ${seconds} s.`,
    );
  });
