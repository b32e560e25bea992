import type { Clock } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { InvalidAgentError } from '../contracts/fallback.ts';

/** The wait after each failed attempt. No attempt starts later than about 6 s after the first. */
const RETRY_DELAYS_MS = [250, 500, 500, 500, 1000, 1000, 1000, 1000];
const LAST_ATTEMPT_MS = 6000;
/** An attempt that takes this long may hang on a dead connection, so another starts beside it. */
const SLOW_MS = 5000;
const DEADLINE_MS = 10_000;

export interface AgentListener {
  found(agent: Agent): void;
  /** An attempt has failed, and the search goes on. */
  failed(error: unknown): void;
  gaveUp(error: unknown): void;
}

/** Asks for an agent until one comes, or until asking again cannot help. Returns a function that stops it. */
export function findAgent(clock: Clock, ask: () => Promise<Agent>, listener: AgentListener): () => void {
  const startedAt = clock.now();
  let [running, failures, stopped] = [0, 0, false];
  let cancelAttempt = () => {};
  const cancelDeadline = clock.after(DEADLINE_MS, () =>
    giveUp(new Error(`The agent function did not finish within ${DEADLINE_MS} ms`)),
  );

  function stop(): void {
    stopped = true;
    cancelAttempt();
    cancelDeadline();
  }

  function giveUp(error: unknown): void {
    stop();
    listener.gaveUp(error);
  }

  /** Schedules the next attempt. Returns false if it is too late for one. */
  function attemptAfter(ms: number | undefined): boolean {
    cancelAttempt();
    if (ms === undefined || clock.now() + ms - startedAt > LAST_ATTEMPT_MS) return false;
    cancelAttempt = clock.after(ms, attempt);
    return true;
  }

  function attempt(): void {
    running++;
    attemptAfter(SLOW_MS);
    ask().then(
      (agent) => {
        if (stopped) return;
        stop();
        listener.found(agent);
      },
      (error) => {
        if (stopped) return;
        running--;
        const hopeful = attemptAfter(RETRY_DELAYS_MS[failures++]) || running > 0;
        if (hopeful && !(error instanceof InvalidAgentError)) listener.failed(error);
        else giveUp(error);
      },
    );
  }

  attempt();
  return stop;
}
