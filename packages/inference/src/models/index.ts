export { MODELS, type ModelName } from './catalogue.ts';
export { type DownloadProgress, ensureModels, MissingModelError, totalSize } from './ensure.ts';
export { defaultModelsDir, missingFiles, modelPath, writeAtomically } from './folder.ts';
