import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type CallOutcome, type CampaignDialler, type CampaignPlan, OutboundError, outcomeOf } from './campaign.ts';
import { mayCall } from './hours.ts';
import type { Ledger, OpenCall } from './ledger.ts';

export const ROUND_MS = 500;
/** An empty account or a wrong key would otherwise use up the whole list. */
const MAX_FAILURES = 20;
/** Only where it is certain that nobody picked up. */
const RETRIED: readonly CallOutcome[] = ['busy', 'no_answer', 'failed'];

async function review(ledger: Ledger, plan: CampaignPlan, phone: CampaignDialler, call: OpenCall): Promise<void> {
  const status = await phone.status(call.callId);
  if (!status || status.state === 'live') return;
  if (status.state === 'unknown' && (status.lookUpFailed || Date.now() < call.dialledAt + phone.reportWithinMs)) return;
  const endReason = status.state === 'ended' ? status.ending.reason : undefined;
  const outcome = endReason ? outcomeOf(endReason) : 'unknown';
  const again = RETRIED.includes(outcome) && call.attempts <= plan.retries;
  const failures = await ledger.settle({ ...call, endReason }, outcome, again ? plan.retryAfterMs : undefined);
  if (failures >= MAX_FAILURES)
    await ledger.move(['running'], 'paused', `${MAX_FAILURES} calls in a row failed. Their records say why.`);
}

async function dial(ledger: Ledger, plan: CampaignPlan, phone: CampaignDialler, until: number): Promise<void> {
  const { agent, gateway, from, hours } = plan;
  const zones = (await ledger.zones()).filter((zone) => mayCall(hours, zone, Date.now()));
  while (phone.hasRoom) {
    const id = randomUUID();
    const row = await ledger.take(id, plan, zones);
    if (typeof row === 'number') {
      if (row < 0 || performance.now() + row > until) return;
      if (row > 0) await sleep(row);
      continue;
    }
    try {
      await phone.dial({ id, to: row.to, parameters: row.parameters, agent, gateway, from });
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
      await ledger.putBack(id, row);
      if (error.kind !== 'unavailable') await ledger.move(['running'], 'paused', error.message);
      return;
    }
  }
}

/**
 * One job's work: notes how calls ended, and dials those that are due. It keeps nothing in memory, so a round after
 * a crash is like any other, and two may overlap. Resolves true if the campaign needs no more.
 */
export async function runRound(ledger: Ledger, phone: CampaignDialler): Promise<boolean> {
  const until = performance.now() + ROUND_MS;
  const { plan, state } = await ledger.head();
  await Promise.all((await ledger.openCalls()).map((call) => review(ledger, plan, phone, call)));
  if (state === 'running') await dial(ledger, plan, phone, until);
  return ledger.finish();
}
