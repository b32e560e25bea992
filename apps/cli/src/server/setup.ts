import type { InferenceAddress } from '@trunkline/inference/client';
import type { RuntimeSettings } from '@trunkline/inference/engine';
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
  readonly inferenceAddress: InferenceAddress;
}

export interface InferenceSetup extends RuntimeSettings {
  readonly socketPath: string;
}
