import type { Command } from 'commander';

/**
 * Whether the command line names this command, to run it or to ask for its help. Options whose choices come from a
 * catalogue are added only then, because loading a catalogue would slow the start of every other command.
 */
export function isInvoked(command: Command): boolean {
  return process.argv.includes(command.name());
}
