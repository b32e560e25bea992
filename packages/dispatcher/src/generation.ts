import type { ChildProcess } from 'node:child_process';
import type { RedisConfig, SeatLimit } from '@trunkline/cluster';
import type { AgentDescription } from '@trunkline/core/agent-description';
import type { GatewayControl, ListenerPlan } from '@trunkline/gateways';

export interface VariantEntry extends Pick<AgentEntry, 'seats' | 'providersFingerprint'> {
  /** As the config gives it. */
  readonly weight: number;
  /** The names of the settings that the variant gives itself. */
  readonly overrides: readonly string[];
}

export interface AgentEntry {
  /** Unknown for an agent function. */
  readonly tenant?: string | undefined;
  /** Unknown for an agent function. */
  readonly description?: AgentDescription | undefined;
  /** The called numbers that this agent answers, as digits only. */
  readonly numbers: readonly string[];
  readonly seats: readonly SeatLimit[];
  /** The agent's providers for each stage. They are unknown for an agent function. */
  readonly providerLists: readonly { readonly stage: string; readonly names: readonly string[] }[] | undefined;
  /** Two generations in which this is the same give the agent the same providers, with the same keys. */
  readonly providersFingerprint: string;
  readonly variants?: ReadonlyMap<string, VariantEntry> | undefined;
}

interface TenantEntry {
  readonly outbound: { readonly from?: string | undefined };
  readonly limits: { readonly calls?: number | undefined };
}

/** The limits that a call of this agent counts against. If its variant is not known, they are those of all variants. */
export function agentSeats({ agents }: Generation, name: string, variant: string | undefined): readonly SeatLimit[] {
  const agent = agents.get(name);
  return (agent?.variants?.get(variant ?? '') ?? agent)?.seats ?? [];
}

/** The stages for which `off`, the list of providers that are switched off, leaves an agent no provider. */
export function stagesWithoutProvider(agents: ReadonlyMap<string, AgentEntry>, off: readonly string[]) {
  return [...agents].flatMap(([agent, { providerLists = [] }]) =>
    providerLists
      .filter(({ stage, names }) => names.every((name) => off.includes(name) || off.includes(`${stage}:${name}`)))
      .map(({ stage, names }) => ({ agent, stage, names })),
  );
}

/** An immutable snapshot of the config and the user's code. A restart makes the next one. */
export interface Generation {
  readonly id: string;
  readonly workers: number;
  readonly cores: number;
  readonly maxCallsPerWorker: number;
  /** The config sets no cap, so `maxCallsPerWorker` is only the ceiling for the one that the node measures. */
  readonly measuresCap: boolean;
  readonly maxLoopLagMs?: number | undefined;
  readonly maxWorkerMemoryMb: number;
  readonly movesPerSecond: number;
  readonly drainTimeoutMs: number;
  readonly overflow?: { readonly url: string } | { readonly number: string } | undefined;
  readonly outbound: { readonly allow: readonly string[]; readonly from?: string | undefined; readonly ringMs: number };
  readonly redisUrl?: RedisConfig | undefined;
  readonly agents: ReadonlyMap<string, AgentEntry>;
  readonly tenants: Readonly<Record<string, TenantEntry>>;
  readonly gateways: ReadonlyMap<string, GatewayControl>;
  /** The gateways that have ports of their own, and no webhook. */
  readonly listeners: ReadonlyMap<string, ListenerPlan>;
  /** With the `uws` engine, the URL at which gateways reach a worker's own port. */
  workerUrl?(port: number): string;
  forkWorker(id: string): ChildProcess;
}

/** With `busy`, the node has little CPU to spare, so the processes that these methods start give way to calls. */
export interface Deployer {
  /** Snapshots the config and code as they are now. Rejects with a message for the operator. */
  prepare(busy?: boolean): Promise<Generation>;
  /** `generation` now serves, and its restart will not be undone. */
  settle(generation: Generation, busy?: boolean): Promise<void>;
  /** The jobs and inference processes that are running. */
  readonly pids: number[];
}

/** The error for a change to settings that only a new dispatcher can apply. */
export function restartRefusal(settings: readonly string[]): Error {
  return new Error(
    `A restart cannot change ${settings.join(' or ')}. Undo that, or drain this node and start it again.`,
  );
}
