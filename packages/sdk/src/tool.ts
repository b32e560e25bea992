import type { JsonObject, ToolContext } from '@trunkline/conversation';
import type { z } from 'zod';

export interface FunctionTool<Parameters extends z.ZodObject = z.ZodObject> {
  /** Tells the model what the tool does and when to use it. */
  description: string;
  /** Arguments that do not match go back to the model, and `run` is not called. */
  parameters?: Parameters;
  timeoutMs?: number;
  /** The model is shown the result as JSON, or the message of what is thrown. */
  run(input: z.output<Parameters>, context: ToolContext): unknown;
}

export interface HttpTool {
  description: string;
  /** A JSON Schema. */
  parameters?: JsonObject;
  timeoutMs?: number;
  /** Is sent the arguments as a JSON POST. */
  url: string;
  headers?: Record<string, string>;
}

/** Gives `run` the type of its parameters. */
export function tool<Parameters extends z.ZodObject>(definition: FunctionTool<Parameters>): FunctionTool<Parameters> {
  return definition;
}
