import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withCallerSecrets } from '@trunkline/server/caller-secrets';
import { readRuntime } from '@trunkline/server/runtime';
import { dialTwilio } from '@trunkline/simulator';
import { until } from './until.ts';

export const ROOT = resolve(dirname(fileURLToPath(import.meta.url)), '../..');
export const CLI = resolve(ROOT, process.env.TRUNKLINE_DIST ?? 'dist', 'cli.js');
export const AUTH_TOKEN = 'test-auth-token';

/** A busy machine is no reason to turn a test's call away, or to give up on its providers. */
export const TOLERANT = {
  maxCallsPerWorker: 200,
  maxLoopLagMs: 60_000,
  failover: { sttMs: 20_000, llmMs: 20_000, ttsMs: 20_000 },
};

const BASE = {
  port: 0,
  admin: { port: 0 },
  workers: 1,
  gateways: { twilio: { authToken: AUTH_TOKEN } },
  // Benchmarks start their servers here too, and measure the defaults.
  ...(process.env.JEST_WORKER_ID && TOLERANT),
};

export function makeFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'trunkline-test-'));
  writeFiles(folder, files);
  return folder;
}

function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** `code` is a module whose default export is given the config and returns it with functions added. */
function configFiles(config, code) {
  const json = JSON.stringify({ ...BASE, ...config });
  if (!code) return { 'trunkline.config.json': json };
  return {
    'agent.ts': code,
    'trunkline.config.ts': `import extend from './agent.ts';\nexport default extend(${json});`,
  };
}

/** Runs the built command to its end. */
export async function runCli(args, { cwd = ROOT, env = {} } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...process.env, ...env } });
  const result = { stdout: '', stderr: '', code: null };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (data) => (result[stream] += data));
  [result.code] = await once(child, 'close');
  return result;
}

export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** The built server, in a folder of its own. */
class Cluster {
  output = '';
  #options;
  #pids = new Set();

  constructor(folder, options) {
    this.folder = folder;
    this.#options = options;
  }

  /** Also starts the next dispatcher after one was killed. */
  async start() {
    const { command = [process.execPath, CLI], args = [], env = {}, timeoutMs = 60_000 } = this.#options;
    const from = this.output.length;
    const [program, ...first] = command;
    this.process = spawn(program, [...first, 'serve', ...args], {
      cwd: this.folder,
      env: { ...process.env, ...env },
      detached: true,
    });
    const child = this.process;
    this.exited = once(child, 'exit').then(([code, signal]) => code ?? signal);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (this.output += data));
    await until(() => child.exitCode !== null || this.output.includes('Trunkline is ready', from), timeoutMs);
    if (child.exitCode !== null) throw new Error(`The server did not start:\n${this.output}`);
    Object.assign(this, await withCallerSecrets(await readRuntime(join(this.folder, 'data'))));
    this.webhookUrl = `${this.publicUrl}/twilio/answer`;
    this.pids();
    return this;
  }

  /** The dispatcher and every process that it, or an earlier one, has been seen to start. */
  pids() {
    const visit = (pid) => {
      if (!isRunning(pid)) return;
      this.#pids.add(pid);
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
      for (const child of children.split(' ').filter(Boolean)) visit(Number(child));
    };
    visit(this.process.pid);
    for (const pid of this.#pids) if (!isRunning(pid)) this.#pids.delete(pid);
    return [...this.#pids];
  }

  signalAll(signal) {
    for (const pid of this.pids()) {
      try {
        process.kill(pid, signal);
      } catch {}
    }
  }

  get logs() {
    return this.output
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));
  }

  request(method, path, body) {
    const headers = { authorization: `Bearer ${this.adminToken}` };
    return fetch(this.adminUrl + path, { method, headers, body: body && JSON.stringify(body) });
  }

  async get(path) {
    return (await this.request('GET', path)).json();
  }

  /** The sum of the samples whose line starts with `prefix`. */
  async metric(prefix) {
    const lines = (await (await this.request('GET', '/metrics')).text()).split('\n');
    return lines
      .filter((line) => line.startsWith(prefix) && /^[ {,}]/.test(line.slice(prefix.length)))
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  /** A scrape does not wait long for a busy worker, and then has its earlier figures. */
  untilMetric(prefix, value) {
    return until(async () => {
      const found = await this.metric(prefix);
      if (found !== value) throw new Error(`${prefix} is ${found}, not ${value}`);
      return true;
    });
  }

  dial({ agent, ...options } = {}) {
    return dialTwilio(this.webhookUrl + (agent ? `?agent=${agent}` : ''), {
      authToken: this.gatewaySecrets.twilio,
      ...options,
    });
  }

  async record(callId) {
    await until(async () => (await this.get(`/v1/calls/${callId}`)).state === 'ended');
    return this.get(`/v1/calls/${callId}`);
  }

  untilSpare(count = 1) {
    return until(async () => (await this.get('/v1/node')).spares.length >= count, 30_000);
  }

  /** Takes effect at the next restart. */
  rewrite(config, code) {
    writeFiles(this.folder, configFiles(config, code));
  }

  cli(...args) {
    return runCli(args, { cwd: this.folder });
  }

  async close() {
    this.signalAll('SIGKILL');
    await this.exited;
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * `config` goes over defaults for tests: free ports, one worker, Twilio and, under Jest, `TOLERANT`.
 * With `null` there is no config file.
 * Options: `code`, `files`, `args`, `env`, and `command` to run in place of the built one.
 */
export async function startCluster(config, options = {}) {
  const folder = options.folder ?? makeFolder();
  writeFiles(folder, { ...(config && configFiles(config, options.code)), ...options.files });
  const args = options.args ?? (config ? [] : ['--port', '0', '--admin-port', '0']);
  const cluster = new Cluster(folder, { ...options, args, env: { TMPDIR: folder, ...options.env } });
  return cluster.start().catch(async (error) => {
    await cluster.close();
    throw error;
  });
}
