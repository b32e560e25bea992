import type { Utterance, UtteranceListener } from '@trunkline/core';
import type { Endpoint } from './endpoint.ts';
import { ServiceSocket, type ServiceSocketOptions } from './service-socket.ts';

/** A connection that lasted this long was not rejected by the service, so it is reopened as soon as it drops. */
const ESTABLISHED_MS = 10_000;
/** If an utterance is given up after this long with no message at all, the connection may be dead. */
const STALLED_MS = 400;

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

export interface VoiceConnectionOptions<Message> extends ServiceSocketOptions {
  readonly url: URL;
  protocol(utterances: ActiveUtterances): SynthesisProtocol<Message>;
}

interface Speaking {
  readonly listener: UtteranceListener;
  onEnd(): void;
}

let utteranceCount = 0;

/** One WebSocket to a TTS service, and the utterances that are being spoken on it. */
export class VoiceConnection<Message> implements ActiveUtterances {
  readonly socket: ServiceSocket<Message>;
  readonly protocol: SynthesisProtocol<Message>;
  readonly #utterances = new Map<string | undefined, Speaking>();
  readonly #openedAt = performance.now();
  #heardAt = 0;
  #retired = false;

  /** `onLost` is told whether the connection is worth replacing before a sentence needs one. */
  constructor(endpoint: Endpoint, options: VoiceConnectionOptions<Message>, onLost: (worthReplacing: boolean) => void) {
    this.protocol = options.protocol(this);
    this.socket = new ServiceSocket(endpoint, options.url, options, {
      message: (message) => {
        this.#heardAt = performance.now();
        this.protocol.message(message);
      },
      binary: (audio) => {
        this.#heardAt = performance.now();
        this.protocol.binary?.(audio);
      },
      failed: (error) => {
        onLost(this.#utterances.size === 0 && !error.fatal && performance.now() - this.#openedAt > ESTABLISHED_MS);
        for (const id of this.#utterances.keys()) this.end(id)?.error(error);
      },
    });
  }

  get utterances(): number {
    return this.#utterances.size;
  }

  /** `protocol` holds the voice's settings. `onEnd` is called however the utterance ends. */
  speak(
    protocol: SynthesisProtocol<Message>,
    text: string,
    listener: UtteranceListener,
    events: { onEnd(): void; onStall(): void },
  ): Utterance {
    const id = `u${utteranceCount++}`;
    const startedAt = performance.now();
    this.#utterances.set(id, { listener, onEnd: events.onEnd });
    for (const message of protocol.speak(id, text)) this.socket.request(JSON.stringify(message));
    return {
      cancel: () => {
        if (!this.end(id)) return;
        for (const message of protocol.cancel(id)) this.socket.send(JSON.stringify(message));
        if (performance.now() - Math.max(startedAt, this.#heardAt) > STALLED_MS) events.onStall();
      },
    };
  }

  get(id: string | undefined): UtteranceListener | undefined {
    return this.#utterances.get(id)?.listener;
  }

  end(id: string | undefined): UtteranceListener | undefined {
    const utterance = this.#utterances.get(id);
    this.#utterances.delete(id);
    utterance?.onEnd();
    if (this.#retired) this.retire();
    return utterance?.listener;
  }

  /** Closes the connection once its utterances have ended. */
  retire(): void {
    this.#retired = true;
    if (this.#utterances.size === 0) this.socket.close();
  }
}
