import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { formatHost } from '@trunkline/sip';
import { allowList } from '../allow-list.ts';
import type {
  CallAdmission,
  CallRejection,
  GatewayListener,
  Link,
  ListenerSettings,
  Reservation,
} from '../listener.ts';
import { FRAME_HEADER_BYTES, FrameType } from './frames.ts';
import { type AudioSocketParams, TERMINATE } from './media.ts';

const UUID_BYTES = 16;
const UUID_HEADER = Buffer.of(FrameType.uuid, 0, UUID_BYTES);
const OPENING_BYTES = FRAME_HEADER_BYTES + UUID_BYTES;
const UUID_PATH = /^\/([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;
/** The time allowed for the opening frame, and for a dialplan to connect after its HTTP request. */
const CONNECT_TIMEOUT_MS = 5000;
/** The limit on the audio that is buffered while a call is being admitted. */
const MAX_EARLY_BYTES = 256 * 1024;
const MAX_HTTP_HEADER_BYTES = 4096;

export interface AudioSocketSettings extends ListenerSettings {
  readonly allow: readonly string[];
  readonly agent?: string | undefined;
}

function uuidIn(opening: Buffer): string {
  return opening
    .toString('hex', FRAME_HEADER_BYTES, OPENING_BYTES)
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function linkOver(socket: Socket | undefined, params: AudioSocketParams): Link<AudioSocketParams> {
  return { socket, mediaParams: params, reconnects: params.asks, close: () => socket?.destroy() };
}

function replyText(answer: Reservation | CallRejection): string {
  if (answer.kind === 'refuse') return answer.why;
  return answer.kind === 'dial' ? `transfer|${answer.number}` : answer.kind === 'seat' ? 'connect' : 'hangup';
}

/**
 * Accepts Asterisk's connections. AudioSocket carries only a UUID, so the same port also serves HTTP, over which a
 * dialplan can say who is calling and ask what to do next.
 */
export class AudioSocketListener implements GatewayListener<AudioSocketSettings, AudioSocketParams> {
  address = '';
  readonly #admission: CallAdmission;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#receive(socket));
  readonly #httpServer = createHttpServer({ maxHeaderSize: MAX_HTTP_HEADER_BYTES }, (request, response) => {
    void this.#answer(request, response);
  });
  readonly #expected = new Map<string, Reservation>();
  #allows: (address: string) => boolean = () => false;
  #agent: string | undefined;

  static async open(settings: AudioSocketSettings, admission: CallAdmission): Promise<AudioSocketListener> {
    const listener = new AudioSocketListener(admission);
    listener.configure(settings);
    await once(listener.#server.listen(settings.port, settings.host), 'listening');
    listener.#server.on('error', (error) =>
      admission.log.error({ err: error }, 'AudioSocket could not take a connection'),
    );
    const { address: host, port } = listener.#server.address() as AddressInfo;
    listener.address = `tcp://${formatHost({ host, port })}`;
    return listener;
  }

  private constructor(admission: CallAdmission) {
    this.#admission = admission;
  }

  configure({ allow, agent }: AudioSocketSettings): void {
    this.#allows = allowList(allow);
    this.#agent = agent;
  }

  recover(params: AudioSocketParams): Link<AudioSocketParams> {
    return linkOver(undefined, params);
  }

  async close(): Promise<void> {
    this.#server.close();
  }

  #receive(socket: Socket): void {
    socket.on('error', () => socket.destroy());
    const address = socket.remoteAddress;
    if (!address || !this.#allows(address)) {
      this.#admission.refused(address ?? '');
      socket.destroy();
      return;
    }
    const deadline = setTimeout(() => socket.destroy(), CONNECT_TIMEOUT_MS).unref();
    let early = Buffer.alloc(0);
    const read = (chunk: Buffer) => {
      const opened = early.length >= OPENING_BYTES;
      early = Buffer.concat([early, chunk]);
      if (early.length > MAX_EARLY_BYTES) socket.destroy();
      else if (opened || early.length < OPENING_BYTES) return;
      else if (early.subarray(0, FRAME_HEADER_BYTES).equals(UUID_HEADER)) {
        clearTimeout(deadline);
        void this.#admit(socket, uuidIn(early), () => {
          socket.off('data', read);
          return early.subarray(OPENING_BYTES);
        });
      } else {
        socket.off('data', read).pause().unshift(early);
        this.#httpServer.emit('connection', socket);
        socket.resume();
      }
    };
    socket.on('data', read);
  }

  async #admit(socket: Socket, uuid: string, takeEarly: () => Buffer): Promise<void> {
    const expected = this.#expected.get(uuid);
    this.#expected.delete(uuid);
    // Many dialplans give every call the same UUID, so the UUID is the call's id only if the dialplan announced it.
    const reservation =
      expected ?? (await this.#admission.reserve({ from: '', to: '', parameters: { uuid }, agent: this.#agent }));
    const claim = reservation.kind === 'seat' ? await this.#admission.claim(reservation) : undefined;
    if (claim && socket.writable) claim.connect(linkOver(socket, { asks: expected !== undefined }), takeEarly());
    else {
      claim?.abandon();
      socket.end(TERMINATE);
      setTimeout(() => socket.destroy(), CONNECT_TIMEOUT_MS).unref();
    }
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = '', query] = (request.url ?? '').split('?');
    const callId = UUID_PATH.exec(path)?.[1]?.toLowerCase();
    const reply = (status: number, text: string) =>
      response.writeHead(status, { 'content-type': 'text/plain', connection: 'close' }).end(text);
    // A web page can make its visitor's browser send a GET from an allowed address.
    if (!callId || request.method !== 'GET' || request.headers['sec-fetch-site']) {
      reply(404, 'Expected GET /UUID, from a dialplan.');
      return;
    }
    const { from = '', to = '', agent = this.#agent, ...parameters } = Object.fromEntries(new URLSearchParams(query));
    const answer = await this.#admission.reserve({ from, to, agent, parameters }, callId);
    if (answer.kind === 'seat') {
      this.#expected.set(callId, answer);
      setTimeout(
        () => this.#expected.get(callId) === answer && this.#expected.delete(callId),
        CONNECT_TIMEOUT_MS,
      ).unref();
    }
    reply(200, replyText(answer));
  }
}
