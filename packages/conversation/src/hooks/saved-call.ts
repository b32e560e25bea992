import type { CallEventBody, CallInfo, Clock, Ending, SessionSnapshot } from '@trunkline/core';
import { messageOf, systemClock } from '@trunkline/core';
import type { Agent, AgentSource } from '../contracts/agent.ts';
import type { FallbackAgents } from '../contracts/fallback.ts';
import { Redactor } from '../privacy/redactor.ts';
import type { Sealer } from '../privacy/sealer.ts';
import { findAgent } from '../startup/find-agent.ts';
import { CallHooks } from './call-hooks.ts';

/** A call that ended while no conversation held it. */
export interface SavedCall {
  readonly call: CallInfo;
  /** As it was stored. */
  readonly snapshot: SessionSnapshot;
  readonly ending: Ending;
  readonly sealer?: Sealer | undefined;
  readonly clock?: Clock;
  /** It ended because its agent function kept failing. */
  readonly agentFailed?: boolean;
  report(event: CallEventBody): void;
}

/**
 * Runs its end hook, on the history and state of the snapshot. A call that never began has none, unless it was its agent
 * function that failed. If the function fails now, the hook is the fallback's.
 */
export async function endSavedCall(saved: SavedCall, agents: AgentSource, fallbacks?: FallbackAgents): Promise<void> {
  const { call: info, snapshot, ending, sealer, report, clock = systemClock } = saved;
  if ((snapshot.owed?.start && !saved.agentFailed) || info.briefing !== undefined) return;
  const redactor = new Redactor({ host: { clock, report }, sealer, resume: snapshot });
  const { state, history } = redactor.resume ?? snapshot;
  const call = { ...info, state };
  const agent = await new Promise<Agent | undefined>((found) => {
    const gaveUp = (error: unknown) => {
      const fallback = fallbacks?.find(snapshot.agent, info, { saved: undefined, error })?.agent;
      // Where the function never gave an agent, nobody knows that there is a hook to miss.
      if (!fallback?.hooks?.onEnd && !snapshot.owed?.start)
        redactor.reportFailure('The onEnd hook was not run: ', messageOf(error));
      found(fallback);
    };
    findAgent(clock, async () => agents(snapshot.agent, call), { found, failed() {}, gaveUp });
  });
  if (!agent) return;
  const hooks = new CallHooks(redactor, call);
  hooks.use(agent);
  await hooks.end(ending, () => history);
}
