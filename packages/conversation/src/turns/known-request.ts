import { languageOf } from '../languages/index.ts';
import { isConfident } from '../routing/router.ts';
import type { CallContext } from '../session/context.ts';
import { completenessOf } from './completeness.ts';

/**
 * Says whether the words are a closed sentence that a route's rule takes, or that asks for a form. A form asks for
 * whatever is missing, so little is lost if the caller had more to say.
 */
export async function isKnownRequest({ agent, call }: CallContext, text: string, signal: AbortSignal) {
  const { routes } = agent;
  if (!routes || completenessOf(text, languageOf(agent.language)) !== 'finished') return false;
  const ruled = routes.byRule(text, call);
  // A route's own function may take every turn, and so says nothing of whether this one is whole.
  if (ruled) return !ruled.when;
  if (!routes.all.some(({ collect, examples }) => collect && examples)) return false;
  const intent = await routes.classifier?.classify(text, signal);
  return intent !== undefined && isConfident(intent, agent) && routes.named(intent.name)?.collect !== undefined;
}
