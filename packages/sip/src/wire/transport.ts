import { createSocket, type Socket as UdpSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, createServer, isIPv6, type Server, type Socket } from 'node:net';
import { MalformedSip, parseDatagram, type Received, StreamParser } from './parser.ts';

const MAX_CONNECTIONS = 2048;
const MAX_HELD_MESSAGES = 1000;
const MAX_UNSENT_BYTES = 1 << 20;
/** The time allowed for connecting, for a connection's first message, and for the rest of a message that has begun. */
const MESSAGE_TIMEOUT_MS = 10_000;
/** This is longer than any quiet spell in a call, whose session timer sends a message every 15 minutes. */
const IDLE_TIMEOUT_MS = 3_600_000;
/** Room for a burst of calls while the process is busy. The kernel may grant less. */
const RECEIVE_BUFFER_BYTES = 4 << 20;

export interface SipPeer {
  readonly protocol: 'udp' | 'tcp';
  /** An IP address, or a name for `SipTransport.resolve`. */
  readonly host: string;
  readonly port: number;
}

export interface SipTransport {
  /** Over TCP, opens a connection if there is none. */
  send(bytes: Buffer, to: SipPeer, failed?: () => void): void;
  /** Whether a message could leave with no new connection. */
  reaches(peer: SipPeer): boolean;
  /** The IP addresses of a name, in the order to try them. Empty if it has none or the look-up fails. */
  resolve(host: string): Promise<string[]>;
}

export interface MessageReceiver {
  receive(message: Received, from: SipPeer): void;
  malformed(error: MalformedSip, from: SipPeer): void;
  /** Reports any other error that reading or handling a message threw. */
  fault(error: unknown): void;
}

const keyOf = ({ host, port }: SipPeer) => `${host} ${port}`;

/** The SIP transport that listens for UDP and TCP on one port. */
export class SipSockets implements SipTransport {
  readonly host: string;
  readonly port: number;
  readonly #udp: UdpSocket;
  readonly #tcp: Server;
  readonly #connections = new Map<string, Socket>();
  #receiver: MessageReceiver | undefined;
  #held: (() => void)[] | undefined = [];

  /** `mayConnect` says which addresses may hold a connection. Rejects with the system's error. */
  static async listen(host: string, port: number, mayConnect: (address: string) => boolean): Promise<SipSockets> {
    const udp = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
    const tcp = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
    try {
      await once(udp.bind(port, host), 'listening');
      await once(tcp.listen(udp.address().port, udp.address().address), 'listening');
      return new SipSockets(udp, tcp, mayConnect);
    } catch (error) {
      udp.close();
      // A port that the system chose for UDP may be taken for TCP.
      if (port === 0 && (error as NodeJS.ErrnoException).code === 'EADDRINUSE') {
        return SipSockets.listen(host, port, mayConnect);
      }
      throw error;
    }
  }

  private constructor(udp: UdpSocket, tcp: Server, mayConnect: (address: string) => boolean) {
    ({ address: this.host, port: this.port } = udp.address());
    this.#udp = udp;
    this.#tcp = tcp;
    udp.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
    udp.on('message', (bytes, { address, port }) => {
      const from: SipPeer = { protocol: 'udp', host: address, port };
      if (port > 0) this.#guard(from, () => this.#deliver(parseDatagram(bytes), from));
    });
    tcp.maxConnections = MAX_CONNECTIONS;
    tcp.on('connection', (socket) => {
      const { remoteAddress: host, remotePort: port = 0 } = socket;
      if (host && mayConnect(host)) this.#serve(socket, { protocol: 'tcp', host, port });
      else socket.destroy();
    });
    for (const socket of [udp, tcp]) socket.on('error', (error) => this.#receiver?.fault(error));
  }

  /** Messages wait until `ready`. */
  deliverTo(receiver: MessageReceiver, ready = Promise.resolve()): void {
    this.#receiver = receiver;
    void ready.then(() => {
      const held = this.#held ?? [];
      this.#held = undefined;
      for (const deliver of held) deliver();
    });
  }

  send(bytes: Buffer, to: SipPeer, failed?: () => void): void {
    if (!this.#tcp.listening) return;
    const done = (error?: Error | null) => error && failed?.();
    if (to.protocol === 'udp') {
      this.#udp.send(bytes, to.port, to.host, done);
      return;
    }
    const socket = this.#connectionTo(to) ?? this.#serve(this.#connect(to), to);
    socket.write(bytes, done);
    if (socket.writableLength > MAX_UNSENT_BYTES) socket.destroy();
  }

  reaches(peer: SipPeer): boolean {
    return peer.protocol === 'udp' || this.#connectionTo(peer) !== undefined;
  }

  async resolve(host: string): Promise<string[]> {
    const found = await lookup(host, { all: true, family: isIPv6(this.host) ? 6 : 4 }).catch(() => []);
    return [...new Set(found.map(({ address }) => address))];
  }

  /** Closes the sockets once the messages already sent have left. */
  async close(): Promise<void> {
    this.#receiver = undefined;
    await new Promise(setImmediate);
    for (const socket of this.#connections.values()) socket.destroy();
    this.#tcp.close();
    this.#udp.close();
  }

  #connectionTo(peer: SipPeer): Socket | undefined {
    const socket = this.#connections.get(keyOf(peer));
    return socket?.writable ? socket : undefined;
  }

  #connect({ host, port }: SipPeer): Socket {
    return connect({ host, port, localAddress: this.host, family: isIPv6(this.host) ? 6 : 4, noDelay: true });
  }

  #serve(socket: Socket, peer: SipPeer): Socket {
    const parser = new StreamParser();
    const giveUpIn = (ms: number) => setTimeout(() => socket.destroy(), ms);
    let deadline = giveUpIn(MESSAGE_TIMEOUT_MS);
    this.#connections.set(keyOf(peer), socket);
    socket.on('data', (chunk: Buffer) => {
      // The socket is read once for each turn of the event loop. Otherwise Node would take megabytes from a peer that
      // floods.
      socket.pause();
      setImmediate(() => socket.resume());
      // A message that trickles in does not put off its deadline.
      let progressed = !parser.midMessage;
      const readable = this.#guard(peer, () => {
        for (const message of parser.push(chunk)) {
          progressed = true;
          if (message === 'ping') this.send(Buffer.from('\r\n'), peer);
          else this.#deliver(message, peer);
        }
      });
      if (!readable) socket.removeAllListeners('data').end();
      if (!progressed) return;
      clearTimeout(deadline);
      deadline = giveUpIn(parser.midMessage || !readable ? MESSAGE_TIMEOUT_MS : IDLE_TIMEOUT_MS);
    });
    // Every error is followed by `close`, and is also passed to the callbacks of the writes that failed.
    socket.on('error', () => {});
    socket.on('close', () => {
      clearTimeout(deadline);
      if (this.#connections.get(keyOf(peer)) === socket) this.#connections.delete(keyOf(peer));
    });
    return socket;
  }

  #deliver(message: Received, from: SipPeer): void {
    const deliver = () => void this.#guard(from, () => this.#receiver?.receive(message, from));
    if (!this.#held) deliver();
    else if (this.#held.length < MAX_HELD_MESSAGES) this.#held.push(deliver);
  }

  #guard(from: SipPeer, read: () => void): boolean {
    try {
      read();
      return true;
    } catch (error) {
      if (error instanceof MalformedSip) this.#receiver?.malformed(error, from);
      else this.#receiver?.fault(error);
      return false;
    }
  }
}
