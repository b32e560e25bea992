import type { SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { CallHooks } from '../hooks/call-hooks.ts';
import type { Mouth } from '../playout/playout.ts';
import type { History } from '../session/history.ts';

/** What the replies of one call share. */
export interface Parts {
  readonly host: SessionHost;
  readonly history: History;
  readonly hooks: CallHooks;
  readonly mouth: Mouth;
  /** Changes at a hand-off. */
  agent: Agent;
}
