import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { mayCall } from './calling-hours.ts';
import { type CallOutcome, type CampaignDialler, type CampaignPlan, OutboundError, outcomeOf } from './campaign.ts';
import type { ActiveAttempt, CampaignRepository } from './repository.ts';

export const CAMPAIGN_TICK_MS = 500;
/**
 * A campaign pauses after this many failures in a row. An empty account or a wrong key would otherwise use up the list.
 */
const MAX_FAILURES = 20;
/** A call is retried only when it is certain that nobody picked up. */
const RETRIED: readonly CallOutcome[] = ['busy', 'no_answer', 'failed'];

async function recordOutcome(
  repository: CampaignRepository,
  plan: CampaignPlan,
  dialler: CampaignDialler,
  call: ActiveAttempt,
): Promise<void> {
  const status = await dialler.status(call.callId);
  if (!status || status.state === 'live') return;
  if (status.state === 'unknown' && (status.lookUpFailed || Date.now() < call.dialledAt + dialler.reportWithinMs))
    return;
  const endReason = status.state === 'ended' ? status.ending.reason : undefined;
  const outcome = endReason ? outcomeOf(endReason) : 'unknown';
  const again = RETRIED.includes(outcome) && call.attempts <= plan.retries;
  const failures = await repository.settle({ ...call, endReason }, outcome, again ? plan.retryAfterMs : undefined);
  if (failures >= MAX_FAILURES)
    await repository.transition(['running'], 'paused', `${MAX_FAILURES} calls in a row failed. Their records say why.`);
}

async function dial(
  repository: CampaignRepository,
  plan: CampaignPlan,
  dialler: CampaignDialler,
  until: number,
): Promise<void> {
  const { agent, gateway, from, hours } = plan;
  const zones = (await repository.zones()).filter((zone) => mayCall(hours, zone, Date.now()));
  while (dialler.hasRoom) {
    const id = randomUUID();
    const row = await repository.take(id, plan, zones);
    if (typeof row === 'number') {
      if (row < 0 || performance.now() + row > until) return;
      if (row > 0) await sleep(row);
      continue;
    }
    try {
      await dialler.dial({ id, to: row.to, parameters: row.parameters, agent, gateway, from });
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
      await repository.putBack(id, row);
      if (error.kind !== 'unavailable') await repository.transition(['running'], 'paused', error.message);
      return;
    }
  }
}

/**
 * One tick of a campaign: records how calls ended, and dials the rows that are due. A tick keeps nothing in memory, so
 * a crash needs no recovery and two ticks may overlap. Resolves to true when the campaign needs no more ticks.
 */
export async function runTick(repository: CampaignRepository, dialler: CampaignDialler): Promise<boolean> {
  const until = performance.now() + CAMPAIGN_TICK_MS;
  const { plan, state } = await repository.header();
  await Promise.all((await repository.activeAttempts()).map((call) => recordOutcome(repository, plan, dialler, call)));
  if (state === 'running') await dial(repository, plan, dialler, until);
  return repository.finish();
}
