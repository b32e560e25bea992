import type { ProviderError, Utterance, UtteranceListener, Voice } from '@trunkline/conversation';
import type { Endpoint } from './endpoint.ts';
import { ServiceSocket, type SocketDialect } from './service-socket.ts';

/** A connection that lasted this long was not refused, so it is worth replacing before the next sentence needs it. */
const ESTABLISHED_MS = 10_000;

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
  speaker(speaking: Speaking): Speaker<Message>;
}

class Connection<Message> implements Speaking {
  readonly socket: ServiceSocket<Message>;
  readonly speaker: Speaker<Message>;
  readonly utterances = new Map<string | undefined, UtteranceListener>();
  readonly openedAt = performance.now();
  #retired = false;

  constructor(endpoint: Endpoint, dialect: VoiceDialect<Message>, failed: (error: ProviderError) => void) {
    this.speaker = dialect.speaker(this);
    this.socket = new ServiceSocket(endpoint, dialect.url, dialect, {
      message: (message) => this.speaker.message(message),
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
    if (this.#retired) this.retire();
    return listener;
  }

  /** Closes once its utterances are over. */
  retire(): void {
    this.#retired = true;
    if (this.utterances.size === 0) this.socket.close();
  }
}

/** A voice on a WebSocket that is opened ahead of the first sentence, and again whenever it is lost. */
export class SocketVoice<Message> implements Voice {
  readonly #endpoint: Endpoint;
  readonly #dialect: VoiceDialect<Message>;
  #current: Connection<Message> | undefined;
  #retiring: Connection<Message>[] = [];
  #spoken = 0;
  #closed = false;

  constructor(endpoint: Endpoint, dialect: VoiceDialect<Message>) {
    this.#endpoint = endpoint;
    this.#dialect = dialect;
    this.#connect();
  }

  speak(text: string, listener: UtteranceListener): Utterance {
    if (this.#closed) return { cancel() {} };
    const connection = this.#current ?? this.#connect();
    const { socket, speaker } = connection;
    const id = `u${this.#spoken++}`;
    connection.utterances.set(id, listener);
    for (const message of speaker.speak(id, text)) socket.ask(JSON.stringify(message));
    if (speaker.spent?.()) {
      connection.retire();
      this.#retiring = [...this.#retiring.filter(({ utterances }) => utterances.size > 0), connection];
      this.#connect();
    }
    return {
      cancel() {
        if (connection.end(id)) for (const message of speaker.cancel(id)) socket.send(JSON.stringify(message));
      },
    };
  }

  close(): void {
    this.#closed = true;
    for (const connection of [...this.#retiring, this.#current]) {
      connection?.utterances.clear();
      connection?.socket.close();
    }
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
