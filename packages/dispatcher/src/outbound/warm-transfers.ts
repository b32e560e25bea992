import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { outcomeOf } from '@trunkline/campaigns';
import { type Consultation, type ConsultationResult, type Ending, messageOf } from '@trunkline/core';
import type { ManagedCall } from '../calls/call-state.ts';
import type { Node } from '../node.ts';
import { type Dialler, POLL_MS } from './dialler.ts';

/** Once the person has accepted, the agent has this long to finish its sentence. */
const FINISH_SENTENCE_MS = 1500;

type Failure = Exclude<ConsultationResult['outcome'], 'accepted'>;

function failureOf({ reason }: Ending): Failure {
  const outcome = outcomeOf(reason);
  if (outcome === 'busy' || outcome === 'no_answer') return outcome;
  return outcome === 'answered' ? 'declined' : 'failed';
}

/** Calls the person whom a held caller waits for, and connects the two if that person accepts. */
export class WarmTransfers {
  readonly #node: Node;
  readonly #dialler: Dialler;
  /** The id of the call to the person, by the caller's. */
  readonly #legs = new Map<string, string>();

  constructor(node: Node, dialler: Dialler) {
    this.#node = node;
    this.#dialler = dialler;
    node.fleet.on('message', (worker, message) => {
      if (message.type !== 'consult') return;
      const caller = node.calls.get(message.callId);
      if (caller?.worker !== worker) return;
      if (!message.request) this.#cancel(caller.id);
      // A worker that adopted the call asks again, and gets the answer to the first request.
      else if (!this.#legs.has(caller.id)) void this.#transfer(caller, message.request);
    });
    node.calls.on('ending', (leg, { meeting }) => {
      if (meeting !== leg.id || !leg.link?.join) return;
      const [callerId = ''] = [...this.#legs].find(([, legId]) => legId === meeting) ?? [];
      leg.bridged = node.calls.get(callerId)?.link?.join?.(leg.link, meeting) ?? Promise.resolve(false);
    });
  }

  /** It is too late for that once the person has accepted, and waits to be connected. */
  #cancel(callerId: string): void {
    if (!this.#node.calls.get(this.#legs.get(callerId) ?? '')?.bridged) this.#legs.delete(callerId);
  }

  async #transfer(caller: ManagedCall, request: Consultation): Promise<void> {
    const { calls, log } = this.#node;
    const callId = caller.id;
    const legId = randomUUID();
    this.#legs.set(callId, legId);
    const result = await this.#consult(caller, legId, request).catch((error: unknown): ConsultationResult => {
      log.warn({ callId }, `A warm transfer failed. ${messageOf(error)}`);
      return { outcome: 'failed' };
    });
    if (this.#legs.get(callId) !== legId) return;
    this.#legs.delete(callId);
    calls.get(callId)?.worker?.send({ type: 'consulted', callId, result });
    if (result.outcome !== 'accepted') return;
    const sentenceFinished = sleep(FINISH_SENTENCE_MS);
    // After a bridge that failed, the caller is back with the agent.
    const bridged = await Promise.race([sentenceFinished, calls.get(legId)?.bridged ?? sentenceFinished]);
    const lingering = calls.get(callId);
    if (bridged !== undefined || !lingering) return;
    if (!lingering.link?.join) calls.hangUp(lingering, result.ending, 'stop');
    // The worker is to ask for the bridge, so that it takes the caller back if that fails.
    else if (lingering.phase === 'live') lingering.worker?.send({ type: 'close', callId, ending: result.ending });
    else lingering.link.transfer?.(request.to);
  }

  async #consult(
    { id: callId, info, link }: ManagedCall,
    legId: string,
    request: Consultation,
  ): Promise<ConsultationResult> {
    const { calls, directory, fleet } = this.#node;
    const control = fleet.generation.gateways.get(info.gateway);
    if (!link?.join && !(control?.conferences && control.dial))
      throw new Error('It needs SIP, or Twilio with gateways.twilio.accountSid.');
    const from = fleet.generation.outbound.from ?? (info.direction ? info.from : info.to);
    await this.#dialler.place({ ...info, ...request, id: legId, from, startedAt: Date.now(), direction: 'outbound' });
    while (this.#legs.get(callId) === legId && calls.get(callId)) {
      if (calls.get(legId)?.bridged)
        return { outcome: 'accepted', ending: { reason: 'transferred', transferTo: request.to, meeting: legId } };
      const status = await directory.status(legId);
      if (status.state === 'ended') {
        const { ending } = status;
        if (ending.reason !== 'transferred') return { outcome: failureOf(ending) };
        return { outcome: 'accepted', ending: { ...ending, transferTo: request.to } };
      }
      await sleep(POLL_MS);
    }
    await this.#hangUp(legId);
    return { outcome: 'cancelled' };
  }

  async #hangUp(callId: string): Promise<void> {
    const { directory } = this.#node;
    const command = { type: 'hang_up', callId } as const;
    if ((await this.#dialler.cancel(callId)) || this.#node.obey(command)) return;
    const status = await directory.status(callId);
    if (status.state === 'live') await directory.send(status.call.node, command);
  }
}
