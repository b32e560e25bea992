import { type Json, type SessionSnapshot, snapshotSchema } from '@trunkline/core';
import { z } from 'zod';

export const CHECKPOINT_VERSION = 1;

/** Everything that a worker needs, apart from the connection, to resume a call. */
export interface Checkpoint {
  readonly gateway: Json;
  readonly snapshot: SessionSnapshot;
}

const stored = z.object({ version: z.literal(CHECKPOINT_VERSION), gateway: z.json(), snapshot: snapshotSchema });

/** Checkpoints travel as text, so that only workers ever parse one. */
export function encodeCheckpoint({ gateway, snapshot }: Checkpoint): string {
  return JSON.stringify({ version: CHECKPOINT_VERSION, gateway, snapshot });
}

/** Returns undefined if the text is damaged, or comes from a later release. */
export function decodeCheckpoint(text: string): Checkpoint | undefined {
  try {
    const { gateway, snapshot } = stored.parse(JSON.parse(text));
    return { gateway, snapshot };
  } catch {
    return undefined;
  }
}
