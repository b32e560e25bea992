import { InferenceClient } from '@trunkline/inference/client';
import { Roster } from '@trunkline/sdk/runtime';
import { runJobs, summariser } from '@trunkline/store/jobs';
import { receiveSetup } from '../child.ts';
import { openSnapshot } from '../config/snapshot.ts';
import { createLog } from '../log.ts';
import type { ProcessSetup } from '../server/setup.ts';

// Listens from the start, so that a stop which comes while this loads still empties the outbox.
const stop = new Promise((resolve) => process.on('SIGTERM', resolve).on('disconnect', resolve));

const { snapshot, inferenceSocket } = await receiveSetup<ProcessSetup>();
const { dataDir, redisUrl, records, agents, log: logging } = await openSnapshot(snapshot);
const log = await createLog(logging.level, { process: 'jobs' });
const findAgent = () => new Roster(agents, { inference: new InferenceClient(inferenceSocket) }).find;
const summarise = records.summary ? summariser(findAgent(), records.summary.instructions) : undefined;

await runJobs({ dataDir, redisUrl, records, summarise, log }, stop);
process.exit(0);
