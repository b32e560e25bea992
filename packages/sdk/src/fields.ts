import { z } from 'zod';

export const name = z.string().regex(/^[\w-]{1,64}$/, 'a name has up to 64 letters, digits, _ and -');

export const sentence = z.string().trim().min(1).max(1000);

export function callback<Signature>() {
  return z.custom<Signature>((value) => typeof value === 'function', 'expected a function');
}

/** Runs a refinement only when the value has passed the rest of its schema. */
export const ONCE_VALID = { when: ({ issues }: z.core.ParsePayload) => issues.length === 0 };
