export { type AgentProviderList, providerListsOf } from './agent-config.ts';
export { AgentRegistry } from './agent-registry.ts';
export { configSchema, type ParsedConfig } from './config.ts';
export { configJsonSchema } from './json-schema.ts';
export type { NodeSettings } from './node-config.ts';
export { type Plan, planFor } from './plan.ts';
export { isFromCatalogue, nameOf, type ProviderChoice } from './provider-config.ts';
export { patternConfig } from './route-config.ts';
export { validate } from './validate.ts';
