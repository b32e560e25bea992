export { configSchema, type ParsedConfig } from './config.ts';
export type { NodeSettings } from './node-config.ts';
export { type Plan, planFor } from './plan.ts';
export { Roster } from './roster.ts';
export { patternConfig } from './route-config.ts';
export { validate } from './validate.ts';
