import { receiveSetup, startHeartbeat } from '@trunkline/process/child';
import { createLog } from '@trunkline/process/log';
import { runJobs, summariser } from '@trunkline/records/jobs';
import type { ProcessSetup } from '@trunkline/server/setup';

// The listeners are added first, so that a stop signal during start-up still lets the outbox be emptied.
const stop = new Promise((resolve) => {
  process.on('SIGTERM', resolve).on('disconnect', resolve);
  if (!process.connected) resolve(undefined);
});

const { settings, snapshot, inferenceAddress } = await receiveSetup<ProcessSetup>();
startHeartbeat();
const { dataDir, redisUrl, records } = settings;
const log = await createLog(settings.log.level, { process: 'jobs' });
// Agent code that runs for a summary must not end the deliveries that are under way.
process.on('uncaughtException', (error) => log.error({ err: error }, 'An error was not caught'));

/** Only summaries need the user's code and the providers. */
async function loadAgents() {
  const { openSnapshot } = await import('@trunkline/config/snapshot');
  const { AgentRegistry } = await import('@trunkline/sdk/runtime');
  const { InferenceClient } = await import('@trunkline/inference/client');
  return new AgentRegistry((await openSnapshot(snapshot)).agents, { inference: new InferenceClient(inferenceAddress) })
    .find;
}

try {
  const summarise = records.summary ? summariser(await loadAgents(), records.summary.instructions) : undefined;
  await runJobs({ dataDir, redisUrl, records, summarise, log }, stop);
  process.exit(0);
} catch (error) {
  log.error({ err: error }, 'The jobs process failed. Records wait in the outbox');
  process.exit(1);
}
