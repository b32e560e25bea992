import type { JsonObject, Tool } from '@trunkline/conversation';
import { z } from 'zod';
import type { ParsedFunctionTool } from '../tool-config.ts';

/** An agent function hands over the same schemas for every call. */
const described = new WeakMap<z.ZodObject, JsonObject>();

export function jsonSchemaOf(schema: z.ZodObject): JsonObject {
  if (!described.has(schema)) {
    const { $schema: _dialect, ...json } = z.toJSONSchema(schema, { io: 'input' });
    described.set(schema, json as JsonObject);
  }
  return described.get(schema) as JsonObject;
}

export function functionTool(name: string, { parameters, run, ...settings }: ParsedFunctionTool): Tool {
  return {
    ...settings,
    name,
    parameters: jsonSchemaOf(parameters),
    async problemWith(input) {
      const { error } = await parameters.safeParseAsync(input);
      return error && z.prettifyError(error);
    },
    run: async (input, context) => run(await parameters.parseAsync(input), context),
  };
}
