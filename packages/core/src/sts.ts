import type { AudioFormat, PackedFormat } from '@trunkline/audio';
import type { Usage } from './events.ts';
import type { Message, Provider, ProviderError, ToolCall, ToolDescription } from './providers.ts';

export interface StsFormats {
  readonly input: PackedFormat;
  readonly output: PackedFormat;
}

export interface StsOptions extends StsFormats {
  readonly language: string;
  readonly instructions: string;
  readonly tools: readonly ToolDescription[];
  /** The call so far, if this is not its first connection. */
  readonly history: readonly Message[];
}

export interface StsListener {
  /** Audio may be written from now on. */
  ready(): void;
  /** Called for each message, whatever it holds. */
  alive(): void;
  /** The listener owns `audio`. */
  audio(audio: Uint8Array): void;
  /** The next of the model's own words. */
  text(text: string): void;
  /** A full-duplex model has chosen not to speak: it was interrupted, or has simply finished. */
  listening(): void;
  /** A turn-based model has heard the caller begin. */
  callerStarted(): void;
  /** It has heard them finish, and will answer. */
  callerFinished(turnId: string): void;
  /** All of a turn's words so far. They may come after its answer has begun. */
  transcript(turnId: string, text: string, final: boolean): void;
  /** It has sent all of a response that was not interrupted. */
  responded(toolCalls: readonly ToolCall[]): void;
  used(usage: Usage): void;
  /** Something was refused, and the connection goes on. */
  complained(error: ProviderError): void;
  /** The connection is over. */
  error(error: ProviderError): void;
}

/** One call's connection to a speech-to-speech model. The optional methods are those of a turn-based one. */
export interface StsLink {
  /** `audio` is valid only until this returns. */
  write(audio: Uint8Array): void;
  /** The caller will never hear the last `unheardMs` of the audio so far, and wants no more of it. */
  interrupt(unheardMs: number): void;
  /** Asks for an answer to the conversation as it stands or, with `line`, for exactly those words. */
  respond?(line?: string): void;
  /** Adds what the model did not hear or say itself, such as a tool's result. */
  add?(message: Message): void;
  /** Asks for any message at all. */
  probe?(): void;
  /** The listener hears nothing after this. */
  close(): void;
}

export interface StsProvider extends Provider {
  /** It listens while it speaks, and answers all audio, silence too, with something. Otherwise it takes turns. */
  readonly fullDuplex: boolean;
  formatsFor(line: { readonly input: AudioFormat; readonly output: AudioFormat }): StsFormats;
  open(options: StsOptions, listener: StsListener): StsLink;
}
