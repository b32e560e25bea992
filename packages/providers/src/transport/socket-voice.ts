import type { Utterance, UtteranceListener, Voice } from '@trunkline/core';
import type { Endpoint } from './endpoint.ts';
import { ServiceSocket, type ServiceSocketOptions } from './service-socket.ts';

/** A connection that lasted this long was not rejected by the service, so it is reopened as soon as it drops. */
const ESTABLISHED_MS = 10_000;
/** A connection is shared only this soon after its last message, so that a retry never uses a dead one. */
const SHAREABLE_MS = 500;

/** The utterances that are being spoken on one connection. */
export interface ActiveUtterances {
  get(id: string | undefined): UtteranceListener | undefined;
  /** Removes the utterance, and returns its listener so that `done` or `error` can be called. */
  end(id: string | undefined): UtteranceListener | undefined;
}

/** The vendor-specific messages of one TTS connection. */
export interface SynthesisProtocol<Message> {
  /** Returns the messages that make the service speak. */
  speak(id: string, text: string): readonly object[];
  /** Returns the messages that cancel an utterance. */
  cancel(id: string): readonly object[];
  message(message: Message): void;
  binary?(audio: Buffer): void;
  /** The connection has reached a limit of the service, so the next utterance needs a new one. */
  exhausted?(): boolean;
}

export interface SocketVoiceOptions<Message> extends ServiceSocketOptions {
  readonly url: URL;
  /** For a service whose connections hold no settings and carry any number of utterances. */
  readonly shared?: SharedConnection<Message>;
  /** For a service that checks the key, the model or the voice only when it is asked to speak. */
  preflight?(): Promise<void>;
  protocol(utterances: ActiveUtterances): SynthesisProtocol<Message>;
}

/**
 * Tracks a provider's most recently active connection. A call whose own connection is still opening, as after a move to
 * another worker, speaks through this one.
 */
export class SharedConnection<Message> {
  #connection: Connection<Message> | undefined;
  #lastMessageAt = 0;

  get connection(): Connection<Message> | undefined {
    const usable = this.#connection?.socket.open && !this.#connection.retired;
    return usable && performance.now() - this.#lastMessageAt < SHAREABLE_MS ? this.#connection : undefined;
  }

  markAlive(connection: Connection<Message>): void {
    this.#connection = connection;
    this.#lastMessageAt = performance.now();
  }
}

let utteranceCount = 0;

class Connection<Message> implements ActiveUtterances {
  readonly socket: ServiceSocket<Message>;
  readonly protocol: SynthesisProtocol<Message>;
  readonly #utterances = new Map<string | undefined, { readonly listener: UtteranceListener; onEnd(): void }>();
  readonly #openedAt = performance.now();
  retired = false;

  /** `onLost` is told whether the connection is worth replacing before a sentence needs one. */
  constructor(endpoint: Endpoint, options: SocketVoiceOptions<Message>, onLost: (worthReplacing: boolean) => void) {
    this.protocol = options.protocol(this);
    this.socket = new ServiceSocket(endpoint, options.url, options, {
      message: (message) => {
        options.shared?.markAlive(this);
        this.protocol.message(message);
      },
      binary: (audio) => this.protocol.binary?.(audio),
      failed: (error) => {
        onLost(this.#utterances.size === 0 && !error.fatal && performance.now() - this.#openedAt > ESTABLISHED_MS);
        for (const id of this.#utterances.keys()) this.end(id)?.error(error);
      },
    });
  }

  /** `onEnd` is called however the utterance ends. */
  speak(text: string, listener: UtteranceListener, onEnd: () => void): Utterance {
    const id = `u${utteranceCount++}`;
    this.#utterances.set(id, { listener, onEnd });
    for (const message of this.protocol.speak(id, text)) this.socket.request(JSON.stringify(message));
    return { cancel: () => this.#cancel(id) };
  }

  get(id: string | undefined): UtteranceListener | undefined {
    return this.#utterances.get(id)?.listener;
  }

  end(id: string | undefined): UtteranceListener | undefined {
    const utterance = this.#utterances.get(id);
    this.#utterances.delete(id);
    utterance?.onEnd();
    if (this.retired) this.retire();
    return utterance?.listener;
  }

  /** Closes the connection once its utterances have ended. */
  retire(): void {
    this.retired = true;
    if (this.#utterances.size === 0) this.socket.close();
  }

  #cancel(id: string): void {
    if (this.end(id)) for (const message of this.protocol.cancel(id)) this.socket.send(JSON.stringify(message));
  }
}

/** A voice on a WebSocket that is opened ahead of the first sentence, and again whenever it is lost. */
export class SocketVoice<Message> implements Voice {
  readonly #endpoint: Endpoint;
  readonly #options: SocketVoiceOptions<Message>;
  #current: Connection<Message> | undefined;
  /** These are tracked for `close`, because some may be on a retired or shared connection that outlives this voice. */
  readonly #unfinished = new Set<Utterance>();
  #closed = false;

  constructor(endpoint: Endpoint, options: SocketVoiceOptions<Message>) {
    this.#endpoint = endpoint;
    this.#options = options;
    this.#connect();
  }

  async accepted(): Promise<void> {
    if (this.#closed) throw this.#endpoint.error('the voice was closed on this side');
    await (this.#current ?? this.#connect()).socket.accepted();
    await this.#options.preflight?.();
  }

  speak(text: string, listener: UtteranceListener): Utterance {
    if (this.#closed) return { cancel() {} };
    const own = this.#current ?? this.#connect();
    const connection = own.socket.open ? own : (this.#options.shared?.connection ?? own);
    const utterance: Utterance = connection.speak(text, listener, () => this.#unfinished.delete(utterance));
    this.#unfinished.add(utterance);
    if (own.protocol.exhausted?.()) {
      own.retire();
      this.#connect();
    }
    return utterance;
  }

  close(): void {
    this.#closed = true;
    const own = this.#current;
    this.#current = undefined;
    own?.retire();
    for (const utterance of this.#unfinished) utterance.cancel();
  }

  #connect(): Connection<Message> {
    const connection: Connection<Message> = new Connection(this.#endpoint, this.#options, (worthReplacing) => {
      if (this.#current !== connection) return;
      this.#current = undefined;
      if (worthReplacing) this.#connect();
    });
    this.#current = connection;
    return connection;
  }
}
