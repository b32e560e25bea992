import type { StsListener } from '@trunkline/core';

type ModelEvents = Omit<StsListener, 'ready' | 'alive' | 'usage' | 'warning' | 'error'>;

/** Turns the messages of one connection into replies. A model either takes turns or is full duplex. */
export interface ModelHandler extends Partial<ModelEvents> {
  /** The model has said that the caller is speaking. */
  readonly callerSpeaking?: boolean;
  /** The caller is speaking, or the transcript of their speech is still to come. */
  readonly awaitsTranscript?: boolean;
  /** A working model would send something about now. */
  expectsMessage(): boolean;
  tick(now: number): void;
  /** Silences the reply, and tells the model how much of it was not heard. */
  interrupt(): void;
  /** Audio that has already arrived is left to play. */
  close(): void;
}
