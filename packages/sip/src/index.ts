export { systemSipClock } from './clock.ts';
export {
  CODEC_NAMES,
  CODECS,
  type CodecName,
  type Coder,
  decoderFor,
  encoderFor,
  type NegotiatedMedia,
} from './rtp/codecs.ts';
export { currentFrame } from './rtp/frame-clock.ts';
export { GapFiller } from './rtp/gap-filler.ts';
export { JitterBuffer } from './rtp/jitter-buffer.ts';
export { OpusDecoder, OpusEncoder } from './rtp/libopus.ts';
export { HEADER_BYTES, MAX_DATAGRAM_BYTES, PACKET_MS, type RtpPacket, readPacket } from './rtp/packet.ts';
export { createRtpSocket, RtpPorts } from './rtp/ports.ts';
export { RtpReceiver } from './rtp/receiver.ts';
export { type RtpPeer, RtpSocket } from './rtp/rtp-socket.ts';
export { RtpSender } from './rtp/sender.ts';
export { RtpSession, type RtpSessionState, type RtpWire } from './rtp/session.ts';
export type { QualityTotals } from './rtp/statistics.ts';
export { bridge, redirectToPeer } from './signalling/bridge.ts';
export type { SipCall, SipCallState } from './signalling/call.ts';
export type { DialResult, InviteOptions } from './signalling/dialling.ts';
export { type Destination, peerAt } from './signalling/dialog.ts';
export { type Credentials, DigestAuthenticator } from './signalling/digest.ts';
export { RecentFailures } from './signalling/recent-failures.ts';
export type { Registration } from './signalling/registration.ts';
export { type RelayPort, relay } from './signalling/relay.ts';
export { SRTP_MODES, type SrtpMode } from './signalling/sdes.ts';
export type { SipResponseInit } from './signalling/server-transactions.ts';
export { type Invitation, UserAgent, warningHeader } from './signalling/user-agent.ts';
export { locateServers } from './wire/dns.ts';
export { formatHost, parseAddress, parseUri, userOf, withUser } from './wire/fields.ts';
export { type Header, header, headerItems, isSuccess } from './wire/message.ts';
export type { ReceivedRequest } from './wire/parser.ts';
export type { SipPeer } from './wire/peer.ts';
export type { TlsSettings } from './wire/tls.ts';
export { SipSockets } from './wire/transport.ts';
