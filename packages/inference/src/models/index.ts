export { TOKEN_VARIABLE } from '../client/token.ts';
export {
  DEFAULT_MODELS,
  MODEL_NAMES,
  MODELS,
  type Model,
  type ModelName,
  type ModelOf,
  modelsOf,
} from './catalogue.ts';
export { downloadSize, ensureModels, MissingModelError } from './ensure.ts';
export { defaultModelsDir, missingFiles, modelPath, writeAtomically } from './folder.ts';
