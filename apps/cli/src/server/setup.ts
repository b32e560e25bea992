import type { NodeSettings } from '@trunkline/sdk/runtime';
import type { Snapshot } from '../config/snapshot.ts';

/** The first message to each process that runs the user's code. */
export interface ProcessSetup {
  /** Names the process in logs. */
  readonly id: string;
  readonly nodeId: string;
  readonly snapshot: Snapshot;
  readonly settings: NodeSettings;
  readonly modelsDir: string;
  readonly inferenceSocket: string;
}
