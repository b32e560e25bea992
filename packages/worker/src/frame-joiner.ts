/** A third of a second of a phone call. Every call shares the buffer, because each empties it before the next is read. */
const joined = Buffer.allocUnsafeSlow(2560);

/** Joins the frames that waited in a socket, so that the session takes them in one piece. */
export class FrameJoiner {
  readonly #hear: (audio: Uint8Array) => void;
  #joining = false;
  #length = 0;

  constructor(hear: (audio: Uint8Array) => void) {
    this.#hear = hear;
  }

  /** Frames that are added while `read` runs are passed on when it returns. Any other is passed on at once. */
  join(read: () => void): void {
    this.#joining = true;
    try {
      read();
    } finally {
      this.#joining = false;
      this.flush();
    }
  }

  add(frame: Uint8Array): void {
    if (this.#length + frame.length > joined.length) this.flush();
    if (this.#joining && frame.length <= joined.length) {
      joined.set(frame, this.#length);
      this.#length += frame.length;
    } else this.#hear(frame);
  }

  /** Call before any event that must keep its place among the frames. */
  flush(): void {
    const length = this.#length;
    this.#length = 0;
    if (length > 0) this.#hear(joined.subarray(0, length));
  }
}
