/** 20 ms of 8 kHz μ-law, encoded once however many callers send it. */
export interface Frame {
  readonly audio: Uint8Array;
  readonly base64: string;
}

export interface CallerEnding {
  /**
   * `hung_up` means that the far end hung up, and `failed` that the gateway could not reach or understand the far end.
   */
  readonly reason: 'caller_hung_up' | 'hung_up' | 'rejected' | 'transferred' | 'failed';
  /** Why the call was rejected, where it was transferred to, or what failed. */
  readonly detail?: string;
}

/** The events that a simulated gateway sends to its caller. Audio is 8 kHz μ-law. */
export interface Handset {
  connected(): void;
  /** The media stream is gone, with whatever it had buffered. The call may yet reconnect. */
  disconnected(): void;
  play(audio: Uint8Array, unreadMs?: number): void;
  /** Calls back once the audio queued so far has been played or cleared. */
  mark(reached: () => void): void;
  clear(): void;
  /** The gateway itself spoke this text, or played this URL. */
  announced(text: string): void;
  /** The far end broke the gateway's protocol in a way that the gateway logs and ignores. */
  warned(message: string): void;
  ended(ending: CallerEnding): void;
}

/** The actions that a caller takes on a simulated gateway. Whatever is sent while the line is disconnected is lost. */
export interface CallerLine {
  /** The far end's id for the call, if it gave one. */
  readonly callId: string | undefined;
  send(frame: Frame): void;
  press(digit: string): void;
  sendRaw(message: string | Uint8Array): void;
  sendBytes(bytes: Uint8Array): void;
  hangUp(): void;
}

/** Places one call in some gateway's dialect. `from` replaces the number that the dialer was made with. */
export type Dialer = (handset: Handset, from?: string) => CallerLine;
