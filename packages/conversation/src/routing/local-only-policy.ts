import type { LlmProvider } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { CallContext } from '../session/context.ts';

/** The LLM that stands in for an agent's hosted ones in a call that must stay local. */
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

/** Once a call has met a `localOnly` agent or route, its history holds private words, so it stays local to its end. */
export class LocalOnlyPolicy {
  active = false;
  readonly #context: CallContext;

  /** Throws, before any provider is opened, if the agent that takes up a confined call is hosted. */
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

  /** Throws if the agent may not have this call. */
  admit(agent: Agent): void {
    if (this.active || agent.localOnly) requireLocal(agent);
    if (agent.localOnly) this.begin();
  }

  permitted(llm: LlmProvider): LlmProvider {
    return this.active && !llm.local ? requireLocal(this.#context.agent) : llm;
  }
}
