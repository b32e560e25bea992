import { z } from 'zod';
import { configSchema } from './config.ts';

/** Settings whose default comes from the environment, and must not be printed. */
const SECRET = /key|token|secret|password|id$/i;

/** Builds the config's JSON Schema. Values that only code can write, such as functions, match nothing in it. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configSchema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema, path }) {
      if (zodSchema._zod.def.type === 'custom') jsonSchema.not = {};
      if (typeof jsonSchema.default === 'string' && SECRET.test(String(path.at(-1)))) delete jsonSchema.default;
    },
  });
}
