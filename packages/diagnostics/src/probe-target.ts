import type { Role } from '@trunkline/core';
import { createProvider, type ProviderContext } from '@trunkline/providers';
import { isFromCatalogue, type ProviderChoice } from '@trunkline/sdk/runtime';

/** One provider by itself, with no failover around it. */
export function probeTargetOf<R extends Role>(role: R, choice: ProviderChoice<R>, context: ProviderContext) {
  const provider = isFromCatalogue(choice) ? createProvider(role, choice, context) : choice;
  return { role, provider };
}

/** The same for choices that would behave the same. */
export function identityOf(role: Role, choice: ProviderChoice<Role>): unknown {
  return isFromCatalogue(choice) ? role + JSON.stringify(choice) : choice;
}
