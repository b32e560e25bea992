import type { JsonObject, ToolCall } from '@trunkline/conversation';

/** The arguments of an earlier call, for a history. The tool's result says what was wrong with malformed ones. */
export function argumentsOf(call: ToolCall): JsonObject {
  try {
    const value = JSON.parse(call.arguments);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}
