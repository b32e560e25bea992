import type { LlmProvider } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { CallContext } from '../session/context.ts';

/** The local LLM that replaces an agent's hosted LLMs in a call that must stay local. */
export function localLlmOf({ llm, routes }: Agent): LlmProvider | undefined {
  if (llm.local) return llm;
  return [...(routes?.localOnly ?? []), ...(routes?.all ?? [])].find((route) => route.llm?.local)?.llm;
}

function requireLocal(agent: Agent): LlmProvider {
  const llm = localLlmOf(agent);
  const ear = agent.sts ? 'sts' : 'stt';
  if (llm && agent[ear]?.local && agent.tts.local) return llm;
  const stage = llm ? (agent[ear]?.local ? 'tts' : ear) : 'llm';
  throw new Error(`This call must stay on local providers, and the ${stage} of agent "${agent.name}" is hosted.`);
}

/**
 * Keeps a call on local providers from the moment that it meets a `localOnly` agent or route, since its history then
 * holds private words.
 */
export class LocalOnlyPolicy {
  active = false;
  readonly #context: CallContext;

  /** Throws, before any provider is opened, if a local-only call resumes with an agent that has a hosted provider. */
  constructor(context: CallContext) {
    this.#context = context;
    this.active = context.memory?.localOnly === true;
    this.admit(context.agent);
  }

  begin(): void {
    if (this.active) return;
    this.active = true;
    this.#context.report({ type: 'local_only' });
  }

  /** Throws if the call must stay local and the agent has a hosted provider. */
  admit(agent: Agent): void {
    if (this.active || agent.localOnly) requireLocal(agent);
    if (agent.localOnly) this.begin();
  }

  permitted(llm: LlmProvider): LlmProvider {
    return this.active && !llm.local ? requireLocal(this.#context.agent) : llm;
  }
}
