import { type Tool, ToolError } from '@trunkline/conversation';
import { type JsonObject, messageOf } from '@trunkline/core';
import { z } from 'zod';
import type { ParsedFunctionTool } from '../tool-config.ts';

/** These error codes mean that the request was sent and no response came, so its outcome is unknown. */
const UNANSWERED = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;

/** Conversions are cached, because an agent function returns the same schemas for every call. */
const described = new WeakMap<z.ZodObject, JsonObject>();

export function jsonSchemaOf(schema: z.ZodObject): JsonObject {
  if (!described.has(schema)) {
    const { $schema: _dialect, ...json } = z.toJSONSchema(schema, { io: 'input' });
    described.set(schema, json as JsonObject);
  }
  return described.get(schema) as JsonObject;
}

/** A function whose own request timed out, or lost its connection, cannot know whether the service acted on it. */
function rethrow(error: unknown): never {
  const unanswered = [error, Object(error).cause]
    .map(Object)
    .some(({ name, code }) => name === 'TimeoutError' || UNANSWERED.test(code));
  throw unanswered ? new ToolError(messageOf(error), { outcome: 'unknown' }) : error;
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
    run: (input, context) =>
      parameters
        .parseAsync(input)
        .then((parsed) => run(parsed, context))
        .catch(rethrow),
  };
}
