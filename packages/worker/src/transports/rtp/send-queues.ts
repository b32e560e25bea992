// The memory that a worker shares with its RTP thread: for each call, a ring of packets that wait for their time.
import { writeSync } from 'node:fs';
import { currentFrame, msUntilFrame } from '@trunkline/sip/frame-clock';

/** Further calls send from the event loop. Memory is committed only for the queues that have been used. */
const MAX_QUEUES = 4096;
const CELLS = 32;
/** A frame of any codec fits, with its header and the longest SRTP tag. */
const PACKET_BYTES = 192;

// These are offsets in 32-bit words: within the memory, within a queue, and within a cell.
const MEMORY = { running: 0, open: 1, used: 2, queues: 3 };
const QUEUE = { fd: 0, head: 1, cells: 2 };
const CELL = { state: 0, length: 1, packet: 2 };
const CELL_WORDS = CELL.packet + PACKET_BYTES / 4;
const QUEUE_WORDS = QUEUE.cells + CELLS * CELL_WORDS;

/**
 * A cell's state is one of these two, or else the frame at which its packet is due. Either side takes a packet by
 * exchanging that state atomically, so a packet is either sent or retracted, and never both.
 */
const EMPTY = 0;
const SENDING = -1;
const FRAME_MASK = 2 ** 30 - 1;

const stateOf = (frame: number) => (frame & FRAME_MASK) + 1;
const isDue = (state: number, frame: number) =>
  state > EMPTY && ((stateOf(frame) - state) & FRAME_MASK) < FRAME_MASK / 2;
const queueAt = (index: number) => MEMORY.queues + index * QUEUE_WORDS;
const cellAt = (queue: number, count: number) => queue + QUEUE.cells + (count & (CELLS - 1)) * CELL_WORDS;

/** One call's packets. Only the event loop uses this object. */
export class SendQueue {
  /** The queue's offset in the memory. */
  readonly at: number;
  readonly #words: Int32Array;
  readonly #bytes: Uint8Array;
  #tail: number;

  constructor(words: Int32Array, bytes: Uint8Array, at: number) {
    this.#words = words;
    this.#bytes = bytes;
    this.at = at;
    this.#tail = Atomics.load(words, at + QUEUE.head);
  }

  /** A packet for which there is no room is lost. */
  push(packet: Uint8Array, frame: number): void {
    const cell = cellAt(this.at, this.#tail);
    if (packet.length > PACKET_BYTES || Atomics.load(this.#words, cell + CELL.state) !== EMPTY) return;
    this.#bytes.set(packet, 4 * (cell + CELL.packet));
    this.#words[cell + CELL.length] = packet.length;
    Atomics.store(this.#words, cell + CELL.state, stateOf(frame));
    this.#tail++;
  }

  retract(packets: number): number {
    for (let count = 0; count < packets; count++) {
      const at = cellAt(this.at, this.#tail - 1) + CELL.state;
      const state = Atomics.load(this.#words, at);
      if (state <= EMPTY || Atomics.compareExchange(this.#words, at, state, EMPTY) !== state) return count;
      this.#tail--;
    }
    return packets;
  }

  /** Once this returns, the thread has finished with the socket, whose descriptor another call may get next. */
  empty(): void {
    this.retract(CELLS);
    const last = cellAt(this.at, this.#tail - 1) + CELL.state;
    while (Atomics.wait(this.#words, last, SENDING, 0.1) !== 'not-equal');
  }
}

/** All of a worker's queues. The event loop and the thread each have an object, over the same memory. */
export class SendQueues {
  readonly memory: SharedArrayBuffer;
  readonly #words: Int32Array;
  readonly #bytes: Uint8Array;
  /** The offsets of the queues that calls have finished with. */
  readonly #unused: number[] = [];

  constructor(memory = new SharedArrayBuffer(4 * queueAt(MAX_QUEUES))) {
    this.memory = memory;
    this.#words = new Int32Array(memory);
    this.#bytes = new Uint8Array(memory);
  }

  /** Returns undefined if the thread has not started yet, or no queue is left. `fd` is a connected UDP socket. */
  open(fd: number): SendQueue | undefined {
    const words = this.#words;
    if (!Atomics.load(words, MEMORY.running) || words[MEMORY.open] === MAX_QUEUES) return undefined;
    const at = this.#unused.pop() ?? queueAt(Atomics.add(words, MEMORY.used, 1));
    Atomics.store(words, at + QUEUE.fd, fd);
    if (Atomics.add(words, MEMORY.open, 1) === 0) Atomics.notify(words, MEMORY.open);
    return new SendQueue(words, this.#bytes, at);
  }

  /** Drops the queue's packets. Call this before the socket is closed. */
  close(queue: SendQueue): void {
    queue.empty();
    this.#unused.push(queue.at);
    Atomics.sub(this.#words, MEMORY.open, 1);
  }

  /** The thread's whole life: it sends what is due as each frame begins, and sleeps while there is no call. */
  run(): never {
    const words = this.#words;
    Atomics.store(words, MEMORY.running, 1);
    for (;;) {
      const frame = currentFrame();
      const used = Atomics.load(words, MEMORY.used);
      for (let index = 0; index < used; index++) this.#sendDue(queueAt(index), frame);
      const open = Atomics.load(words, MEMORY.open);
      Atomics.wait(words, MEMORY.open, open, open === 0 ? Number.POSITIVE_INFINITY : msUntilFrame(frame + 1));
    }
  }

  #sendDue(queue: number, frame: number): void {
    const words = this.#words;
    for (;;) {
      const cell = cellAt(queue, words[queue + QUEUE.head] as number);
      const state = Atomics.load(words, cell + CELL.state);
      if (!isDue(state, frame) || Atomics.compareExchange(words, cell + CELL.state, state, SENDING) !== state) return;
      try {
        writeSync(words[queue + QUEUE.fd] as number, this.#bytes, 4 * (cell + CELL.packet), words[cell + CELL.length]);
      } catch {
        // A full buffer, or a peer that is not listening, counts as ordinary packet loss.
      }
      (words[queue + QUEUE.head] as number)++;
      Atomics.store(words, cell + CELL.state, EMPTY);
    }
  }
}
