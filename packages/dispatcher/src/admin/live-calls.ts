import type { LiveCall } from '@trunkline/cluster';
import { applyRevisions, type CallEvent } from '@trunkline/core';
import type { CallPhase, ManagedCall } from '../calls/call-state.ts';
import type { Node } from '../node.ts';

const LAST_SAID_LENGTH = 120;

/** Of a call on another node, neither the worker nor the words are known. */
export interface LiveCallView extends LiveCall {
  readonly state: CallPhase;
  readonly worker?: string | undefined;
  readonly lastSaid?: string | undefined;
}

const isSpeech = (event: CallEvent) => event.type === 'caller_said' || event.type === 'agent_said';

export function describeCall(node: Node, { info, worker, phase, events }: ManagedCall): LiveCallView {
  const lastSaid = applyRevisions(events).findLast(isSpeech)?.text.slice(0, LAST_SAID_LENGTH);
  return { ...info, node: node.id, worker: worker?.id, state: phase, lastSaid };
}

/** The cluster's live calls that hold every word of `search`, in their details or in what has been said. */
export async function listLiveCalls(node: Node, search: string): Promise<LiveCallView[]> {
  const everywhere = await node.directory.liveCalls();
  const elsewhere = everywhere.filter((call) => call.node !== node.id && !node.calls.get(call.id));
  const calls = [
    ...node.calls.all().map((call) => describeCall(node, call)),
    ...elsewhere.map((call): LiveCallView => ({ ...call, state: 'live' })),
  ];
  // Without punctuation, "(555) 010-2" finds +15550102.
  const words = search.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) return calls;

  return calls.filter(({ id, agent, from, to, parameters }) => {
    const said = applyRevisions(node.calls.get(id)?.events ?? []).filter(isSpeech);
    const fields = [agent, from, to, ...Object.values(parameters), ...said.map(({ text }) => text)];
    const text = fields.join(' ').toLowerCase();
    return words.every((word) => text.includes(word)) || id.startsWith(search.trim());
  });
}
