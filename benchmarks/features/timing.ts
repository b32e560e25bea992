import { percentiles } from '@trunkline/simulator';
import { runCli } from '../../test/support/cluster.ts';

export type Report = (what: string, input: string, ms: number) => void;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export async function medianMs(rounds: number, work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push(await timed(work));
  return percentiles(times).p50;
}

/** Runs the built command in a folder, and resolves to its output. It rejects if the command fails. */
export async function trunkline(cwd: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await runCli(args, { cwd });
  if (code !== 0) throw new Error(`trunkline ${args.join(' ')} failed:\n${stdout.slice(-2000)}${stderr}`);
  return stdout;
}

/** Resolves to the whole body of the admin API's response. It rejects if the request is refused. */
export async function request(server, method: string, path: string, body?: object): Promise<string> {
  const response = await server.request(method, path, body);
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
  return text;
}

/** A quick result counts only if it is also whole. */
export function expectCount(what: string, found: number, expected: number): void {
  if (found !== expected) throw new Error(`Expected ${expected} ${what}, but found ${found}.`);
}
