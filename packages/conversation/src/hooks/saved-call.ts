import type { AgentSource } from '../contracts/agent.ts';
import type { CallInfo, Ending } from '../contracts/call.ts';
import type { CallEventBody } from '../contracts/events.ts';
import type { Snapshot } from '../contracts/session.ts';
import { messageOf } from '../errors.ts';
import { Redactor } from '../privacy/redactor.ts';
import type { Sealer } from '../privacy/sealer.ts';
import { systemClock } from '../system-clock.ts';
import { CallHooks } from './call-hooks.ts';

/** A call that ended while no conversation held it. */
export interface SavedCall {
  readonly call: CallInfo;
  /** As it was stored. */
  readonly snapshot: Snapshot;
  readonly ending: Ending;
  readonly sealer?: Sealer | undefined;
  report(event: CallEventBody): void;
}

/** Runs its end hook, on the history and state of the snapshot. A call that never began has none. */
export async function endSavedCall({ call: info, snapshot, ending, sealer, report }: SavedCall, agents: AgentSource) {
  if (snapshot.owed?.start || info.briefing !== undefined) return;
  const redactor = new Redactor({ host: { clock: systemClock, report }, sealer, resume: snapshot });
  const { state, history } = redactor.resume ?? snapshot;
  const call = { ...info, state };
  const hooks = new CallHooks(redactor, call);
  try {
    hooks.use(await agents(snapshot.agent, call));
    await hooks.end(ending, () => history);
  } catch (error) {
    redactor.reportFailure('The onEnd hook was not run: ', messageOf(error));
  }
}
