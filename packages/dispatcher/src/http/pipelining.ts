import type { RequestListener } from 'node:http';
import type { Socket } from 'node:net';

const MAX_UNANSWERED = 16;

/** Closes a connection that sends requests without waiting for answers, of which Node takes any number. */
export function limitPipelining(listener: RequestListener): RequestListener {
  const unanswered = new WeakMap<Socket, number>();
  return (request, response) => {
    const { socket } = request;
    const count = (change: number) => unanswered.set(socket, (unanswered.get(socket) ?? 0) + change);
    if (unanswered.get(socket) === MAX_UNANSWERED) socket.destroy();
    // The rest of what has been read is still parsed.
    if (socket.destroyed) return;
    count(1);
    // Not at once: Node may answer megabytes of requests, one after another, without returning to its loop.
    response.once('close', () => setImmediate(count, -1));
    listener(request, response);
  };
}
