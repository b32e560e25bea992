import { Command } from 'commander';
import type { PlaceCallOptions } from '../actions/place-call.ts';
import { wholeNumber, withTargetOptions } from '../options.ts';

export const callCommand = withTargetOptions(new Command('call'))
  .description('Place one simulated call from audio files, and print its transcript and response times.')
  .requiredOption('--in <files...>', 'what the caller says: one WAV file for each turn')
  .option('--out <file>', 'save what the agent said, as WAV')
  .option('--timeout <seconds>', 'how long to wait for each reply', wholeNumber(1, 600), 30)
  .option('--json', 'print JSON')
  .addHelpText(
    'after',
    `
Exits with 1 if a turn gets no reply.

Example:
  trunkline call --in question.wav --out answer.wav`,
  )
  .action(async (url: string | undefined, options: PlaceCallOptions) => {
    const { placeCall } = await import('../actions/place-call.ts');
    if (!(await placeCall(url, options))) process.exitCode = 1;
  });
