import { redisConfig } from '@trunkline/cluster';
import { destinationSchema } from '@trunkline/conversation';
import { webUrl } from '@trunkline/core/web-fields';
import { databaseUrl } from '@trunkline/database/config';
import { gatewaysConfig } from '@trunkline/gateways';
import { inferenceConfig } from '@trunkline/inference/client';
import { recordsConfig } from '@trunkline/records';
import { z } from 'zod';
import { oidcConfig } from './oidc-config.ts';
import { callerIdConfig, tenantsConfig } from './tenant-config.ts';

const port = z.int().min(0).max(65_535);
const count = z.int().positive();
const baseUrl = webUrl
  .refine((url) => !/[?#]/.test(url), 'expected a URL without ? or #')
  .transform((url) => new URL(url).href.replace(/\/+$/, ''));

/**
 * Every setting but the agents. These are plain data, so the dispatcher can hold them without running the user's code.
 */
export const nodeSettings = z.strictObject({
  host: z.string().min(1).default('127.0.0.1').describe('The address that gateways connect to.'),
  port: port.default(8080).describe('The port that gateways connect to.'),
  publicUrl: baseUrl
    .optional()
    .describe('The public address at which gateways reach the cluster. Default: http://host:port.'),
  nodeUrl: baseUrl
    .optional()
    .describe('The public address of this node alone, so that a full node can send calls to it.'),
  redisUrl: redisConfig.optional(),
  databaseUrl: databaseUrl.optional(),
  dataDir: z
    .string()
    .min(1)
    .default('./data')
    .describe('Holds generated credentials and call records. Relative to the config file.'),
  modelsDir: z
    .string()
    .min(1)
    .optional()
    .describe("Holds local models. Default: TRUNKLINE_MODELS_DIR, or the user's cache folder."),
  inference: inferenceConfig.prefault({}).describe('Where and how local models run.'),
  engine: z
    .enum(['ws', 'uws'])
    .default('ws')
    .describe(
      'The WebSocket server. With ws the dispatcher hands sockets to workers. With uws each worker has a port, and calls move by reconnecting.',
    ),
  uws: z
    .strictObject({
      firstPort: port.min(1).default(8100).describe('The first port of the range in which workers listen.'),
      lastPort: port
        .default(8199)
        .describe('The last port of that range. A restart needs twice as many ports as workers, and some for spares.'),
      url: z
        .string()
        .regex(/^wss?:\/\/[^?#]*\{port\}[^?#]*(?<!\/)$/, 'expected an address such as wss://n1.example.com:{port}')
        .optional()
        .describe(
          'Where gateways reach a worker, with {port} for its port. Default: the host of nodeUrl or publicUrl.',
        ),
      tls: z
        .strictObject({
          keyFile: z.string().describe('The PEM private key. Relative to the config file.'),
          certFile: z.string().describe('The PEM certificate chain.'),
        })
        .optional()
        .describe('Terminates TLS in the workers. A restart reads the files again.'),
    })
    .prefault({})
    .describe('Settings of the uws engine.'),
  admin: z
    .strictObject({
      host: z.string().min(1).default('127.0.0.1').describe('The address of the admin API and metrics.'),
      port: port.default(9090).describe('The port of the admin API and metrics.'),
      token: z
        .string()
        .min(1)
        .optional()
        .describe('The bearer token that allows everything. Default: generated, and kept in dataDir.'),
      peerUrl: baseUrl
        .optional()
        .describe(
          "Where other nodes reach this port, to relay a live call's audio to an operator. Default: host, or the machine's first IPv4 address if host is 0.0.0.0.",
        ),
      oidc: oidcConfig.optional().describe('Lets people sign in to the console through OpenID Connect.'),
      auditRetentionMs: z
        .int()
        .min(1000)
        .default(365 * 86_400_000)
        .describe('How long the audit log keeps an entry.'),
      metricsNeedToken: z
        .boolean()
        .default(false)
        .describe('Serves /metrics only to a token that covers every tenant.'),
    })
    .prefault({})
    .describe('The admin API.'),
  workers: count.max(1024).optional().describe('The number of worker processes. Default: one for each usable core.'),
  maxCallsPerWorker: count
    .optional()
    .describe(
      'The most calls that a worker accepts. Default: as many as its CPU can carry, which the node measures. Calls that move in from another worker may exceed it.',
    ),
  maxLoopLagMs: count
    .optional()
    .describe(
      'A worker whose event loop lags this much on average takes no new calls. Default: 75, or 25 while it has calls on WebRTC, AudioSocket or unlatched RTP, which have no buffer to hide lag.',
    ),
  maxWorkerMemoryMb: count
    .min(256)
    .default(2048)
    .describe('A worker past this much resident memory is replaced, and its calls moved.'),
  movesPerSecond: z
    .number()
    .positive()
    .default(50)
    .describe('How fast a restart or drain moves calls, each of which reconnects to its providers.'),
  drainTimeoutMs: z
    .int()
    .min(0)
    .default(3_600_000)
    .describe('How long a drain waits for calls. Those that remain then hear phrases.closing and end.'),
  overflow: z
    .union([
      z.strictObject({ url: webUrl.describe('A webhook that takes the call.') }),
      z.strictObject({ number: z.string().min(1).describe('A phone number or SIP address that takes the call.') }),
    ])
    .optional()
    .describe('Where calls go when the cluster is full. Default: a busy signal.'),
  outbound: z
    .strictObject({
      allow: z
        .array(destinationSchema)
        .default([])
        .describe('The only places that may be dialled: prefixes such as "+1415*", numbers and SIP addresses.'),
      from: callerIdConfig.optional().describe('The caller id, unless a call names its own.'),
      ringMs: z.int().min(1000).max(120_000).default(30_000).describe('How long a phone rings unanswered.'),
    })
    .prefault({})
    .describe('Calls that Trunkline places.'),
  limits: z
    .strictObject({
      agents: z.record(z.string(), count).default({}).describe('The most calls at once, by agent.'),
      providers: z
        .record(z.string(), count)
        .default({})
        .describe("The most calls at once, by provider. A call counts against its agent's first choices."),
    })
    .prefault({})
    .describe('Cluster-wide limits.'),
  log: z
    .strictObject({
      level: z
        .enum(['debug', 'info', 'warn', 'error', 'silent'])
        .default('info')
        .describe('The lowest level that is logged.'),
      transcripts: z.boolean().default(false).describe('Logs what callers and agents say.'),
    })
    .prefault({})
    .describe('Logging.'),
  tracing: z
    .strictObject({
      url: webUrl
        .optional()
        .describe("The collector's OTLP/HTTP address for traces. Default: from OTEL_EXPORTER_OTLP_ENDPOINT."),
      headers: z.record(z.string(), z.string()).optional().describe('HTTP headers for each export.'),
    })
    .optional()
    .describe('Sends an OpenTelemetry trace of each call when it ends. Default: off.'),
  records: recordsConfig.prefault({}),
  tenants: tenantsConfig,
  gateways: gatewaysConfig
    .refine(
      (gateways) => Object.values(gateways).some(Boolean),
      'no call could come in. Name a gateway, such as "browser: {}"',
    )
    .prefault({}),
});

export type NodeSettings = z.output<typeof nodeSettings>;
