/** A run of bytes that can be read again from any position. Positions count from the first byte ever written. */
export class Tape {
  #bytes: Uint8Array;
  /** The position of `#bytes[0]`. */
  #origin = 0;
  #start = 0;
  #end: number;

  constructor(initial: Uint8Array = new Uint8Array(0)) {
    this.#bytes = initial;
    this.#end = initial.length;
  }

  get start(): number {
    return this.#start;
  }

  get end(): number {
    return this.#end;
  }

  append(bytes: Uint8Array): void {
    if (this.#end - this.#origin + bytes.length > this.#bytes.length) this.#makeRoom(bytes.length);
    this.#bytes.set(bytes, this.#end - this.#origin);
    this.#end += bytes.length;
  }

  /** A view that is never written over. */
  view(from = this.#start, to = this.#end): Uint8Array {
    return this.#bytes.subarray(Math.max(from, this.#start) - this.#origin, Math.max(to, this.#start) - this.#origin);
  }

  dropBefore(position: number): void {
    this.#start = Math.max(this.#start, Math.min(position, this.#end));
  }

  #makeRoom(extra: number): void {
    const kept = this.view();
    this.#bytes = new Uint8Array(2 * (kept.length + extra));
    this.#bytes.set(kept);
    this.#origin = this.#start;
  }
}
