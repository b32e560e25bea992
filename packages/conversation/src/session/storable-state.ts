import type { JsonObject, SessionHost } from '@trunkline/core';
import { messageOf } from '@trunkline/core';

const MAX_STATE_BYTES = 16 * 1024;

/** Keeps the last copy of `call.state` that could be stored, since users' code may put anything in it. */
export class StorableState {
  readonly #live: JsonObject;
  readonly #host: SessionHost;
  #stored: JsonObject;
  #json: string;
  #reported = false;

  constructor(host: SessionHost, live: JsonObject) {
    this.#host = host;
    this.#live = live;
    this.#json = JSON.stringify(live);
    this.#stored = JSON.parse(this.#json);
  }

  copy(): JsonObject {
    try {
      const json = JSON.stringify(this.#live);
      if (json !== this.#json) {
        if (Buffer.byteLength(json) > MAX_STATE_BYTES) throw new Error(`it is over ${MAX_STATE_BYTES} bytes as JSON`);
        this.#stored = JSON.parse(json);
        this.#json = json;
      }
      this.#reported = false;
    } catch (error) {
      const message = `call.state cannot be saved (${messageOf(error)}), so a move would restore an older copy. Keep only small, plain JSON in it`;
      if (!this.#reported) this.#host.report({ type: 'error', source: 'agent', message });
      this.#reported = true;
    }
    return this.#stored;
  }
}
