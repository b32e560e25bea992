import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@trunkline/core/errors';
import { type ParsedScenario, parseScenario, textOnlySettings } from '@trunkline/simulator/scenario';
import type { ServerOptions } from '../admin-client.ts';
import { readYaml } from '../text-file.ts';
import { describeFailure, openStage, type ScenarioRunner } from './tester.ts';

export interface TestOptions extends ServerOptions {
  readonly audio?: boolean;
  readonly name?: string;
  readonly verbose?: boolean;
  readonly json?: boolean;
}

interface Found {
  readonly file: string;
  readonly name: string;
  readonly scenario: ParsedScenario;
}

interface Report {
  readonly file: string;
  readonly name: string;
  readonly outcome: 'passed' | 'failed' | 'skipped';
  readonly failure?: string | undefined;
  readonly transcript: readonly string[];
}

async function filesAt(path: string): Promise<string[]> {
  if (!existsSync(path)) throw new Error(`There is no ${path}. Name a scenario file or a folder of them.`);
  if (!(await stat(path)).isDirectory()) return [path];
  const names = await readdir(path, { recursive: true });
  const wanted = names.filter((name) => /\.(ya?ml|json)$/i.test(name) && !/(^|[\\/])(\.|node_modules)/.test(name));
  return wanted.sort().map((name) => join(path, name));
}

async function scenariosIn(file: string): Promise<Found[]> {
  const content = await readYaml(file);
  return [content].flat().map((written, index) => {
    const place = Array.isArray(content) ? `${file}, scenario ${index + 1},` : file;
    const scenario = parseScenario(written, place);
    return { file, scenario, name: scenario.name ?? place.replace(/,$/, '') };
  });
}

async function play(
  stage: ScenarioRunner,
  { file, name, scenario }: Found,
  audio: boolean | undefined,
): Promise<Report> {
  const textOnly = audio ? textOnlySettings(scenario) : [];
  if (textOnly.length > 0)
    return {
      file,
      name,
      outcome: 'skipped',
      failure: `It sets ${textOnly.join(' and ')}, so it runs only as text.`,
      transcript: [],
    };
  const { failure, transcript } = await stage.play(scenario).catch((cause: unknown) => {
    throw new Error(`${name}: ${messageOf(cause)}`, { cause });
  });
  return { file, name, outcome: failure ? 'failed' : 'passed', failure, transcript };
}

function print(report: Report, verbose: boolean | undefined): void {
  const { outcome, name, file, failure } = report;
  console.log(
    `${outcome === 'failed' ? 'FAILED ' : outcome.padEnd(7)} ${name}${name.startsWith(file) || !failure ? '' : ` (${file})`}`,
  );
  if (failure || verbose) console.log(describeFailure(report).replace(/^\n/, '').replace(/^/gm, '  '));
}

/** Resolves to whether some scenario ran, and none failed. Every file is checked before any call is made. */
export async function runFiles(paths: readonly string[], options: TestOptions): Promise<boolean> {
  const { audio, config, dataDir, name = '', json, verbose } = options;
  if (dataDir !== undefined && !audio) throw new Error('--data-dir finds the running server, so it needs --audio.');
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const all = (await Promise.all(files.map(scenariosIn))).flat();
  const chosen = all.filter((found) => found.name.toLowerCase().includes(name.toLowerCase()));
  if (chosen.length === 0)
    throw new Error(`${paths.join(', ')} holds no scenario${name && ` with "${name}" in its name`}.`);

  const stage = await openStage(audio ? { audio, config, dataDir } : { config });
  const reports: Report[] = [];
  try {
    for (const found of chosen) {
      const report = await play(stage, found, audio);
      reports.push(report);
      if (!json) print(report, verbose);
    }
  } finally {
    await stage.close();
  }
  const count = (wanted: Report['outcome']) => reports.filter(({ outcome }) => outcome === wanted).length;
  const [passed, failed, skipped] = [count('passed'), count('failed'), count('skipped')];
  if (json) console.log(JSON.stringify({ passed, failed, skipped, scenarios: reports }, null, 2));
  else console.log(`\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
  return passed > 0 && failed === 0;
}
