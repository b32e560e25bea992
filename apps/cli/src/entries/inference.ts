import { runtimeConfig } from '@trunkline/inference/client';
import { InferenceServer } from '@trunkline/inference/engine';

const { socketPath, modelsDir, threads, executionProvider } = JSON.parse(process.env.TRUNKLINE_INFERENCE ?? '{}');
const server = new InferenceServer({ modelsDir, ...runtimeConfig.parse({ threads, executionProvider }) });

// Models run on this thread, so no run is under way while it handles an event.
function stop(): void {
  server.close();
  process.exit(0);
}

/** Workers finish their calls after the dispatcher has died, and need the models until then. */
async function stopOnceUnused(): Promise<void> {
  await server.unused();
  stop();
}

process.on('SIGTERM', stop);
for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});

await server.listenOnSocket(socketPath);
if (process.connected === false) await stopOnceUnused();
process.on('disconnect', stopOnceUnused);
process.send?.('ready', () => {});
