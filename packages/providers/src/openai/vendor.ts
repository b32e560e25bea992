import type { Vendor } from '../account.ts';

export function bearer(key: string): Record<string, string> {
  return { authorization: `Bearer ${key}` };
}

export const OPENAI: Vendor = {
  url: 'https://api.openai.com/v1',
  keyVariable: 'OPENAI_API_KEY',
  imitated: true,
  authorise: bearer,
};
