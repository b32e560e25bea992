import { type Logger, pino } from 'pino';
import { LogOutput } from './log-output.ts';

/** Readable on a terminal, JSON otherwise. Every process writes to the standard output that it inherited. */
export async function createLog(level: string, bindings: Record<string, string> = {}): Promise<Logger> {
  const output = new LogOutput(1);
  const options = {
    level,
    base: { pid: process.pid, ...bindings },
    formatters: { level: (label: string) => ({ level: label }) },
    timestamp: pino.stdTimeFunctions.isoTime,
  };
  if (!process.stdout.isTTY) return pino(options, output);
  const { prettyFactory } = await import('pino-pretty');
  const prettify = prettyFactory({ ignore: 'pid', translateTime: 'SYS:HH:MM:ss', singleLine: true });
  return pino(options, { write: (line) => output.write(prettify(line)) });
}
