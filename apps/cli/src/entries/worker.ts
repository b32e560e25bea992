import { dirname } from 'node:path';
import { openSnapshot } from '@trunkline/config/snapshot';
import { Sealer, startCallSession } from '@trunkline/conversation';
import type { CallInfo } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import { gatewayMedia } from '@trunkline/gateways';
import { InferenceClient } from '@trunkline/inference/client';
import { distPath, receiveSetup, sendToParent } from '@trunkline/process/child';
import { createLog } from '@trunkline/process/log';
import { ProviderRegistry } from '@trunkline/providers';
import { reportProviderHealth } from '@trunkline/providers/health-metrics';
import { priceOf, recordPolicyOf, recordsAnyCall } from '@trunkline/records';
import { buildRecord, OutboxWriter, recordingPath } from '@trunkline/records/outbox';
import { AgentRegistry } from '@trunkline/sdk/runtime';
import { readRuntime } from '@trunkline/server/runtime';
import type { ProcessSetup } from '@trunkline/server/setup';
import {
  AttemptTally,
  AudioPool,
  Recordings,
  RtpTransport,
  type SessionFactory,
  UwsTransport,
  Worker,
  WorkerMetrics,
} from '@trunkline/worker';

async function run({
  id,
  nodeId,
  snapshot,
  modelsDir,
  inferenceAddress,
  localInferenceAddress,
  indexes,
  checkpointSecrets,
}: ProcessSetup): Promise<void> {
  const config = await openSnapshot(snapshot);
  const log = await createLog(config.log.level, { worker: id });
  // A fault that escapes the user's code, in a timer or a forgotten promise, must not end other calls.
  process.on('uncaughtException', (error) => log.error({ err: error }, 'An error was not caught'));
  const pool = new AudioPool(distPath('audio-thread.js'), modelsDir, log);
  try {
    const metrics = new WorkerMetrics((usage) => priceOf(usage, config.records.prices));
    const attemptTally = new AttemptTally();
    const listener = { ...reportProviderHealth(metrics.registry, log), attempted: attemptTally.add.bind(attemptTally) };
    const providerRegistry = new ProviderRegistry(config.failover, listener, { audio: pool });
    const inference = new InferenceClient(inferenceAddress);
    const warn = (message: string) => log.warn(message);
    const agentRegistry = new AgentRegistry(
      config.agents,
      {
        inference,
        localInference: new InferenceClient(localInferenceAddress),
        indexes,
        folder: dirname(snapshot.file),
        warn,
      },
      providerRegistry,
    );
    const recordings = new Recordings((callId) => recordingPath(config.dataDir, callId), log, metrics);
    await Promise.all([pool.ready(), agentRegistry.prepare(), recordsAnyCall(config) && recordings.start()]);
    const sealers = new Map(
      Object.entries(checkpointSecrets ?? {}).map(([name, secrets]) => [name, new Sealer(secrets)]),
    );
    const sealerFor = ({ gateway }: CallInfo) => sealers.get(gateway);
    const startSession: SessionFactory = (options) =>
      startCallSession({
        ...options,
        agents: agentRegistry.find,
        fallbacks: agentRegistry.fallbacks,
        sealer: sealerFor(options.call),
        endSavedCall: agentRegistry.end,
      });
    const outbox = new OutboxWriter({ dataDir: config.dataDir, log });
    await new Worker({
      id,
      log,
      pool,
      transports: {
        ...(config.gateways.sip && { rtp: new RtpTransport(distPath('rtp-thread.js'), log) }),
        ...(config.engine === 'uws' && {
          websocket: new UwsTransport({ ...config.uws, host: config.host }, snapshot.file),
        }),
      },
      logTranscripts: config.log.transcripts,
      hasRedis: config.redisUrl !== undefined,
      metrics,
      gateways: gatewayMedia(config.gateways),
      startSession: recordsAnyCall(config)
        ? recordings.around(startSession, (tenant) => recordPolicyOf(config, tenant).recording)
        : startSession,
      findAgent: agentRegistry.find,
      sealerFor,
      endSavedCall: (saved) => agentRegistry.end({ ...saved, sealer: sealerFor(saved.call) }),
      disableProviders: (names) => providerRegistry.switchOff(names),
      setVariantWeights: (weights) => agentRegistry.setVariantWeights(weights),
      attemptTally,
      findDispatcher: () => readRuntime(config.dataDir),
      async writeRecord(call, ending) {
        await outbox.put(buildRecord(call, ending, { node: nodeId, endedAt: Date.now() }));
        await outbox.flush();
      },
    }).finished;
    await Promise.all([agentRegistry.close(), recordings.written()]);
  } finally {
    await pool.close();
  }
}

// A service manager sends SIGTERM to every process. Workers ignore it, because the dispatcher drains them and says when
// to exit.
process.on('SIGTERM', () => {});
try {
  await run(await receiveSetup<ProcessSetup>());
  process.exit(0);
} catch (error) {
  await sendToParent([{ type: 'failed', message: messageOf(error) }]);
  process.exit(1);
}
