export { AudioCall, type ObservedCall } from './audio-call.ts';
export { playScenario, type ScenarioResult } from './runner.ts';
export { type ParsedScenario, parseScenario, type Scenario, type Step, textOnlySettings } from './scenario.ts';
export { textCall } from './text-call.ts';
