import type { Ending, EndReason } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { languageOf } from '../languages/index.ts';
import { Sentence } from '../playout/segment.ts';
import type { Phrases } from '../settings.ts';
import { sentencesOf } from '../text/chunker.ts';
import type { FixedLine } from './context.ts';

const PARTING: Partial<Record<EndReason, keyof Phrases>> = {
  silence_limit: 'silenceLimit',
  length_limit: 'lengthLimit',
  drain_deadline: 'closing',
  provider_failed: 'failure',
  checkpoint_lost: 'failure',
  crashed_worker: 'failure',
  internal_error: 'failure',
};

/** A line from an agent's settings. Its audio is shared only if no function of the call can have written it. */
export function agentLine(agent: Agent, line: string | FixedLine): FixedLine {
  return { ...(typeof line === 'string' ? { text: line } : line), cacheable: agent.fixed === true };
}

export function phrase(agent: Agent, name: keyof Phrases): FixedLine {
  const own = agent.phrases[name];
  return own ? agentLine(agent, own) : { text: languageOf(agent.language).phrases[name], cacheable: true };
}

export function partingLine(agent: Agent, { reason }: Ending): FixedLine | undefined {
  const name = PARTING[reason];
  return name && phrase(agent, name);
}

/** How a call ends when a stage has no provider left. */
export function lastResort(agent: Agent, canTransfer: boolean): { line: FixedLine; ending: Ending } {
  const transferTo = canTransfer ? agent.failureTransferTo : undefined;
  const name = transferTo ? 'failureTransfer' : 'failure';
  // An apology that cannot be cached could not be said without a voice, so the built-in one takes its place.
  const line = phrase(agent.fixed ? agent : { ...agent, phrases: {} }, name);
  return { line, ending: transferTo ? { reason: 'transferred', transferTo } : { reason: 'provider_failed' } };
}

/** The sentences of a line, to be made ahead of need and kept: by the process if it is cacheable, or else by the call. */
export function sentencesToCache(agent: Agent, { text, cacheable = false }: FixedLine): Sentence[] {
  return sentencesOf(text, languageOf(agent.language)).map(
    (sentence) =>
      new Sentence({ text: sentence, agent, interruptible: false, cacheable, continues: false, heard() {} }),
  );
}
