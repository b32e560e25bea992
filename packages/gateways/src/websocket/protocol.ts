import type { AudioFormat } from '@trunkline/audio';
import type { CodecName } from '@trunkline/sip';
import { z } from 'zod';
import type { PacketSizes } from './packetizer.ts';

/** A gateway's text message in a common form. A message that holds nothing of use has no fields. */
export interface GatewayMessage {
  readonly streamId?: string | undefined;
  /** The caller's audio, in base64. */
  readonly audio?: string | undefined;
  /** The audio's sequence number. */
  readonly chunk?: number | undefined;
  readonly mark?: string | undefined;
  readonly digit?: string | undefined;
  readonly stop?: boolean;
  /** The codec of the caller's audio, if the gateway announces one that can be decoded to the protocol's format. */
  readonly codec?: CodecName | undefined;
  /** The audio's format, where the gateway announces one that we cannot use. */
  readonly wrongFormat?: string | false | undefined;
}

/** Writes the outgoing messages of one stream. */
export interface Serializer {
  /** The text before and after the base64 audio of a media message. Without an envelope, audio is sent as binary. */
  readonly envelope?: readonly [string, string];
  readonly clear: string;
  /** If the gateway has no marks, they are timed by the clock. */
  mark?(name: string): string;
  /** If the gateway has no message for digits, they are played as tones. */
  readonly digits?: (digits: string) => string;
}

/** Everything that distinguishes one gateway's WebSocket protocol from the others. */
export interface StreamProtocol {
  readonly vendor: string;
  readonly format: AudioFormat;
  /** Audio comes in binary messages, and the stream has no id to wait for. */
  readonly binary: boolean;
  /** Audio may come out of order. */
  readonly unordered?: boolean | undefined;
  /** The gateway may leave a key in the audio as a tone, and report nothing. */
  readonly inBandKeys?: boolean;
  /** The sizes that outgoing audio must have. By default, any size is sent. */
  readonly packetSizes?: PacketSizes | undefined;
  readonly message: z.ZodType<GatewayMessage>;
  serializer(streamId: string): Serializer;
}

/** Parses a DTMF key. Anything else, such as a hook flash, becomes undefined. */
export const digit = z.string().transform((key) => (/^[\d*#A-D]$/.test(key) ? key : undefined));
