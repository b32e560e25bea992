import { languageOf } from '../languages/index.ts';
import { mayHoldDigits } from '../privacy/number-words.ts';
import { isConfident } from '../routing/router.ts';
import type { CallContext } from '../session/context.ts';
import { completenessOf } from './completeness.ts';

/**
 * Says whether the words are a closed sentence that a route's rule takes, that asks for a form, or that the knowledge
 * answers. A form asks for whatever is missing, so little is lost if the caller had more to say.
 */
export async function isKnownRequest(context: CallContext, text: string, signal: AbortSignal): Promise<boolean> {
  const { agent, call } = context;
  if (completenessOf(text, languageOf(agent.language)) !== 'finished') return false;
  const ruled = agent.routes?.byRule(text, call);
  // A route's own function may take every turn, and so says nothing of whether this one is whole.
  if (ruled) return !ruled.when;
  return (await asksForForm(context, text, signal)) || (await hasAnswer(context, text, signal));
}

async function asksForForm({ agent }: CallContext, text: string, signal: AbortSignal): Promise<boolean> {
  const { routes } = agent;
  if (!routes?.all.some(({ collect, examples }) => collect && examples)) return false;
  const intent = await routes.classifier?.classify(text, signal);
  return intent !== undefined && isConfident(intent, agent) && routes.named(intent.name)?.collect !== undefined;
}

async function hasAnswer({ agent, call }: CallContext, text: string, signal: AbortSignal): Promise<boolean> {
  // Only files are searched, since a user's own search may be remote or paid for.
  if (!agent.knowledge?.fixed) return false;
  // A search keeps its question in a cache, and a card's number is not masked until the turn is over.
  if (mayHoldDigits(text)) return false;
  return (await agent.knowledge.search({ question: text, want: 'answer' }, call, signal)).length > 0;
}
