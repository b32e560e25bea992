import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { lowerPriority } from '@trunkline/process/child';
import { makeFolder, startCluster } from './cluster.ts';

export const INSTALL_TIMEOUT_MS = 900_000;
// As in a user's shell, with none of what `npm test` adds.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(cache|registry))|TRUNKLINE_DIST|INIT_CWD)/.test(name),
  ),
);

/** Resolves to what the command printed. The command gives way to the calls of any suite that runs beside it. */
export async function run(cwd, command, ...args) {
  const child = spawn(command, args, { cwd, env: { ...env, ONNXRUNTIME_NODE_INSTALL: 'skip' }, detached: true });
  lowerPriority(child);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

export function temporaryFolder(own, files) {
  const folder = makeFolder(files);
  own({ close: () => rmSync(folder, { recursive: true, force: true }) });
  return folder;
}

/** The server finds an empty model folder, and no program but Node and a shell: no Python, pip or npm. */
export function startInstalled(own, folder, config, code) {
  const bin = temporaryFolder(own);
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync('/bin/sh', join(bin, 'sh'));
  const command = [join(folder, 'node_modules/.bin/trunkline')];
  const bare = { PATH: bin, TRUNKLINE_MODELS_DIR: join(folder, 'models') };
  return startCluster(config, { folder, command, code, env: bare, timeoutMs: 180_000 }).then(own);
}

export async function install(own, source) {
  const folder = temporaryFolder(own, { 'package.json': '{ "type": "module", "private": true }' });
  await run(folder, 'npm', 'install', '--prefer-offline', await source(own));
  return folder;
}
