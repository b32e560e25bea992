import { ProviderError } from './providers.ts';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A user's own provider may throw anything. */
export function asProviderError(error: unknown): ProviderError {
  return error instanceof ProviderError ? error : new ProviderError(messageOf(error), { cause: error });
}
