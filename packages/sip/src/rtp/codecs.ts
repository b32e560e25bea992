import {
  type AudioFormat,
  byteLengthOf,
  Converter,
  G722Decoder,
  G722Encoder,
  pcm16,
  sameFormat,
  silence,
  TELEPHONE,
} from '@trunkline/audio';

export const PACKET_MS = 20;
/** Every codec here has 160 bytes and 160 timestamp ticks a frame. G.722 declares 8 kHz though it samples at 16. */
export const FRAME_TICKS = 160;
export const MAX_DATAGRAM_BYTES = 2048;
/** RFC 4733's event codes, in order. */
export const DIGITS = '0123456789*#ABCD';

export const CODEC_NAMES = ['PCMU', 'PCMA', 'G722'] as const;
export type CodecName = (typeof CODEC_NAMES)[number];

export const CODECS: Record<CodecName, { readonly payloadType: number; readonly format: AudioFormat }> = {
  PCMU: { payloadType: 0, format: TELEPHONE },
  PCMA: { payloadType: 8, format: { encoding: 'alaw', sampleRate: 8000 } },
  G722: { payloadType: 9, format: pcm16(16_000) },
};

/** The result of an SDP offer and answer, as plain JSON. */
export interface NegotiatedMedia {
  /** The address at which the peer receives audio. */
  readonly address: string;
  readonly port: number;
  readonly codec: CodecName;
  readonly payloadType: number;
  /** The peer's payload type for telephone events, if it has one. */
  readonly eventType?: number | undefined;
  /** The payload type that we last gave for telephone events. The peer may send with this type or its own. */
  readonly localEventType?: number | undefined;
  /** Whether we may send. This is false while the peer has us on hold. */
  readonly sends: boolean;
  readonly receives: boolean;
}

/** The result is valid only until the next call of any coder. */
export type Coder = (bytes: Uint8Array) => Uint8Array;

const decoded = new Uint8Array(4 * MAX_DATAGRAM_BYTES);
const encoded = new Uint8Array(FRAME_TICKS);

/** Turns payloads into audio of `format`. */
export function decoderFor(codec: CodecName, format: AudioFormat): Coder {
  const g722 = codec === 'G722' ? new G722Decoder() : undefined;
  const decode: Coder = g722 ? (payload) => decoded.subarray(0, g722.decode(payload, decoded)) : (payload) => payload;
  if (sameFormat(CODECS[codec].format, format)) return decode;
  const converter = new Converter(CODECS[codec].format, format);
  return (payload) => converter.push(decode(payload));
}

/** Turns whole frames of `format` into payloads. */
export function encoderFor(codec: CodecName, format: AudioFormat): Coder {
  const g722 = codec === 'G722' ? new G722Encoder() : undefined;
  const encode: Coder = (frame) => {
    g722?.encode(frame, encoded);
    return g722 ? encoded : frame;
  };
  const native = CODECS[codec].format;
  if (sameFormat(native, format)) return encode;
  const converter = new Converter(format, native);
  const frameBytes = byteLengthOf(native, PACKET_MS);
  return (frame) => {
    const converted = converter.push(frame).subarray(-frameBytes);
    if (converted.length === frameBytes) return encode(converted);
    // A resampler's first output is short by its delay.
    const padded = silence(native, PACKET_MS);
    padded.set(converted, frameBytes - converted.length);
    return encode(padded);
  };
}
