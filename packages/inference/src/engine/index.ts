export { buildModels } from './library.ts';
export type { RuntimeSettings } from './model-source.ts';
export { InferenceServer } from './server.ts';
