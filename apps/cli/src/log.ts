import { destination, type Logger, pino } from 'pino';

/** Lines past this are dropped, so that a stalled reader costs neither calls nor memory. */
const MAX_BUFFERED_BYTES = 4 * 1024 * 1024;
/** Writes of up to this size are atomic on a pipe that several processes share. */
const PIPE_BUF = 4096;

/** Readable on a terminal, JSON otherwise. Every process writes to the standard output that it inherited. */
export async function createLog(level: string, bindings: Record<string, string> = {}): Promise<Logger> {
  const output = destination({ fd: 1, sync: false, maxLength: MAX_BUFFERED_BYTES, maxWrite: PIPE_BUF });
  output.on('error', () => {});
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
