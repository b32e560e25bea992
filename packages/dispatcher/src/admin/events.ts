import type { CallEvent, Ending } from '@trunkline/core';
import { z } from 'zod';
import type { ManagedCall } from '../calls/call-table.ts';
import { type CallSource, describeCall } from './live-calls.ts';
import { type AdminRoute, route } from './route.ts';

/** Keeps a proxy from closing a quiet stream. */
const KEEP_ALIVE_MS = 15_000;
/** A reader that falls this far behind has its stream ended, which bounds the dispatcher's memory. */
const MAX_UNREAD_BYTES = 1024 * 1024;

/** Writes this node's events, or one call's, as server-sent events. Returns a function that unsubscribes. */
function subscribe(node: CallSource, onlyCall: string | undefined, write: (text: string) => void): () => void {
  function send(call: ManagedCall, name: string, data: object): void {
    if (onlyCall !== undefined && call.id !== onlyCall) return;
    write(`event: ${name}\ndata: ${JSON.stringify({ callId: call.id, ...data })}\n\n`);
  }
  const added = (call: ManagedCall) => send(call, 'call_connected', describeCall(node, call));
  const progress = (call: ManagedCall, events: readonly CallEvent[]) => {
    for (const event of events) send(call, event.type, event);
  };
  const removed = (call: ManagedCall, ending: Ending | undefined) =>
    send(call, ending ? 'call_ended' : 'call_left', ending ?? {});

  node.calls.on('added', added).on('progress', progress).on('removed', removed);
  const keepAlive = setInterval(write, KEEP_ALIVE_MS, ':\n\n').unref();
  return () => {
    node.calls.off('added', added).off('progress', progress).off('removed', removed);
    clearInterval(keepAlive);
  };
}

function streamEvents(node: CallSource, onlyCall: string | undefined): ReadableStream<Uint8Array> {
  let unsubscribe = () => {};
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        controller.enqueue(Buffer.from(':\n\n'));
        let open = true;
        unsubscribe = subscribe(node, onlyCall, (text) => {
          if (!open) return;
          controller.enqueue(Buffer.from(text));
          open = (controller.desiredSize ?? 0) > 0;
          if (open) return;
          unsubscribe();
          controller.close();
        });
      },
      cancel: () => unsubscribe(),
    },
    new ByteLengthQueuingStrategy({ highWaterMark: MAX_UNREAD_BYTES }),
  );
}

export function eventRoutes(node: CallSource): AdminRoute[] {
  return [
    route(
      'GET',
      '/v1/events',
      {
        operationId: 'streamEvents',
        summary: "This node's call events, as server-sent events",
        query: z.strictObject({ call: z.string().optional().describe("Only this call's.") }),
        answer: 'text/event-stream',
      },
      ({ query, context }) => {
        const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };
        return context.body(streamEvents(node, query.call), 200, headers);
      },
    ),
  ];
}
