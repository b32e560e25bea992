import { randomBytes } from 'node:crypto';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openDirectory } from '@trunkline/cluster';
import { findConfigFile, loadConfig } from '@trunkline/config/load';
import type { ConfigSource } from '@trunkline/config/snapshot';
import { AccessControl, listen, Node, type NodeOptions, serveAdmin, servePublic } from '@trunkline/dispatcher';
import type { AccessStore } from '@trunkline/dispatcher/access-store';
import { isLoopback } from '@trunkline/gateways';
import { distPath } from '@trunkline/process/child';
import { createLog } from '@trunkline/process/log';
import { closeDatabase, ownProblem, RecordsMonitor, recordPolicyOf } from '@trunkline/records';
import { buildRecord, OutboxWriter, recordingPath } from '@trunkline/records/outbox';
import type { RecordingService } from '@trunkline/records/recordings';
import { callerSecrets } from './caller-secrets.ts';
import { Deployment } from './deployment.ts';
import { finishUploads } from './finish-uploads.ts';
import { ensureSoleServer, loadIdentity } from './identity.ts';
import { defaultPeerUrl } from './peer-url.ts';
import type { Runtime } from './runtime.ts';
import { RuntimeWriter } from './runtime-writer.ts';
import { ensureSharedDatabase } from './shared-database.ts';
import { handleSignals } from './signals.ts';
import { startTracing } from './tracing.ts';
import { restartOnEdit } from './watch.ts';

const INTERRUPTED = 130;
/** A second Ctrl-C waits no longer than this for records to be written. */
const ABORT_MS = 500;

export interface ServeOptions {
  readonly config?: string;
  readonly chatDemo?: boolean;
  readonly port?: number;
  readonly adminPort?: number;
  readonly dataDir?: string;
  readonly watch?: boolean;
}

async function sourceFor({ config, chatDemo, port, adminPort, dataDir }: ServeOptions): Promise<ConfigSource> {
  const file = chatDemo ? undefined : findConfigFile(config);
  if (file) return { file, overrides: { port, adminPort, dataDir: dataDir && resolve(dataDir) } };
  const demoDir = resolve(dataDir ?? 'data');
  const gateways = { browser: {}, twilio: { authToken: (await loadIdentity(demoDir)).demoAuthToken } };
  return {
    file: distPath(chatDemo ? 'demo-chat.js' : 'demo.js'),
    overrides: { port, adminPort, dataDir: demoDir, gateways },
  };
}

function announce(node: Node, { publicUrl, adminUrl, adminToken }: Runtime): void {
  const { gateways, workers } = node.fleet.generation;
  for (const name of gateways.keys()) {
    node.log.info(name === 'browser' ? `Call page: ${publicUrl}/` : `Webhook for ${name}: ${publicUrl}/${name}/answer`);
  }
  for (const [name, address] of Object.entries(node.listeners.addresses))
    node.log.info(`Address for ${name}: ${address}`);
  // The admin token is shown only on a terminal, because other people may read a log.
  node.log.info(`Admin: ${adminUrl}/${process.stdout.isTTY ? `#token=${encodeURIComponent(adminToken)}` : ''}`);
  node.log.info({ node: node.id, workers }, 'Trunkline is ready');
}

/** Runs a node until it has drained. Resolves to the exit code. */
export async function runServer(options: ServeOptions): Promise<number> {
  const config = await loadConfig(await sourceFor(options));
  const { settings } = config.plan;
  const { dataDir, databaseUrl, redisUrl, nodeUrl } = settings;
  const log = await createLog(settings.log.level);
  const { nodeId, nodeSecret, ...generated } = await loadIdentity(dataDir);
  await ensureSoleServer(dataDir);
  const directory = await openDirectory({ nodeId, redisUrl, log });

  const [publicListener, admin] = await Promise.all([listen(settings, ''), listen(settings.admin, 'admin.')]);
  const publicUrl = settings.publicUrl ?? publicListener.url;
  const exposed = !(isLoopback(new URL(publicUrl).host) && (settings.host === '::1' || isLoopback(settings.host)));
  const deployer = new Deployment(config, nodeId, { host: settings.host, publicUrl, exposed, nodeSecret }, log);
  const writer = new OutboxWriter({ dataDir, log, store: databaseUrl ? deployer.records.store : undefined });
  const recordsMonitor = new RecordsMonitor(writer, deployer.records);
  void recordsMonitor.run();
  const recordings = deployer.records.storeNamed<RecordingService>('recordings');
  const runtimeWriter = new RuntimeWriter(dataDir, log);
  const tracing = await startTracing(config, nodeId);
  const adminToken = settings.admin.token ?? generated.adminToken;
  const store = deployer.records.storeNamed<AccessStore>('access');
  const control = new AccessControl({ ...settings.admin, adminToken, store, dataDir, log });
  try {
    const node = new Node({
      id: nodeId,
      publicUrl,
      nodeUrl,
      generation: deployer.generationOf(config),
      deployer,
      directory,
      dataDir,
      campaignStore: deployer.records.storeNamed('campaigns'),
      switchStore: deployer.records.storeNamed('providerSwitches'),
      variantStore: deployer.records.storeNamed('variants'),
      sharedDatabase: databaseUrl !== undefined,
      log,
      mayAdmit: () => !writer.full,
      keepsRecords: () => !ownProblem(recordsMonitor.health),
      journalPath: join(dataDir, 'live-calls.jsonl'),
      wasRecorded: deployer.records.storeNamed<Pick<NodeOptions, 'wasRecorded'>>('records').wasRecorded,
      async writeRecord(call, ending, endedAt = Date.now()) {
        const record = buildRecord(call, ending, { node: nodeId, endedAt });
        await writer.put(record);
        tracing?.add(record);
      },
    });
    const callerToken = randomBytes(24).toString('hex');
    servePublic(publicListener.server, node, distPath('public/call'));
    serveAdmin(admin.server, node, {
      token: adminToken,
      control,
      peerUrl: settings.admin.peerUrl ?? defaultPeerUrl(settings.admin.host, admin.url),
      metricsNeedToken: settings.admin.metricsNeedToken,
      callers: { token: callerToken, secrets: () => callerSecrets(deployer.config.plan.settings.gateways) },
      callListThread: distPath('call-list-thread.js'),
      consoleDir: distPath('public/console'),
      records: deployer.records,
      reports: deployer.records.storeNamed('reports'),
      recordsMonitor,
      recordings,
      recordingPath: (callId) => recordingPath(dataDir, callId),
      isRecorded: (tenant) => recordPolicyOf(deployer.config.plan.settings, tenant).recording,
    });
    await node.openListeners();
    const runtime: Runtime = {
      pid: process.pid,
      publicUrl,
      adminUrl: admin.url,
      adminToken,
      callerToken,
      doors: node.listeners.addresses,
    };
    await runtimeWriter.keep(runtime);

    const forcedStop = handleSignals(node);
    const started = ensureSharedDatabase(directory, databaseUrl)
      .then(() => deployer.provision(config))
      // The second look finds a node that started at the same time.
      .then(() => node.start(() => ensureSharedDatabase(directory, databaseUrl)));
    const served = started.then(() => {
      if (options.watch) restartOnEdit(node, () => deployer.files);
      announce(node, runtime);
      return node.drained;
    });
    const stopped = Promise.race([served, node.drained])
      .then(() => node.close())
      .then(() => Promise.all([writer.flush(), control.auditLog.close()]))
      .then(() => recordsMonitor.health.recordings && finishUploads(recordings, log));
    if (await Promise.race([stopped.then(() => true), forcedStop])) return 0;
    await Promise.race([node.abort(), sleep(ABORT_MS)]);
    await deployer.close('SIGKILL');
    const callIds = writer.onlyInMemory;
    if (callIds.length > 0) log.error({ callIds }, 'The records of these calls are lost: the disk never took them');
    return INTERRUPTED;
  } finally {
    await Promise.all([
      deployer.close().then(() => closeDatabase(dataDir, log)),
      directory.close(),
      tracing?.close(),
      runtimeWriter.remove(),
    ]);
  }
}
