import { messageOf } from '@trunkline/core/errors';
import type { ServerOptions } from '@trunkline/server/admin-client';
import { textOnlySettings } from '@trunkline/simulator/scenario';
import { type NamedScenario, readScenarios } from '@trunkline/tester/scenarios/scenario-files';
import { describeFailure, openRunner, type ScenarioRunner } from '@trunkline/tester/scenarios/tester';

export interface TestOptions extends ServerOptions {
  readonly audio?: boolean;
  readonly name?: string;
  readonly verbose?: boolean;
  readonly json?: boolean;
}

interface Report {
  readonly file: string;
  readonly name: string;
  readonly outcome: 'passed' | 'failed' | 'skipped';
  readonly failure?: string | undefined;
  readonly transcript: readonly string[];
}

async function play(
  runner: ScenarioRunner,
  { file, name, scenario }: NamedScenario,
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
  const { failure, transcript } = await runner.play(scenario).catch((cause: unknown) => {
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
export async function runScenarios(paths: readonly string[], options: TestOptions): Promise<boolean> {
  const { audio, config, dataDir, name = '', json, verbose } = options;
  if (dataDir !== undefined && !audio) throw new Error('--data-dir finds the running server, so it needs --audio.');
  const all = await readScenarios(paths);
  const chosen = all.filter((found) => found.name.toLowerCase().includes(name.toLowerCase()));
  if (chosen.length === 0)
    throw new Error(`${paths.join(', ')} holds no scenario${name && ` with "${name}" in its name`}.`);

  const runner = await openRunner(audio ? { audio, config, dataDir } : { config });
  const reports: Report[] = [];
  try {
    for (const found of chosen) {
      const report = await play(runner, found, audio);
      reports.push(report);
      if (!json) print(report, verbose);
    }
  } finally {
    await runner.close();
  }
  const count = (wanted: Report['outcome']) => reports.filter(({ outcome }) => outcome === wanted).length;
  const [passed, failed, skipped] = [count('passed'), count('failed'), count('skipped')];
  if (json) console.log(JSON.stringify({ passed, failed, skipped, scenarios: reports }, null, 2));
  else console.log(`\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
  return passed > 0 && failed === 0;
}
