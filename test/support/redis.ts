import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './ports.ts';

export interface TestRedis {
  readonly port: number;
  readonly url: string;
  /** Runs redis-cli, and returns what it prints. */
  cli(...command: (string | number)[]): Promise<string>;
  /** Kills the server. It loses its data, unless `keepData` is set. */
  stop(options?: { keepData?: boolean }): Promise<void>;
  /** Starts it again, on the same port. */
  start(): Promise<void>;
  freeze(): void;
  thaw(): void;
  close(): Promise<void>;
}

/** A real redis-server on loopback. `settings` are lines of redis.conf. */
export async function startRedis(settings: readonly string[] = []): Promise<TestRedis> {
  const port = await freePort();
  const dir = mkdtempSync(join(tmpdir(), 'trunkline-redis-'));
  const file = join(dir, 'redis.conf');
  writeFileSync(file, [`port ${port}`, 'bind 127.0.0.1', `dir ${dir}`, 'save ""', ...settings].join('\n'));
  const sentinel = settings.some((line) => line.startsWith('sentinel ')) ? ['--sentinel'] : [];
  let server: ChildProcess | undefined;
  const kill = () => server?.kill('SIGKILL');
  process.on('exit', kill);

  const redis: TestRedis = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async cli(...command) {
      const { stdout } = await promisify(execFile)('redis-cli', ['-p', port, ...command].map(String));
      return stdout.trim();
    },
    start: () =>
      new Promise((resolve, reject) => {
        let output = '';
        server = spawn('redis-server', [file, ...sentinel], { stdio: ['ignore', 'pipe', 'inherit'] });
        server.on('error', reject).on('exit', () => reject(new Error(`redis-server stopped:\n${output}`)));
        server.stdout?.on('data', (chunk) => {
          output += chunk;
          if (/Ready to accept connections|\+monitor master/.test(output)) resolve();
        });
      }),
    async stop({ keepData = false } = {}) {
      if (!server) return;
      if (keepData) await redis.cli('save');
      else rmSync(join(dir, 'dump.rdb'), { force: true });
      const exited = once(server, 'exit');
      if (kill()) await exited;
      server = undefined;
    },
    freeze: () => void server?.kill('SIGSTOP'),
    thaw: () => void server?.kill('SIGCONT'),
    async close() {
      await redis.stop();
      process.off('exit', kill);
      rmSync(dir, { recursive: true, force: true });
    },
  };
  await redis.start();
  return redis;
}
