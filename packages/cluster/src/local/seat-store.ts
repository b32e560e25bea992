import type { SeatLimit } from '../directory.ts';

/** The seats that this node has granted. For each limit, a map holds the time at which each call's seat expires. */
export class LocalSeatStore {
  readonly #byName = new Map<string, Map<string, number>>();

  fit(callId: string, limits: readonly SeatLimit[]): boolean {
    return limits.every(({ name, max }) => {
      const seats = this.#seatsOf(name);
      if (seats.size >= max) dropExpired(seats);
      return seats.size < max || seats.has(callId);
    });
  }

  /** Grants the seats whether or not they fit. Returns a function that undoes the grant. */
  grant(callId: string, limits: readonly SeatLimit[], holdMs = Number.POSITIVE_INFINITY): () => void {
    const undo = limits.map(({ name }) => {
      const seats = this.#seatsOf(name);
      const before = seats.get(callId);
      seats.set(callId, Math.max(before ?? 0, Date.now() + holdMs));
      return () => (before !== undefined && seats.has(callId) ? seats.set(callId, before) : seats.delete(callId));
    });
    return () => {
      for (const step of undo) step();
    };
  }

  /** Returns the names of the seats that the call had. */
  release(callId: string): string[] {
    return [...this.#byName].filter(([, seats]) => seats.delete(callId)).map(([name]) => name);
  }

  /** For each limit that this node has used, the calls whose seats have no expiry time. */
  leases(): { name: string; callIds: string[] }[] {
    return [...this.#byName].map(([name, seats]) => ({
      name,
      callIds: [...seats].filter(([, expiresAt]) => expiresAt === Number.POSITIVE_INFINITY).map(([callId]) => callId),
    }));
  }

  sweep(): void {
    for (const seats of this.#byName.values()) dropExpired(seats);
  }

  #seatsOf(name: string): Map<string, number> {
    const seats = this.#byName.get(name) ?? new Map<string, number>();
    this.#byName.set(name, seats);
    return seats;
  }
}

function dropExpired(seats: Map<string, number>): void {
  const now = Date.now();
  for (const [callId, expiresAt] of seats) if (expiresAt <= now) seats.delete(callId);
}
