import type { Config } from '@trunkline/sdk';
import { type ParsedScenario, parseScenario, type Scenario, type ScenarioResult } from '@trunkline/simulator/scenario';

export type TesterOptions =
  | {
      readonly audio?: false;
      /** A config, or its file. Default: the one in the current folder, or else the demo. */
      readonly config?: string | Config;
    }
  | {
      /** Calls the running server, which `config` or `dataDir` finds. */
      readonly audio: true;
      readonly config?: string;
      readonly dataDir?: string;
    };

export interface Tester {
  /** Rejects, with the failed step and the transcript, unless the scenario passes. */
  run(scenario: Scenario): Promise<ScenarioResult>;
  /** Stops the processes that the tester started. */
  close(): Promise<void>;
}

export interface ScenarioRunner {
  play(scenario: ParsedScenario): Promise<ScenarioResult>;
  close(): Promise<void>;
}

export async function openRunner(options: TesterOptions): Promise<ScenarioRunner> {
  if (options.audio) return (await import('./audio-runner.ts')).AudioRunner.open(options);
  return (await import('./text-runner.ts')).TextRunner.open(options.config);
}

export function describeFailure({ failure, transcript }: Pick<ScenarioResult, 'failure' | 'transcript'>): string {
  return [failure, ...transcript.map((line) => `  ${line}`)].join('\n');
}

/** Loads the agents once, for any number of scenarios, in any test runner. */
export async function startTester(options: TesterOptions = {}): Promise<Tester> {
  const runner = await openRunner(options);
  return {
    async run(scenario) {
      const result = await runner.play(parseScenario(scenario, 'The scenario'));
      if (!result.passed) throw new Error(describeFailure(result));
      return result;
    },
    close: () => runner.close(),
  };
}
