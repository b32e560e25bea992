import type { RequestListener } from 'node:http';
import type { Socket } from 'node:net';

const MAX_UNANSWERED = 16;

/** Closes a connection that sends requests without waiting for answers, since Node would queue any number of them. */
export function limitPipelining(listener: RequestListener): RequestListener {
  const unanswered = new WeakMap<Socket, number>();
  return (request, response) => {
    const { socket } = request;
    const count = (change: number) => unanswered.set(socket, (unanswered.get(socket) ?? 0) + change);
    if (unanswered.get(socket) === MAX_UNANSWERED) socket.destroy();
    // Node goes on parsing the requests that it had read before the socket was destroyed.
    if (socket.destroyed) return;
    count(1);
    // The count falls later, because Node may answer megabytes of requests without returning to its event loop.
    response.once('close', () => setImmediate(count, -1));
    listener(request, response);
  };
}
