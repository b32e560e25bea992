import type { SessionSnapshot } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { phrase } from '../session/phrases.ts';

/** An agent whose providers are down would otherwise try its `failureTransferTo` for ever. */
const MAX_ATTEMPTS = 3;

/** What a call goes on from once the transfer that was to end it has failed. */
export function afterFailedTransfer(snapshot: SessionSnapshot, agent: Agent): SessionSnapshot {
  const failedTransfers = (snapshot.failedTransfers ?? 0) + 1;
  const last = failedTransfers >= MAX_ATTEMPTS;
  const lines = [{ text: phrase(agent, last ? 'failure' : 'transferFailed').text, interruptible: true }];
  const heard = snapshot.owed?.heard;
  return {
    ...snapshot,
    failedTransfers,
    owed: { lines, answer: false, ...(heard && { heard }), ...(last && { ending: { reason: 'transfer_failed' } }) },
  };
}
