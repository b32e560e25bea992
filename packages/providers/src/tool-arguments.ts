import type { JsonObject, ToolCall, ToolDescription } from '@trunkline/core';

/** MCP lets a tool without parameters leave out `properties`, and OpenAI then refuses the whole request. */
export function parametersOf({ parameters }: ToolDescription): JsonObject {
  return { type: 'object', ...parameters, properties: parameters.properties ?? {} };
}

/** The arguments of an earlier call, for a history. The tool's result says what was wrong with malformed ones. */
export function argumentsOf(call: ToolCall): JsonObject {
  try {
    const value = JSON.parse(call.arguments);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}
