import { Command, Option } from 'commander';
import type { LoadTestOptions } from '../actions/load-test.ts';
import { wholeNumber, withTargetOptions } from '../options.ts';

const callCount = wholeNumber(1, 20_000);
const processId = wholeNumber(1, 2 ** 22);

export const loadCommand = withTargetOptions(new Command('load'))
  .description('Place many simulated calls in real time, against Trunkline or any other bot.')
  .option('-n, --calls <count>', 'calls at once, or where --find-capacity starts', callCount, 10)
  .option('--duration <seconds>', 'how long to measure, once every call is up', wholeNumber(1, 86_400), 25)
  .option(
    '--ramp <seconds>',
    'the time over which calls arrive (default: whole turns of 8.5 s, at up to 25 calls a second)',
    wholeNumber(0, 3600),
  )
  .option('--in <files...>', 'WAV files for the callers to say (default: synthetic babble)')
  .option('--barge-in <percent>', 'replies to interrupt (default: 10, or 0 in a search)', wholeNumber(0, 100))
  .addOption(
    new Option('--simulate', 'start the simulated providers, and a Trunkline server on them').conflicts([
      'providers',
      'config',
      'dataDir',
      'agent',
    ]),
  )
  .option('--workers <count>', "that server's workers (default: the usable cores)", wholeNumber(1, 1024))
  .option('--providers <port>', 'start the simulated providers alone, and print their config', wholeNumber(1, 65_535))
  .addOption(
    new Option(
      '--timing <kind>',
      "the simulated providers' delays: fixed, or varying as real services' do (default: standard)",
    ).choices(['standard', 'field']),
  )
  .option('--seed <number>', 'chooses the delays of field timing (default: 1)', wholeNumber(0, 2 ** 32))
  .option('--pid <id>', 'also measure this process and its children; may be repeated', (id, ids: number[] = []) => [
    ...ids,
    processId(id),
  ])
  .option('--find-capacity', 'search for the most calls that meet the limits')
  .option('--max-calls <count>', 'where that search stops', callCount, 5000)
  .option('--report <file>', 'where it writes its HTML report', 'capacity.html')
  .option('--json', 'print JSON')
  .addHelpText(
    'after',
    `
Exits with 1 if a call is refused, dropped or left unanswered. A bot on real providers is billed for every call.

Examples:
  trunkline load --simulate --calls 100
  trunkline load --simulate --calls 100 --gateway sip
  trunkline load --simulate --calls 100 --timing field
  trunkline load --simulate --find-capacity
  trunkline load ws://127.0.0.1:7860/ws --providers 9000 --pid 4242`,
  )
  .action(async (url: string | undefined, options: LoadTestOptions) => {
    const { runLoadTest } = await import('../actions/load-test.ts');
    if (!(await runLoadTest(url, options))) process.exitCode = 1;
  });
