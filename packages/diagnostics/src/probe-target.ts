import type { Role } from '@trunkline/core';
import {
  createLlm,
  createSts,
  createStt,
  createTts,
  type ProviderContext,
  type ProviderOf,
} from '@trunkline/providers';
import { isFromCatalogue, type ProviderChoice } from '@trunkline/sdk/runtime';

const CREATE = { stt: createStt, llm: createLlm, tts: createTts, sts: createSts };

/** One provider by itself, with no failover around it. */
export function candidateOf<R extends Role>(role: R, choice: ProviderChoice<R>, context: ProviderContext) {
  const provider = (isFromCatalogue(choice) ? CREATE[role](choice as never, context) : choice) as ProviderOf[R];
  return { role, provider };
}

/** The same for choices that would behave the same. */
export function identityOf(role: Role, choice: ProviderChoice<Role>): unknown {
  return isFromCatalogue(choice) ? role + JSON.stringify(choice) : choice;
}
