import { z } from 'zod';
import { configSchema } from './config.ts';

/** Settings whose default comes from the environment, and must not be printed. */
const SECRET = /key|token|secret|password|id$/i;

/** What only code can write, such as a function, matches nothing here. */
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
