import type { Json } from '@trunkline/core';
import { messageOf } from '@trunkline/core';
import { ToolError } from '../contracts/tools.ts';
import { toJson } from './to-json.ts';

/** The limit for a tool's arguments and for its result. A longer result is cut, and is marked as truncated. */
export const MAX_CHARACTERS = 8000;

export interface ToolOutcome {
  readonly outcome: 'ok' | 'error' | 'unknown';
  readonly value: Json;
  /** The tool failed, but may have done part of its work first. */
  readonly keepKey?: boolean;
}

export function failure(message: string): ToolOutcome {
  return { outcome: 'error', value: { error: message } };
}

export function success(result: unknown): ToolOutcome {
  return { outcome: 'ok', value: toJson(result) };
}

export function outcomeOfThrown(error: unknown): ToolOutcome {
  if (!(error instanceof ToolError)) return failure(messageOf(error));
  if (error.outcome === 'error') return { ...failure(error.message), keepKey: error.keepKey };
  const note = 'It may or may not have taken effect. Do not claim either; check, or tell the caller.';
  return { outcome: 'unknown', value: { outcome: 'unknown', error: error.message, note } };
}

/** Returns the text that the history holds for an outcome. */
export function contentOf({ outcome, value }: ToolOutcome): string {
  const json = JSON.stringify(value);
  if (json.length <= MAX_CHARACTERS) return json;
  const start = json.slice(0, MAX_CHARACTERS);
  return JSON.stringify(
    outcome === 'ok' ? { truncated: start } : { ...(outcome === 'unknown' && { outcome }), error: start },
  );
}

/** Reads an outcome back from the history, by its shape. `ToolRunner.lookalikes` names the results that would fool it. */
export function outcomeIn(content: string): ToolOutcome {
  const value: Json = JSON.parse(content);
  if (Object(value).outcome === 'unknown') return { outcome: 'unknown', value };
  return { outcome: Object.keys(Object(value)).join() === 'error' ? 'error' : 'ok', value };
}
