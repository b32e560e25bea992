import type { Utterance, UtteranceListener, Voice } from '@trunkline/core';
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
export interface SynthesisProtocol<Message> {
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
  /** For a service that checks the key, the model or the voice only when it is asked to speak. */
  trial?(): Promise<void>;
  speaker(speaking: Speaking): SynthesisProtocol<Message>;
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

let spoken = 0;

class Connection<Message> implements Speaking {
  readonly socket: ServiceSocket<Message>;
  readonly speaker: SynthesisProtocol<Message>;
  readonly #utterances = new Map<string | undefined, { readonly listener: UtteranceListener; over(): void }>();
  readonly #openedAt = performance.now();
  retired = false;

  /** `lost` is told whether the connection is worth replacing before a sentence needs one. */
  constructor(endpoint: Endpoint, dialect: VoiceDialect<Message>, lost: (worthReplacing: boolean) => void) {
    this.speaker = dialect.speaker(this);
    this.socket = new ServiceSocket(endpoint, dialect.url, dialect, {
      message: (message) => {
        dialect.lender?.heard(this);
        this.speaker.message(message);
      },
      binary: (audio) => this.speaker.binary?.(audio),
      failed: (error) => {
        lost(this.#utterances.size === 0 && !error.fatal && performance.now() - this.#openedAt > ESTABLISHED_MS);
        for (const id of this.#utterances.keys()) this.end(id)?.error(error);
      },
    });
  }

  /** `over` is called however the utterance ends. */
  speak(text: string, listener: UtteranceListener, over: () => void): Utterance {
    const id = `u${spoken++}`;
    this.#utterances.set(id, { listener, over });
    for (const message of this.speaker.speak(id, text)) this.socket.ask(JSON.stringify(message));
    return { cancel: () => this.#cancel(id) };
  }

  get(id: string | undefined): UtteranceListener | undefined {
    return this.#utterances.get(id)?.listener;
  }

  end(id: string | undefined): UtteranceListener | undefined {
    const utterance = this.#utterances.get(id);
    this.#utterances.delete(id);
    utterance?.over();
    if (this.retired) this.retire();
    return utterance?.listener;
  }

  /** Closes once its utterances are over. */
  retire(): void {
    this.retired = true;
    if (this.#utterances.size === 0) this.socket.close();
  }

  #cancel(id: string): void {
    if (this.end(id)) for (const message of this.speaker.cancel(id)) this.socket.send(JSON.stringify(message));
  }
}

/** A voice on a WebSocket that is opened ahead of the first sentence, and again whenever it is lost. */
export class SocketVoice<Message> implements Voice {
  readonly #endpoint: Endpoint;
  readonly #dialect: VoiceDialect<Message>;
  #current: Connection<Message> | undefined;
  /** Some may be on a retired or borrowed connection, which outlives this voice. */
  readonly #unfinished = new Set<Utterance>();
  #closed = false;

  constructor(endpoint: Endpoint, dialect: VoiceDialect<Message>) {
    this.#endpoint = endpoint;
    this.#dialect = dialect;
    this.#connect();
  }

  async accepted(): Promise<void> {
    if (this.#closed) throw this.#endpoint.error('the voice was closed on this side');
    await (this.#current ?? this.#connect()).socket.accepted();
    await this.#dialect.trial?.();
  }

  speak(text: string, listener: UtteranceListener): Utterance {
    if (this.#closed) return { cancel() {} };
    const own = this.#current ?? this.#connect();
    const connection = own.socket.open ? own : (this.#dialect.lender?.connection ?? own);
    const utterance: Utterance = connection.speak(text, listener, () => this.#unfinished.delete(utterance));
    this.#unfinished.add(utterance);
    if (own.speaker.spent?.()) {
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
    const connection: Connection<Message> = new Connection(this.#endpoint, this.#dialect, (worthReplacing) => {
      if (this.#current !== connection) return;
      this.#current = undefined;
      if (worthReplacing) this.#connect();
    });
    this.#current = connection;
    return connection;
  }
}
