import { Command } from 'commander';
import type { TestOptions } from '../actions/run-scenarios.ts';
import { withServerOptions } from '../options.ts';

export const testCommand = withServerOptions(new Command('test'))
  .description('Play scenarios against your agents: as text on a fake clock, or as calls to the running server.')
  .argument('[paths...]', 'YAML or JSON files, or folders of them', ['scenarios'])
  .option('--audio', 'call the running server, with the local voice as the caller')
  .option('--name <text>', 'play only the scenarios whose names hold this')
  .option('--verbose', 'print the transcripts of scenarios that pass, too')
  .option('--json', 'print JSON')
  .addHelpText(
    'after',
    `
Exits with 1 if a scenario fails. Tools and LLMs are the real ones, unless a scenario stands in for them.

Example, with this in scenarios/hours.yaml:
  steps:
    - say: When do you open?
    - expect: { reply: five, withinMs: 1000 }

  trunkline test`,
  )
  .action(async (paths: string[], options: TestOptions) => {
    const { runScenarios } = await import('../actions/run-scenarios.ts');
    const passed = await runScenarios(paths, options);
    // The config may have opened connections or timers.
    process.stdout.write('', () => process.exit(passed ? 0 : 1));
  });
