import {
  closeCodeOf,
  DIGIT,
  FRAME_BYTES,
  MICROPHONE_FORMAT,
  PAGE_HEARTBEAT_MS,
  type PageMessage,
  type RefusalCode,
  type ServerMessage,
  SPEAKER_FORMAT,
} from '@trunkline/client/protocol';
import type { CaptionUpdate, Ending, EndReason } from '@trunkline/core';
import { z } from 'zod';
import {
  type LineEvents,
  MalformedMessage,
  type MediaStream,
  type WebSocketMedia,
  type WebSocketWriter,
} from '../media.ts';
import type { BrowserConfig } from './config.ts';
import { AudioSwitch, type SocketOutput } from './webrtc/audio-switch.ts';
import { WebRtcEndpoint } from './webrtc/endpoint.ts';
import { loadPeerOpener } from './webrtc/peer.ts';

const MAX_TEXT_BYTES = 512;
const MAX_ANSWER_BYTES = 8192;
const HEARTBEAT = JSON.stringify({ type: 'heartbeat' } satisfies ServerMessage);
const WEBRTC_HEARTBEAT = JSON.stringify({ type: 'heartbeat', webrtc: true } satisfies ServerMessage);

const pageMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('mark'), name: z.string() }),
  z.object({ type: z.literal('digit'), digit: z.string().regex(DIGIT) }),
  z.object({ type: z.literal('answer'), id: z.number(), sdp: z.string() }),
  z.object({ type: z.literal('peer_closed'), id: z.number() }),
]) satisfies z.ZodType<PageMessage>;

/** Endings that the page should show as a fault. */
const FAULTS: Partial<Record<EndReason, RefusalCode>> = {
  protocol_error: 'bad_request',
  provider_failed: 'unavailable',
  checkpoint_lost: 'unavailable',
  crashed_worker: 'unavailable',
  internal_error: 'unavailable',
};

function parse(data: Buffer): PageMessage {
  const maxBytes = data.includes('"answer"') ? MAX_ANSWER_BYTES : MAX_TEXT_BYTES;
  if (data.length > maxBytes) throw new MalformedMessage(`a text message of over ${maxBytes} bytes`);
  try {
    return pageMessage.parse(JSON.parse(data.toString()));
  } catch {
    throw new MalformedMessage('not a mark, a digit or a WebRTC message');
  }
}

class BrowserStream implements MediaStream {
  readonly input = MICROPHONE_FORMAT;
  readonly output = SPEAKER_FORMAT;
  readonly leadMs = 400;
  readonly canTransfer = false;
  readonly state = null;
  readonly maxCallMs: number;
  readonly pace: ((now: number) => void) | undefined;
  readonly #noAudioMs: number;
  readonly #writer: WebSocketWriter;
  readonly #events: LineEvents;
  readonly #webRtc: AudioSwitch | undefined;
  readonly #output: SocketOutput;
  #started = false;
  /** The first tick since the last audio. */
  #quietSince: number | undefined;
  #starved = false;
  #nextHeartbeatAt = 0;

  constructor(writer: WebSocketWriter, events: LineEvents, config: BrowserConfig, endpoint?: WebRtcEndpoint) {
    this.#writer = writer;
    this.#events = events;
    this.maxCallMs = config.maxCallMs;
    this.#noAudioMs = config.noAudioMs;
    const socket: SocketOutput = {
      play: (audio) => writer.sendBinary(audio),
      mark: (name) => this.#send({ type: 'mark', name }),
      clear: () => this.#send({ type: 'clear' }),
    };
    this.#webRtc =
      endpoint &&
      new AudioSwitch(endpoint, socket, {
        offer: (offer) => this.#send(offer),
        audio: (audio) => this.#hear(audio),
        changed: (state) => {
          this.#sendHeartbeat();
          events.record?.({ type: 'webrtc', state });
        },
      });
    this.#output = this.#webRtc ?? socket;
    const webRtc = this.#webRtc;
    // WebRTC's packets are never left waiting in the socket, so its receiver needs every tick too.
    this.pace =
      webRtc &&
      ((now) => {
        this.#start();
        webRtc.pace(now);
        webRtc.tick(now);
      });
  }

  get unbuffered(): boolean {
    return this.#webRtc?.connected === true;
  }

  receive(data: Buffer, binary: boolean): void {
    if (binary && data.length !== FRAME_BYTES) {
      throw new MalformedMessage(`an audio message of ${data.length} bytes, where each must have ${FRAME_BYTES}`);
    }
    const message = binary ? undefined : parse(data);
    this.#start();
    if (message) this.#handle(message);
    // Until the page learns that WebRTC is in use, it sends its audio both ways.
    else if (!this.#webRtc?.connected) this.#hear(data);
  }

  tick(now: number): void {
    this.#start();
    if (now >= this.#nextHeartbeatAt) {
      this.#nextHeartbeatAt = now + PAGE_HEARTBEAT_MS;
      this.#sendHeartbeat();
    }
    this.#quietSince ??= now;
    if (now - this.#quietSince < this.#noAudioMs) return;
    this.#starved = true;
    this.#events.ended({ reason: 'connection_lost' });
  }

  play(audio: Uint8Array): void {
    this.#output.play(audio);
  }

  clear(): void {
    this.#output.clear();
  }

  mark(name: string): void {
    this.#output.mark(name);
  }

  caption(caption: CaptionUpdate): void {
    this.#send({ type: 'caption', ...caption });
  }

  echoKey(shown: string): void {
    this.#send({ type: 'key', shown });
  }

  ending({ reason }: Ending): number | undefined {
    // The page is not told to leave WebRTC, since it may still have the last words to play.
    this.#webRtc?.close();
    this.#send({ type: 'ended', reason });
    const fault = this.#starved ? 'no_audio' : FAULTS[reason];
    return fault && closeCodeOf(fault);
  }

  close(): void {
    const wasConnected = this.#webRtc?.connected;
    this.#webRtc?.close();
    // The page goes back to the WebSocket, where its audio waits for the next worker.
    if (wasConnected) this.#sendHeartbeat();
  }

  #handle(message: PageMessage): void {
    if (message.type === 'mark') {
      this.#webRtc?.marked(message.name);
      this.#events.mark(message.name);
    } else if (message.type === 'digit') this.#events.digit(message.digit);
    else if (message.type === 'answer') this.#webRtc?.answer(message.id, message.sdp);
    else this.#webRtc?.closedByPage(message.id);
  }

  #hear(audio: Uint8Array): void {
    this.#quietSince = undefined;
    this.#events.audio(audio);
  }

  /** A heartbeat says where the audio goes, so a worker that adopts the call corrects the page with its first. */
  #sendHeartbeat(): void {
    this.#writer.sendText(this.#webRtc?.connected ? WEBRTC_HEARTBEAT : HEARTBEAT);
  }

  #start(): void {
    if (this.#started) return;
    this.#started = true;
    this.#events.started();
  }

  #send(message: ServerMessage): void {
    this.#writer.sendText(JSON.stringify(message));
  }
}

export function browserMedia(config: BrowserConfig, loadOpener = loadPeerOpener): WebSocketMedia {
  const { webrtc, maxCallMs } = config;
  const endpoint = webrtc && new WebRtcEndpoint(webrtc, maxCallMs, loadOpener(webrtc));
  return {
    transport: 'websocket',
    recognises: (binary, length, head) =>
      binary ? length === FRAME_BYTES : head.toString('latin1').startsWith('{"type":"'),
    connect: (writer, events) => new BrowserStream(writer, events, config, endpoint),
  };
}
