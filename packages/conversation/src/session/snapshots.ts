import type { Call, Ending, JsonObject, SessionHost, SessionSnapshot } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { Redactor } from '../privacy/redactor.ts';
import type { Reply } from '../reply/reply.ts';
import { type Conversation, pendingAtStart } from './phases.ts';
import { StateReporter } from './state-reporter.ts';
import { StorableState } from './storable-state.ts';

/** What a session knows at the moment of a snapshot. */
export interface SessionParts {
  readonly agentName: string;
  readonly elapsedMs: number;
  /** Absent until the agent is known. */
  readonly conversation: Conversation | undefined;
  readonly reply: Reply | undefined;
  readonly requestedEnding: Ending | undefined;
  readonly sealedFallback: string | undefined;
  /** The memory of the parts that belong to the session and not to its conversation. */
  readonly memory: JsonObject;
}

export function trimHistory(conversation: Conversation | undefined): void {
  conversation?.context.history.trim(conversation.context.agent.limits.contextCharacters);
}

/** Makes the redacted snapshots from which a call resumes, and reports the changes to `call.state` that they hold. */
export class Snapshots {
  readonly #redactor: Redactor;
  readonly #state: StorableState;
  readonly #stateReporter: StateReporter;

  constructor(host: SessionHost, call: Call, redactor: Redactor) {
    this.#redactor = redactor;
    this.#state = new StorableState(host, call.state);
    this.#stateReporter = new StateReporter(host, redactor.resume?.state);
  }

  /** To be called once the agent's rules of redaction apply. No state is reported before that. */
  use(agent: Agent): void {
    this.#stateReporter.use(agent);
  }

  /** Returns the copy of `call.state` that was reported. */
  reportState(): JsonObject {
    const state = this.#state.copy();
    this.#stateReporter.report(state);
    return state;
  }

  /** `moving` says that the move is planned, so that the caller's untranscribed audio goes along. */
  take(parts: SessionParts, moving: boolean): SessionSnapshot {
    const { resume } = this.#redactor;
    const state = this.reportState();
    return this.#redactor.redactSnapshot({
      ...this.#ofConversation(parts, moving),
      agent: parts.agentName,
      state,
      elapsedMs: Math.round(parts.elapsedMs),
      ...(parts.sealedFallback && { fallback: parts.sealedFallback }),
      ...(resume?.failedTransfers && { failedTransfers: resume.failedTransfers }),
    });
  }

  #ofConversation(parts: SessionParts, moving: boolean): Pick<SessionSnapshot, 'history' | 'owed' | 'memory'> {
    if (!parts.conversation) {
      const { resume } = this.#redactor;
      const ending = parts.requestedEnding;
      return { history: [], ...resume, owed: ending ? { lines: [], answer: false, ending } : pendingAtStart(resume) };
    }
    const { context, responder, tools, localOnly } = parts.conversation;
    const memory = {
      tools: tools.memory(parts.reply),
      ...(context.agent.languages && { language: context.agent.language }),
      ...(localOnly.active && { localOnly: true }),
      ...(tools.keypad.confidential && { confidential: true }),
      ...parts.memory,
      ...responder.memory?.(),
    };
    return { history: context.history.messages('heard'), owed: responder.pendingOutput(moving), memory };
  }
}
