import type { AudioFormat } from '@trunkline/audio';
import type { CodecName } from '@trunkline/sip';
import { z } from 'zod';
import type { PacketSizes } from './packetizer.ts';

/** What a text message says. One that says nothing we use is empty. */
export interface GatewayMessage {
  readonly streamId?: string | undefined;
  /** In base64. */
  readonly audio?: string | undefined;
  /** The audio's place in the stream. */
  readonly chunk?: number | undefined;
  readonly mark?: string | undefined;
  readonly digit?: string | undefined;
  readonly stop?: boolean;
  /** The codec of the caller's audio, where the gateway announces one that we can turn into the dialect's format. */
  readonly codec?: CodecName | undefined;
  /** The audio's format, where the gateway announces one that we cannot use. */
  readonly wrongFormat?: string | false | undefined;
}

/** What we say to one stream. */
export interface Serializer {
  /** What stands before and after base64 audio. Without it, audio is binary. */
  readonly envelope?: readonly [string, string];
  readonly clear: string;
  /** Without it, marks are timed by the clock. */
  mark?(name: string): string;
  /** Without it, digits are played as tones. */
  readonly digits?: (digits: string) => string;
}

/** All that sets one gateway's WebSocket apart. */
export interface StreamProtocol {
  readonly vendor: string;
  readonly format: AudioFormat;
  /** Audio comes in binary messages, and the stream has no id to wait for. */
  readonly binary: boolean;
  /** Audio may come out of order. */
  readonly unordered?: boolean | undefined;
  /** The gateway may leave a key in the audio as a tone, and report nothing. */
  readonly inBandKeys?: boolean;
  /** Without it, audio leaves in pieces of any size. */
  readonly packetSizes?: PacketSizes | undefined;
  readonly message: z.ZodType<GatewayMessage>;
  serializer(streamId: string): Serializer;
}

/** Any other key, such as a hook flash, is passed over. */
export const digit = z.string().transform((key) => (/^[\d*#A-D]$/.test(key) ? key : undefined));
