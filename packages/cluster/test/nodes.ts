import { randomUUID } from 'node:crypto';
import { type Directory, type NodeCommand, type OwnedCall, openDirectory, type RedisConfig } from '@trunkline/cluster';
import type { CallEvent, CallInfo } from '@trunkline/core';
import { until } from '../../../test/support/until.ts';
import type { Timings } from '../src/timings.ts';

export const HUNG_UP = { reason: 'caller_hung_up' } as const;
export const LOST = { reason: 'connection_lost' } as const;
export const quietLog = { info() {}, warn() {}, error() {} };

export const newCall = (): CallInfo => ({
  id: randomUUID(),
  gateway: 'twilio',
  agent: 'default',
  from: '+15550100',
  to: '+15550199',
  parameters: {},
  startedAt: Date.now(),
});

export const said = (text: string, atMs = 0): CallEvent => ({ type: 'caller_said', text, atMs });

export const after = (call: OwnedCall, text: string): OwnedCall => ({
  ...call,
  checkpoint: `after ${text}`,
  events: [...call.events, said(text)],
});

export const inParts = (call: OwnedCall, head: string, tail: string): OwnedCall => ({
  ...call,
  checkpoint: head + tail,
  checkpointParts: { head, tail },
});

export async function own(directory: Directory, info = newCall()): Promise<OwnedCall> {
  const claim = await directory.claim(info);
  if (claim.state !== 'owned') throw new Error('the call has ended');
  return claim.call;
}

export const untilAbandoned = (directory: Directory, call: OwnedCall): Promise<OwnedCall> =>
  until(async () => (await directory.claimAbandoned()).find(({ info }) => info.id === call.info.id));

export type TestNode = Directory & { id: string; commands: NodeCommand[]; fallSilent(): void; wake(): void };

const running: TestNode[] = [];

/** A directory that announces itself, as a dispatcher's does. */
export async function startNode(
  redisUrl?: RedisConfig,
  { id = randomUUID() as string, ...timings }: Partial<Timings> & { id?: string } = {},
): Promise<TestNode> {
  const directory = await openDirectory({
    nodeId: id,
    redisUrl,
    log: quietLog,
    timings: { deadlineMs: 4_000, ...timings },
  });
  const commands: NodeCommand[] = [];
  directory.onCommand((command) => commands.push(command));
  let timer: NodeJS.Timeout | undefined;
  const node = Object.assign(directory, {
    id,
    commands,
    fallSilent: () => clearInterval(timer),
    wake() {
      timer = setInterval(() => directory.announce({ id, draining: false, calls: 0, freeSeats: 10 }), 50);
    },
  });
  node.wake();
  running.push(node);
  return node;
}

export async function stopNodes(): Promise<void> {
  for (const node of running) node.fallSilent();
  await Promise.all(running.splice(0).map((node) => node.close()));
}
