import type { AudioFormat } from '@trunkline/audio';
import type { CodecName } from '@trunkline/sip';
import { z } from 'zod';
import { digit, type GatewayMessage, type Serializer, type StreamProtocol } from './protocol.ts';

const streamId = z.string().max(128).optional();
const ids = { streamSid: streamId, streamId, stream_sid: streamId, stream_id: streamId };
const rate = z.coerce.number().optional();
const mediaFormat = z.object({ encoding: z.string().optional(), sampleRate: rate, sample_rate: rate }).optional();

/** Twilio and the gateways that copy it spell the same few fields in different ways. */
const envelope = z.object({
  event: z.string(),
  ...ids,
  start: z.object({ ...ids, mediaFormat, media_format: mediaFormat }).optional(),
  media: z.object({ payload: z.string(), chunk: z.coerce.number().optional().catch(undefined) }).optional(),
  mark: z.object({ name: z.string() }).optional(),
  name: z.string().optional(),
  dtmf: z.object({ digit }).optional(),
});

export interface TwilioLikeOptions extends Pick<StreamProtocol, 'vendor' | 'format' | 'packetSizes' | 'unordered'> {
  readonly idKey: keyof typeof ids;
  /** The gateway's name for the encoding, if that name is always the same. */
  readonly encoding?: string;
  /** Other codecs that the gateway may announce for the caller's audio. */
  readonly otherCodecs?: readonly CodecName[];
  /** `address` is the stream's id as a JSON member. The default is Twilio's serializer. */
  serializer?(address: string): Serializer;
}

/** `address` may be empty. */
export function twilioSerializer(address: string): Serializer {
  const named = address && `,${address}`;
  return {
    envelope: [`{"event":"media"${named},"media":{"payload":"`, '"}}'],
    clear: `{"event":"clear"${named}}`,
    mark: (name) => `{"event":"mark"${named},"mark":{"name":${JSON.stringify(name)}}}`,
  };
}

function wrongFormat(announced: z.output<typeof mediaFormat>, format: AudioFormat, own: string | undefined) {
  const { encoding = own, sampleRate = announced?.sample_rate ?? format.sampleRate } = announced ?? {};
  return (sampleRate !== format.sampleRate || (own !== undefined && encoding !== own)) && `${encoding}/${sampleRate}`;
}

/** Builds a protocol like Twilio's Media Streams: base64 audio inside JSON events that name their stream. */
export function twilioLike({
  idKey,
  encoding,
  otherCodecs,
  serializer = twilioSerializer,
  ...rest
}: TwilioLikeOptions): StreamProtocol {
  return {
    ...rest,
    binary: false,
    message: envelope.transform(({ event, start, media, mark, name, dtmf, ...top }): GatewayMessage => {
      const announced = start?.mediaFormat ?? start?.media_format;
      const codec = otherCodecs?.find((other) => other === announced?.encoding);
      return {
        streamId: start?.[idKey] ?? top[idKey],
        codec,
        wrongFormat: !codec && wrongFormat(announced, rest.format, encoding),
        stop: event === 'stop',
        audio: media?.payload,
        chunk: media?.chunk,
        mark: event === 'playedStream' ? name : mark?.name,
        digit: dtmf?.digit,
      };
    }),
    serializer: (id) => serializer(`"${idKey}":${JSON.stringify(id)}`),
  };
}
