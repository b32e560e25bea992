import { workerData } from 'node:worker_threads';
import { SendQueues } from '@trunkline/worker/send-queues';

new SendQueues(workerData).run();
