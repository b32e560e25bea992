export { buildModels } from './model-cache.ts';
export type { RuntimeSettings } from './model-source.ts';
export { InferenceServer } from './server.ts';
