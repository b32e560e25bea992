import type { CallInfo, SessionHost, SessionSnapshot } from '@trunkline/core';
import type { AgentSource } from '../contracts/agent.ts';
import type { FallbackAgents } from '../contracts/fallback.ts';
import type { SavedCall } from '../hooks/saved-call.ts';
import type { Sealer } from '../privacy/sealer.ts';

export interface CallSessionOptions {
  readonly host: SessionHost;
  readonly call: CallInfo;
  readonly agents: AgentSource;
  /** Without fallbacks, a call whose agent function keeps failing ends with no apology. */
  readonly fallbacks?: FallbackAgents;
  readonly resume?: SessionSnapshot | undefined;
  /** Encrypts the secrets in snapshots. Without a sealer, only this process can decrypt them. */
  readonly sealer?: Sealer | undefined;
  /** Nothing of the call is stored, as in a scenario test, so it has no checkpoints, and its events keep card numbers. */
  readonly ephemeral?: boolean;
  /** Runs the end hook of a resumed call that ends before its agent is found. */
  endSavedCall(call: SavedCall): void;
}
