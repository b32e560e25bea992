import type { Role } from '@trunkline/core';
import { createProvider, type ProviderContext } from '@trunkline/providers';
import { isFromCatalogue, type ProviderChoice } from '@trunkline/sdk/runtime';

/** Creates one provider without failover around it. */
export function probeTargetOf<R extends Role>(role: R, choice: ProviderChoice<R>, context: ProviderContext) {
  const provider = isFromCatalogue(choice) ? createProvider(role, choice, context) : choice;
  return { role, provider };
}

/** Returns a key that is equal for providers with the same settings, so that each is probed once. */
export function identityOf(role: Role, choice: ProviderChoice<Role>): unknown {
  return isFromCatalogue(choice) ? role + JSON.stringify(choice) : choice;
}
