import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import type { IncomingSocket, Transport } from '../transport.ts';
import { RtpConnection } from './rtp-connection.ts';
import { SendQueues } from './send-queues.ts';

/**
 * Opens calls' RTP ports. A phone buffers too little audio to hide a pause of the event loop, so packets are made ahead
 * of their time, and a thread that does nothing else sends them.
 */
export class RtpTransport implements Transport<'rtp'> {
  readonly #queues = new SendQueues();

  constructor(threadFile: string, log: Logger) {
    new Worker(threadFile, { workerData: this.#queues.memory })
      .on('error', (error) => log.error({ err: error }, 'The RTP thread failed'))
      .unref();
  }

  open({ handle }: IncomingSocket): RtpConnection | undefined {
    return handle ? new RtpConnection(handle, this.#queues) : undefined;
  }
}
