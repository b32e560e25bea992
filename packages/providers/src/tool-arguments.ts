import type { JsonObject, ToolCall, ToolDescription } from '@trunkline/core';

/** MCP lets a tool without parameters leave out `properties`, and OpenAI then refuses the whole request. */
export function parametersOf({ parameters }: ToolDescription): JsonObject {
  return { type: 'object', ...parameters, properties: parameters.properties ?? {} };
}

/**
 * Parses the arguments of an earlier tool call for the chat history. Malformed arguments become an empty object, since
 * the tool's result already reports the error.
 */
export function argumentsOf(call: ToolCall): JsonObject {
  try {
    const value = JSON.parse(call.arguments);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}
