/** A FIFO of bytes, read and written in pieces of any size. Pushed chunks are not copied, so do not reuse them. */
export class ByteQueue {
  #chunks: Uint8Array[] = [];
  #head = 0;
  #takenFromHead = 0;
  #length = 0;

  get length(): number {
    return this.#length;
  }

  push(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.#chunks.push(bytes);
    this.#length += bytes.length;
  }

  /** Removes the oldest `count` bytes, or all if there are fewer. The result may be a view of a pushed chunk. */
  take(count: number): Uint8Array {
    const total = Math.min(count, this.#length);
    if (total <= 0) return new Uint8Array(0);
    const first = this.#takeFromHead(total);
    if (first.length === total) return first;

    const joined = new Uint8Array(total);
    joined.set(first);
    for (let filled = first.length; filled < total; ) {
      const piece = this.#takeFromHead(total - filled);
      joined.set(piece, filled);
      filled += piece.length;
    }
    return joined;
  }

  clear(): void {
    this.#chunks = [];
    this.#head = 0;
    this.#takenFromHead = 0;
    this.#length = 0;
  }

  #takeFromHead(atMost: number): Uint8Array {
    const chunk = this.#chunks[this.#head] as Uint8Array;
    const piece =
      atMost >= chunk.length && this.#takenFromHead === 0
        ? chunk
        : chunk.subarray(this.#takenFromHead, this.#takenFromHead + atMost);
    this.#takenFromHead += piece.length;
    this.#length -= piece.length;
    if (this.#takenFromHead === chunk.length) this.#dropHead();
    return piece;
  }

  #dropHead(): void {
    this.#takenFromHead = 0;
    this.#head++;
    // Compacting at half keeps a take O(1) however long the queue is.
    if (this.#head * 2 < this.#chunks.length) return;
    this.#chunks.copyWithin(0, this.#head).length -= this.#head;
    this.#head = 0;
  }
}
