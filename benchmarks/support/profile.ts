import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import type { Profiler, Runtime } from 'node:inspector';
import { SourceMap } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ROOT } from '../../test/support/cluster.ts';

const TOP_COUNT = 25;
const maps = new Map<string, SourceMap | undefined>();

/** Returns the arguments that make a server profile itself on SIGUSR2, and the new folder that it will write to. */
export function prepareProfiling(): { nodeArguments: string[]; folder: string } {
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache/profile-'));
  process.env.TRUNKLINE_PROFILES = folder;
  return { nodeArguments: ['--require', join(import.meta.dirname, 'profile-hook.cjs')], folder };
}

function sourceOf({ url, lineNumber, columnNumber }: Runtime.CallFrame): string {
  const mapFile = url.startsWith('file:') ? `${fileURLToPath(url)}.map` : '';
  if (!maps.has(url)) {
    maps.set(url, existsSync(mapFile) ? new SourceMap(JSON.parse(readFileSync(mapFile, 'utf8'))) : undefined);
  }
  const entry = maps.get(url)?.findEntry(lineNumber, columnNumber);
  const [file, line] =
    entry && 'originalSource' in entry ? [entry.originalSource, entry.originalLine] : [url, lineNumber];
  return file && `${file.replace(/^.*?(packages|apps|node_modules)\//, '')}:${line + 1}`;
}

function topFunctions({ nodes }: Profiler.Profile): string[] {
  const hits = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of nodes) {
    const name = `${callFrame.functionName || '(anonymous)'}  ${sourceOf(callFrame)}`;
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  const total = nodes.reduce((sum, { hitCount = 0 }) => sum + hitCount, 0);
  return [...hits]
    .sort((a, b) => b[1] - a[1])
    .filter(([, count], rank) => rank < TOP_COUNT && count / total >= 0.002)
    .map(([name, count]) => `${((100 * count) / total).toFixed(1).padStart(6)}%  ${name}`);
}

/** Self time as a share of the wall clock, so a thread's wait for the core is in it too. */
export function describeProfiles(folder: string): string {
  const files = readdirSync(folder).filter((name) => name.endsWith('.cpuprofile'));
  const describe = (file: string) => [file, ...topFunctions(JSON.parse(readFileSync(file, 'utf8')))].join('\n');
  return files.map((name) => describe(join(folder, name))).join('\n\n');
}
