import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import type { IncomingSocket, Transport } from '../transport.ts';
import { RtpConnection } from './rtp-connection.ts';
import { SendQueues } from './send-queues.ts';

/**
 * Opens calls' RTP ports. A phone buffers too little audio to hide a pause of the event loop, so packets are made ahead
 * of their time, and a thread that does nothing else sends them. The thread starts with the first RTP call.
 */
export class RtpTransport implements Transport<'rtp'> {
  readonly #threadFile: string;
  readonly #log: Logger;
  #queues: SendQueues | undefined;

  constructor(threadFile: string, log: Logger) {
    this.#threadFile = threadFile;
    this.#log = log;
  }

  open({ handle }: IncomingSocket): RtpConnection | undefined {
    if (!handle) return undefined;
    this.#queues ??= this.#startThread();
    return new RtpConnection(handle, this.#queues);
  }

  #startThread(): SendQueues {
    const queues = new SendQueues();
    new Worker(this.#threadFile, { workerData: queues.memory })
      .on('error', (error) => this.#log.error({ err: error }, 'The RTP thread did not start, so audio may have gaps'))
      .unref();
    return queues;
  }
}
