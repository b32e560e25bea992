// Offer and answer (RFC 3264) for one audio stream.
import { randomInt } from 'node:crypto';
import { isIP, SocketAddress } from 'node:net';
import transform, { type MediaDescription, type SessionDescription } from 'sdp-transform';
import { CODECS, type CodecName, type NegotiatedMedia, PACKET_MS } from '../rtp/codecs.ts';
import { parseField } from '../wire/fields.ts';
import { type Content, header } from '../wire/message.ts';

export const SDP_TYPE = 'application/sdp';
const DEFAULT_EVENT_TYPE = 101;
const MAX_STREAMS = 16;
/** Matches the lines that we act on. Their length is limited, so that no pattern in the parser can be slow. */
const USEFUL_LINE = /^(?:[mc]=|a=(?:rtpmap:|sendrecv|sendonly|recvonly|inactive))[ -~]{0,250}$/;

/** The address and the codecs with which we receive audio. */
export interface LocalMedia {
  readonly address: string;
  readonly port: number;
  readonly codecs: readonly CodecName[];
  readonly eventType?: number | undefined;
}

type Stream = Pick<MediaDescription, 'type' | 'protocol' | 'payloads'>;

/** The state of a call's offers and answers, as plain JSON. */
export interface SdpState {
  local: LocalMedia;
  readonly id: number;
  /** The address in our origin line, which must stay the same when the audio moves (RFC 3264, section 8). */
  origin?: string;
  version: number;
  /** The description that we last sent, with its version set to 0. */
  sent: string;
  /** The payload type that our last description gave for telephone events. */
  sentEventType?: number | undefined;
  /** The peer's streams, in order. The stream that we accepted is null here, and the rest are rejected. */
  streams: readonly (Stream | null)[];
  negotiated?: NegotiatedMedia | undefined;
}

/** The message's session description: empty if it has no body, undefined if the body is something else. */
export function sdpIn(message: Content): string | undefined {
  if (message.body.trim() === '') return '';
  const { value, parameters } = parseField(header(message, 'Content-Type') ?? '');
  if (value.toLowerCase() === SDP_TYPE) return message.body;
  const boundary = parameters.get('boundary');
  const parts = boundary ? message.body.split(`--${boundary}`) : [];
  return parts.find((part) => /^content-type: *application\/sdp/im.test(part));
}

function negotiate(
  stream: MediaDescription,
  session: SessionDescription,
  codecs: readonly CodecName[],
  current: CodecName | undefined,
): NegotiatedMedia | undefined {
  const { type, protocol, port, payloads, rtp } = stream;
  const written = String((stream.connection ?? session.connection)?.ip);
  const usable = type === 'audio' && protocol === 'RTP/AVP' && Number.isInteger(port) && port > 0 && port < 65_536;
  if (!usable || !isIP(written) || written.includes('%')) return undefined;
  // The address is normalised, because each packet's source is compared with it as text.
  const { address } = new SocketAddress({ address: written, family: isIP(written) === 6 ? 'ipv6' : 'ipv4' });

  const types = transform.parsePayloads(payloads ?? '').filter((type) => Number.isInteger(type) && type >> 7 === 0);
  const nameOf = (type: number) => {
    const mapped = rtp.find(({ payload }) => payload === type);
    if (!mapped) return codecs.find((codec) => CODECS[codec].payloadType === type);
    return mapped.rate === 8000 || type === CODECS.G722.payloadType ? String(mapped.codec).toUpperCase() : undefined;
  };
  const shared = types.flatMap((payloadType) =>
    codecs.filter((codec) => codec === nameOf(payloadType)).map((codec) => ({ codec, payloadType })),
  );
  const chosen = shared.find(({ codec }) => codec === current) ?? shared[0];
  const direction = stream.direction ?? session.direction ?? 'sendrecv';
  return (
    chosen && {
      ...chosen,
      address,
      port,
      eventType: types.find((type) => nameOf(type) === 'TELEPHONE-EVENT'),
      // An empty address is the older way to put a call on hold.
      sends: (direction === 'sendrecv' || direction === 'recvonly') && address !== '0.0.0.0' && address !== '::',
      receives: direction === 'sendrecv' || direction === 'sendonly',
    }
  );
}

/** Chooses the first audio stream that shares a codec with us: the current codec, or else the peer's first. */
export function readSdp(
  sdp: string,
  codecs: readonly CodecName[],
  current?: CodecName,
): Pick<SdpState, 'streams' | 'negotiated'> | undefined {
  const lines = sdp.split(/\r?\n/).map((line) => line.trimEnd());
  const useful = lines.flatMap((line) => (USEFUL_LINE.test(line) ? line : line.startsWith('m=') ? 'm=' : []));
  const session = transform.parse(useful.join('\n'));
  if (session.media.length > MAX_STREAMS || session.media.some(({ type }) => !type)) return undefined;
  for (const taken of session.media) {
    const negotiated = negotiate(taken, session, codecs, current);
    if (!negotiated) continue;
    const streams = session.media.map((stream) =>
      stream === taken ? null : { type: stream.type, protocol: stream.protocol, payloads: String(stream.payloads) },
    );
    return { negotiated, streams };
  }
  return undefined;
}

export function newSdpState(local: LocalMedia): SdpState {
  return { local, id: randomInt(2 ** 31), version: 0, sent: '', streams: [null] };
}

function writeSdp(
  state: SdpState,
  formats: readonly Pick<NegotiatedMedia, 'codec' | 'payloadType'>[],
  eventType: number | undefined,
  direction: MediaDescription['direction'],
): string {
  const { address, port } = state.local;
  state.origin ??= address;
  state.sentEventType = eventType;
  const origin = {
    username: '-',
    sessionId: state.id,
    netType: 'IN',
    ipVer: isIP(state.origin),
    address: state.origin,
  };
  const rtp = [
    ...formats.map(({ codec, payloadType }) => ({ payload: payloadType, codec, rate: 8000 })),
    ...(eventType === undefined ? [] : [{ payload: eventType, codec: 'telephone-event', rate: 8000 }]),
  ];
  const audio: MediaDescription = {
    type: 'audio',
    port,
    protocol: 'RTP/AVP',
    payloads: rtp.map(({ payload }) => payload).join(' '),
    rtp,
    fmtp: eventType === undefined ? [] : [{ payload: eventType, config: '0-15' }],
    ptime: PACKET_MS,
    direction,
  };
  const at = (sessionVersion: number) =>
    transform.write({
      version: 0,
      origin: { ...origin, sessionVersion },
      name: '-',
      connection: { version: isIP(address), ip: address },
      timing: { start: 0, stop: 0 },
      media: state.streams.map((stream) => (stream ? { ...stream, port: 0, rtp: [], fmtp: [] } : audio)),
    });
  const sent = at(0);
  if (sent !== state.sent) state.version++;
  state.sent = sent;
  return at(state.version);
}

/** `narrow` offers only the codec in use, so that a refresh changes nothing. */
export function makeOffer(state: SdpState, narrow = false): string {
  const { local, negotiated } = state;
  const current = negotiated && local.codecs.includes(negotiated.codec) ? [negotiated] : [];
  const others = local.codecs
    .filter((codec) => codec !== negotiated?.codec)
    .map((codec) => ({ codec, payloadType: CODECS[codec].payloadType }));
  const eventType = local.eventType ?? (negotiated ? negotiated.eventType : DEFAULT_EVENT_TYPE);
  return writeSdp(state, narrow && current.length > 0 ? current : [...current, ...others], eventType, 'sendrecv');
}

/** Returns false, and changes nothing, if the description shares no audio with us. */
export function applyRemoteSdp(state: SdpState, sdp: string): boolean {
  const read = readSdp(sdp, state.local.codecs, state.negotiated?.codec);
  if (!read?.negotiated) return false;
  state.streams = read.streams;
  state.negotiated = { ...read.negotiated, localEventType: state.sentEventType };
  return true;
}

/** Returns undefined if the offer shares no audio with us. */
export function answerOffer(state: SdpState, offer: string): string | undefined {
  if (!applyRemoteSdp(state, offer) || !state.negotiated) return undefined;
  const { sends, receives, eventType } = state.negotiated;
  const direction = sends ? (receives ? 'sendrecv' : 'sendonly') : receives ? 'recvonly' : 'inactive';
  return writeSdp(state, [state.negotiated], eventType, direction);
}
