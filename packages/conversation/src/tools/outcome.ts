import type { Json } from '../contracts/call.ts';
import { ToolError } from '../contracts/tools.ts';
import { messageOf } from '../errors.ts';

/** For arguments and for results. A longer result is cut, and says so. */
export const MAX_CHARACTERS = 8000;

export interface Outcome {
  readonly outcome: 'ok' | 'error' | 'unknown';
  readonly value: Json;
}

export function failure(message: string): Outcome {
  return { outcome: 'error', value: { error: message } };
}

export function success(result: unknown): Outcome {
  return { outcome: 'ok', value: JSON.parse(JSON.stringify(result) ?? 'null') };
}

export function outcomeOfThrown(error: unknown): Outcome {
  if (!(error instanceof ToolError) || error.outcome === 'error') return failure(messageOf(error));
  const note = 'It may or may not have taken effect. Do not claim either; check, or tell the caller.';
  return { outcome: 'unknown', value: { outcome: 'unknown', error: error.message, note } };
}

/** What the history holds of an outcome. */
export function contentOf({ outcome, value }: Outcome): string {
  const json = JSON.stringify(value);
  if (json.length <= MAX_CHARACTERS) return json;
  const start = json.slice(0, MAX_CHARACTERS);
  return JSON.stringify(
    outcome === 'ok' ? { truncated: start } : { ...(outcome === 'unknown' && { outcome }), error: start },
  );
}

/** Reads an outcome back from the history. */
export function outcomeIn(content: string): Outcome {
  const value: Json = JSON.parse(content);
  if (Object(value).outcome === 'unknown') return { outcome: 'unknown', value };
  return { outcome: Object.keys(Object(value)).join() === 'error' ? 'error' : 'ok', value };
}
