import { existsSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { readText, readYaml } from '../text-file.ts';
import type { ConfigSource, Snapshot } from './snapshot.ts';

async function asModule(file: string): Promise<string> {
  if (/^\.[cm]?[jt]s$/i.test(extname(file))) return (await import('./bundle.ts')).bundleModule(file);
  return `export default JSON.parse(${JSON.stringify(JSON.stringify(await readYaml(file)))});`;
}

export async function takeSnapshot(source: ConfigSource): Promise<Snapshot> {
  const envFile = join(dirname(source.file), '.env');
  const env = existsSync(envFile) ? parseEnv(await readText(envFile)) : {};
  return { ...source, env: { ...env }, code: await asModule(source.file) };
}
