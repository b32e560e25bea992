import type { Utterance, UtteranceListener, Voice } from '@trunkline/core';
import type { Endpoint } from './endpoint.ts';
import { VoiceConnection, type VoiceConnectionOptions } from './voice-connection.ts';

/** A call speaks for a small part of its time, so this many calls seldom have more than five utterances at once. */
const VOICES_PER_CONNECTION = 16;

export interface SocketVoiceOptions<Message> extends VoiceConnectionOptions<Message> {
  /** For a service whose connections hold no settings and carry any number of utterances. */
  readonly shared?: VoiceConnections<Message>;
  /** For a service that checks the key, the model or the voice only when it is asked to speak. */
  preflight?(): Promise<void>;
}

/**
 * The connections of one voice, or those that all of a provider's voices share. Sharing spares most calls a TLS
 * handshake, at their start and at each move, and needs fewer of the sockets that an account may open.
 */
export class VoiceConnections<Message> {
  #connections: VoiceConnection<Message>[] = [];
  #voices = 0;

  join(endpoint: Endpoint, options: VoiceConnectionOptions<Message>): void {
    this.#voices++;
    this.replenish(endpoint, options);
  }

  leave(): void {
    this.#voices--;
    // One too many is kept, so that calls which come and go around a multiple do not keep opening connections.
    const kept = this.#voices === 0 ? 0 : this.#wanted + 1;
    for (const surplus of this.#connections.splice(kept)) surplus.retire();
  }

  /** Returns the least busy connection, and an open one if there is any. */
  take(endpoint: Endpoint, options: VoiceConnectionOptions<Message>): VoiceConnection<Message> {
    this.replenish(endpoint, options);
    const rank = ({ socket, utterances }: VoiceConnection<Message>) => utterances + (socket.open ? 0 : 1e6);
    return this.#connections.reduce((best, each) => (rank(each) < rank(best) ? each : best));
  }

  retire(connection: VoiceConnection<Message>): void {
    this.#remove(connection);
    connection.retire();
  }

  /** Opens one connection if there are too few. */
  replenish(endpoint: Endpoint, options: VoiceConnectionOptions<Message>): void {
    if (this.#connections.length >= this.#wanted) return;
    const connection: VoiceConnection<Message> = new VoiceConnection(endpoint, options, (worthReplacing) => {
      if (this.#remove(connection) && worthReplacing) this.replenish(endpoint, options);
    });
    this.#connections.push(connection);
  }

  get #wanted(): number {
    return Math.ceil(this.#voices / VOICES_PER_CONNECTION);
  }

  #remove(connection: VoiceConnection<Message>): boolean {
    const { length } = this.#connections;
    this.#connections = this.#connections.filter((each) => each !== connection);
    return this.#connections.length < length;
  }
}

/** A voice on a WebSocket that is opened ahead of the first sentence, and again whenever it is lost. */
export class SocketVoice<Message> implements Voice {
  readonly #endpoint: Endpoint;
  readonly #options: SocketVoiceOptions<Message>;
  readonly #connections: VoiceConnections<Message>;
  /** These are tracked for `close`, because some may be on a retired or shared connection that outlives this voice. */
  readonly #unfinished = new Set<Utterance>();
  #closed = false;

  constructor(endpoint: Endpoint, options: SocketVoiceOptions<Message>) {
    this.#endpoint = endpoint;
    this.#options = options;
    this.#connections = options.shared ?? new VoiceConnections();
    this.#connections.join(endpoint, options);
  }

  async accepted(): Promise<void> {
    if (this.#closed) throw this.#endpoint.error('the voice was closed on this side');
    await this.#connections.take(this.#endpoint, this.#options).socket.accepted();
    await this.#options.preflight?.();
  }

  speak(text: string, listener: UtteranceListener): Utterance {
    if (this.#closed) return { cancel() {} };
    const { shared } = this.#options;
    const connection = this.#connections.take(this.#endpoint, this.#options);
    // A shared connection's own protocol has the format and language of whichever voice opened it.
    const protocol = shared ? this.#options.protocol(connection) : connection.protocol;
    const utterance: Utterance = connection.speak(protocol, text, listener, {
      onEnd: () => this.#unfinished.delete(utterance),
      // Failover closes a voice that has failed, but that does not close a connection which others share.
      onStall: () => shared?.retire(connection),
    });
    this.#unfinished.add(utterance);
    if (protocol.exhausted?.()) {
      this.#connections.retire(connection);
      this.#connections.replenish(this.#endpoint, this.#options);
    }
    return utterance;
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#connections.leave();
    for (const utterance of this.#unfinished) utterance.cancel();
  }
}
