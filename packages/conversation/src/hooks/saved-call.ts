import type { AgentSource } from '../contracts/agent.ts';
import type { CallInfo, Ending } from '../contracts/call.ts';
import type { CallEventBody } from '../contracts/events.ts';
import type { Snapshot } from '../contracts/session.ts';
import { messageOf } from '../errors.ts';
import { CallHooks } from './call-hooks.ts';

/** A call that ended while no conversation held it. */
export interface SavedCall {
  readonly call: CallInfo;
  readonly snapshot: Snapshot;
  readonly ending: Ending;
  report(event: CallEventBody): void;
}

/** Starts its end hook, on the history and state of the snapshot. A call that never began has none. */
export async function endSavedCall({ call: info, snapshot, ending, report }: SavedCall, agents: AgentSource) {
  if (snapshot.owed?.start || info.briefing !== undefined) return;
  const call = { ...info, state: snapshot.state };
  const hooks = new CallHooks(report, call);
  try {
    hooks.use(await agents(snapshot.agent, call));
    hooks.end(ending, () => snapshot.history);
  } catch (error) {
    report({ type: 'error', source: 'agent', message: `The onEnd hook was not run: ${messageOf(error)}` });
  }
}
