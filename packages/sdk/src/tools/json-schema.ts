import { Validator } from '@cfworker/json-schema';
import type { Tool } from '@trunkline/conversation';
import type { JsonObject } from '@trunkline/core';

const MAX_PROBLEMS = 8;

/** Checks arguments against a JSON Schema, which is read at the first use. */
export function checkerOf(schema: JsonObject): NonNullable<Tool['problemWith']> {
  let validator: Validator | undefined;
  return (input) => {
    // The validator writes into the schema that it is given.
    validator ??= new Validator(structuredClone(schema), '2020-12', false);
    const { valid, errors } = validator.validate(input);
    if (valid) return undefined;
    // Errors that only repeat a more specific one are left out.
    const problems = errors
      .filter(({ keyword }) => !['properties', 'items', '$ref', 'false'].includes(keyword))
      .map(({ instanceLocation, error }) => `${instanceLocation.slice(2) || 'arguments'}: ${error}`);
    return ['The arguments do not match the schema.', ...problems.slice(0, MAX_PROBLEMS)].join(' ');
  };
}
