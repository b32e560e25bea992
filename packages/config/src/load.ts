import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { forkEntry, lowerPriority } from '@trunkline/process/child';
import type { Plan } from '@trunkline/sdk/runtime';
import type { ConfigSnapshot, ConfigSource } from './snapshot.ts';

const USUAL_NAMES = ['ts', 'js', 'mts', 'mjs', 'yaml', 'yml', 'json'].map((type) => `trunkline.config.${type}`);
const LOAD_TIMEOUT_MS = 60_000;

export interface LoadedConfig {
  readonly snapshot: ConfigSnapshot;
  readonly plan: Plan;
}

export type LoaderReply<Loaded = LoadedConfig> = { readonly loaded: Loaded } | { readonly problem: string };

/** Returns the named config file, or the one in the current folder, or undefined if there is neither. */
export function findConfigFile(named: string | undefined): string | undefined {
  if (named !== undefined && !existsSync(named)) throw new Error(`There is no config file at ${resolve(named)}.`);
  const found = named === undefined ? USUAL_NAMES.filter((name) => existsSync(name)) : [named];
  if (found.length > 1)
    throw new Error(`This folder has both ${found.join(' and ')}. Remove one, or choose with --config.`);
  return found[0] && resolve(found[0]);
}

/** Reads and checks the config in a process of its own, where the user's code can do no harm. */
export function loadConfig(source: ConfigSource, inBackground = false): Promise<LoadedConfig> {
  return runLoader('config-loader', source, inBackground);
}

/** Starts an entry that reads the config, and resolves to what it replies. What the config prints goes to stderr. */
export function runLoader<Loaded>(entry: string, source: ConfigSource, inBackground = false): Promise<Loaded> {
  const loader = forkEntry(entry, source, {
    stdio: ['ignore', 2, 2, 'ipc'],
    detached: inBackground,
    timeout: LOAD_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  if (inBackground) lowerPriority(loader);
  return new Promise((resolve, reject) => {
    loader.on('message', (message: unknown) => {
      // The user's code may send messages of its own, such as a process manager's "ready".
      const reply: LoaderReply<Loaded> = Object(message);
      if ('loaded' in reply) resolve(reply.loaded);
      else if ('problem' in reply) reject(new Error(reply.problem));
    });
    loader.once('error', reject);
    loader.once('close', (code) => {
      const how = code === null ? `did not finish loading within ${LOAD_TIMEOUT_MS / 1000} s` : 'exited while loading';
      reject(new Error(`${source.file} ${how}.`));
    });
  });
}
