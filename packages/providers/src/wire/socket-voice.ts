import type { ProviderError, Utterance, UtteranceListener, Voice } from '@trunkline/conversation';
import type { Endpoint } from './endpoint.ts';
import { ServiceSocket, type SocketDialect } from './service-socket.ts';

/** A connection that lasted this long was not refused, so it is worth replacing before the next sentence needs it. */
const ESTABLISHED_MS = 10_000;
/** Only a connection that has just been heard from is lent, so that a retry never lands on a dead one. */
const LENDABLE_MS = 500;

/** The utterances that are being spoken on one connection. */
export interface Speaking {
  get(id: string | undefined): UtteranceListener | undefined;
  /** Forgets the utterance, and returns its listener for the last word. */
  end(id: string | undefined): UtteranceListener | undefined;
}

/** A vendor's side of one connection. */
export interface Speaker<Message> {
  /** Returns the messages that make the service speak. */
  speak(id: string, text: string): readonly object[];
  /** Returns the messages that stop it. */
  cancel(id: string): readonly object[];
  message(message: Message): void;
  binary?(audio: Buffer): void;
  /** The connection has reached a limit of the service, so the next utterance needs a new one. */
  spent?(): boolean;
}

export interface VoiceDialect<Message> extends SocketDialect {
  readonly url: URL;
  /** For a service whose connections hold no settings and carry any number of utterances. */
  readonly lender?: Lender<Message>;
  speaker(speaking: Speaking): Speaker<Message>;
}

/** Lends a provider's live connection to calls whose own is still opening, as it is after a move. */
export class Lender<Message> {
  #connection: Connection<Message> | undefined;
  #heardAt = 0;

  get connection(): Connection<Message> | undefined {
    const usable = this.#connection?.socket.open && !this.#connection.retired;
    return usable && performance.now() - this.#heardAt < LENDABLE_MS ? this.#connection : undefined;
  }

  heard(connection: Connection<Message>): void {
    this.#connection = connection;
    this.#heardAt = performance.now();
  }
}

class Connection<Message> implements Speaking {
  readonly socket: ServiceSocket<Message>;
  readonly speaker: Speaker<Message>;
  readonly utterances = new Map<string | undefined, UtteranceListener>();
  readonly openedAt = performance.now();
  retired = false;

  constructor(endpoint: Endpoint, dialect: VoiceDialect<Message>, failed: (error: ProviderError) => void) {
    this.speaker = dialect.speaker(this);
    this.socket = new ServiceSocket(endpoint, dialect.url, dialect, {
      message: (message) => {
        dialect.lender?.heard(this);
        this.speaker.message(message);
      },
      binary: (audio) => this.speaker.binary?.(audio),
      failed,
    });
  }

  get(id: string | undefined): UtteranceListener | undefined {
    return this.utterances.get(id);
  }

  end(id: string | undefined): UtteranceListener | undefined {
    const listener = this.utterances.get(id);
    this.utterances.delete(id);
    if (this.retired) this.retire();
    return listener;
  }

  cancel(id: string): void {
    if (this.end(id)) for (const message of this.speaker.cancel(id)) this.socket.send(JSON.stringify(message));
  }

  /** Closes once its utterances are over. */
  retire(): void {
    this.retired = true;
    if (this.utterances.size === 0) this.socket.close();
  }
}

let spoken = 0;

/** A voice on a WebSocket that is opened ahead of the first sentence, and again whenever it is lost. */
export class SocketVoice<Message> implements Voice {
  readonly #endpoint: Endpoint;
  readonly #dialect: VoiceDialect<Message>;
  #current: Connection<Message> | undefined;
  /** This voice's utterances, and where each is spoken. */
  readonly #utterances = new Map<string, Connection<Message>>();
  #closed = false;

  constructor(endpoint: Endpoint, dialect: VoiceDialect<Message>) {
    this.#endpoint = endpoint;
    this.#dialect = dialect;
    this.#connect();
  }

  speak(text: string, listener: UtteranceListener): Utterance {
    if (this.#closed) return { cancel() {} };
    const own = this.#current ?? this.#connect();
    const connection = own.socket.open ? own : (this.#dialect.lender?.connection ?? own);
    const id = `u${spoken++}`;
    for (const [earlier, { utterances }] of this.#utterances)
      if (!utterances.has(earlier)) this.#utterances.delete(earlier);
    this.#utterances.set(id, connection);
    connection.utterances.set(id, listener);
    for (const message of connection.speaker.speak(id, text)) connection.socket.ask(JSON.stringify(message));
    if (own.speaker.spent?.()) {
      own.retire();
      this.#connect();
    }
    return { cancel: () => connection.cancel(id) };
  }

  close(): void {
    this.#closed = true;
    const own = this.#current;
    this.#current = undefined;
    own?.retire();
    for (const [id, connection] of this.#utterances) connection.cancel(id);
  }

  #connect(): Connection<Message> {
    const connection: Connection<Message> = new Connection(this.#endpoint, this.#dialect, (error) => {
      if (this.#current === connection) {
        this.#current = undefined;
        const idle = connection.utterances.size === 0;
        if (idle && !error.fatal && performance.now() - connection.openedAt > ESTABLISHED_MS) this.#connect();
      }
      for (const id of connection.utterances.keys()) connection.end(id)?.error(error);
    });
    this.#current = connection;
    return connection;
  }
}
