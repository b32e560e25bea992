import type { Ending, SessionHost, SessionSnapshot } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { AudioInput } from '../input/audio-input.ts';
import type { Meter } from '../meter.ts';
import type { CallContext } from '../session/context.ts';
import type { Parts } from './parts.ts';

/** What a conversation, staged or relayed, needs of the session around it. */
export interface Surroundings extends Pick<CallContext, 'call' | 'checkpoint' | 'consult' | 'hooks'> {
  readonly host: SessionHost;
  readonly ear: AudioInput;
  readonly meter: Meter;
  readonly resume: SessionSnapshot | undefined;
  resolveAgent(name: string, admit: (agent: Agent) => void): Promise<Agent>;
  ended(ending: Ending): void;
}

export function deskFor(
  around: Surroundings,
  parts: Parts,
  own: Pick<CallContext, 'switchAgent' | 'respond'>,
): CallContext {
  const { host, meter, call, hooks, resume, checkpoint, consult } = around;
  return {
    get agent() {
      return parts.agent;
    },
    call,
    clock: host.clock,
    canTransfer: host.line.canTransfer,
    memory: resume?.memory,
    hooks,
    history: () => parts.history.messages('written'),
    report: (event) => host.report(event),
    use: (usage) => meter.add(usage),
    checkpoint,
    consult,
    switchAgent: own.switchAgent,
    respond: own.respond,
  };
}
