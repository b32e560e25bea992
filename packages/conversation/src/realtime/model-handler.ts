import type { StsListener } from '@trunkline/core';

type ModelEvents = Omit<StsListener, 'ready' | 'alive' | 'used' | 'complained' | 'error'>;

/** How one connection's messages become replies: by turns, or in full duplex. */
export interface Manner extends Partial<ModelEvents> {
  /** The caller is speaking, or their words are still to come. */
  readonly busy?: boolean;
  /** A working model would send something about now. */
  expecting(): boolean;
  tick?(now: number): void;
  /** Silences the reply, and tells the model. */
  flush(): void;
  /** What has arrived is left to play. */
  close(): void;
}
