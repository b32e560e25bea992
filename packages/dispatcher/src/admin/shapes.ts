import { campaignPlan } from '@trunkline/campaigns';
import { PROBLEM_KINDS } from '@trunkline/database/problem';
import { z } from 'zod';
import { accessShapes, auditEntry } from '../access/shapes.ts';
import { doNotCallEntry, listPreview, rowResult } from '../outbound/list-shapes.ts';
import { variantShapes } from '../variants/shapes.ts';
import { agentShapes } from './agent-shapes.ts';
import { callEvent, callInfo, callRecord, list, recordOverview, role, time } from './call-shapes.ts';
import { PROVIDER_STATES } from './provider-health.ts';
import { reportShapes } from './report-shapes.ts';

const page = <Item extends z.ZodType>(item: Item) =>
  z.object({
    items: list(item),
    next: z.string().optional().describe('The cursor of the next page, if there is one.'),
  });

const worker = z.object({
  id: z.string(),
  pid: z.int(),
  state: z.enum(['starting', 'spare', 'ready', 'quarantine', 'retiring', 'standby', 'inherited', 'exiting']),
  calls: z.int(),
  generation: z.string().optional(),
  loopLagMs: z.number(),
  poolBacklogMs: z.number(),
  loopUtilization: z.number(),
  cpu: z.number().describe('The recent share of a core that all its threads used.'),
  unbuffered: z.boolean().describe('Whether it has calls on WebRTC, AudioSocket or unlatched RTP.'),
  memoryBytes: z.number(),
});

const nodeStatus = z.object({
  id: z.string(),
  url: z.string().optional().describe('Its nodeUrl.'),
  sharedDatabase: z.boolean().optional().describe('Whether it uses PostgreSQL.'),
  draining: z.boolean(),
  calls: z.int(),
  freeSeats: z.int(),
});

const recordsHealth = z.object({
  problems: list(z.object({ kind: z.enum(PROBLEM_KINDS), detail: z.string(), fix: z.string() })),
  waitingInMemory: z.int().describe('Call records that the disk has not taken yet.'),
  waitingInOutbox: z.int().describe('Call records that a problem keeps out of the database.'),
  disk: z
    .object({ freeBytes: z.number(), sizeBytes: z.number(), low: z.boolean() })
    .optional()
    .describe('The disk that holds dataDir.'),
  recordings: z
    .object({ waiting: z.int(), problem: z.object({ detail: z.string(), fix: z.string() }).optional() })
    .optional()
    .describe('With S3: the finished recordings that are not there yet, and why.'),
});

const liveCall = callInfo.extend({
  node: z.string(),
  state: z.enum(['waiting', 'adopting', 'live', 'releasing', 'disconnected', 'ending']),
  worker: z.string().optional().describe('Only for a call on this node.'),
  lastSaid: z.string().optional().describe('Only for a call on this node.'),
});

const ringingCall = callInfo.extend({ state: z.literal('ringing') });

const campaign = z.object({
  ...campaignPlan.shape,
  state: z.enum(['loading', 'running', 'paused', 'cancelled', 'finished']),
  problem: z.string().optional().describe('Why it paused itself.'),
  rows: z.int(),
  counts: z.record(z.string(), z.int()).describe('Rows by outcome.'),
});

const restart = z.object({ generation: z.string(), movedCalls: z.int(), durationMs: z.int() });

const providerHealth = z.object({
  name: z.string(),
  state: z.enum(PROVIDER_STATES),
  down: z.boolean().describe("Whether some worker's circuit breaker for it is open."),
  attempts: z.int(),
  failures: z.int(),
  failovers: z.int().describe('Times that another provider took over from it.'),
  lastFailure: z.object({ at: time, reason: z.string() }).optional().describe('However long ago it was.'),
});

const activity = z.object({
  samples: list(
    z.object({
      at: time,
      calls: z.int(),
      loopLagMs: z.number(),
      underruns: z.int(),
      responseMs: z.number().optional(),
    }),
  ),
  queues: z.record(z.string(), z.number()),
  response: z.object({ p50Ms: z.number().optional(), p95Ms: z.number().optional() }),
  stages: list(
    z.object({
      stage: role,
      providers: list(providerHealth),
      medianMs: z.number().optional(),
      errors: z.int(),
      lastError: z.string().optional(),
    }),
  ),
});

const failedWebhook = z.object({
  id: z.string().describe('The webhook-id header, which a replay keeps.'),
  callId: z.string(),
  webhook: z.string().describe("The receiver's name in the config."),
  attempts: z.int(),
  error: z.string(),
  failedAt: time,
});

/** What routes answer. The compiler holds each handler to its shape; nothing is parsed at run time. */
export const shapes = {
  Refusal: z.object({ error: z.string() }),
  Worker: worker,
  Workers: list(worker),
  Node: nodeStatus.extend({
    pid: z.int(),
    ready: z.boolean().describe('Whether /readyz answers 200.'),
    unreadyReason: z.string().optional(),
    records: recordsHealth,
    seats: z.int(),
    generation: z.string(),
    generationFailure: z.string().optional().describe('Why calls fail on this generation, and go to the one before.'),
    restarting: z.boolean(),
    lastRestart: z.object({ endedAt: time, result: restart.optional(), error: z.string().optional() }).optional(),
    crashes: list(z.object({ at: time, worker: z.string(), calls: z.int(), cause: z.string() })).describe(
      'The last five workers that died or hung, the most recent first.',
    ),
    drained: z.boolean().optional().describe('With waitForDrainMs: whether the drain has finished.'),
    callsToMove: z.int(),
    redisUp: z.boolean(),
    agents: list(z.string()),
    disabledProviders: list(z.string()),
    removedVariants: list(z.object({ agent: z.string(), variant: z.string() })),
    spares: list(worker),
  }),
  Nodes: list(nodeStatus),
  Restart: restart,
  ProviderSwitch: z.object({ name: z.string(), enabled: z.boolean() }),
  CallEvent: callEvent,
  LiveCalls: list(liveCall),
  RingingCall: ringingCall,
  Call: z.union([
    ringingCall,
    liveCall.extend({ events: list(callEvent) }),
    callRecord.extend({
      state: z.literal('ended'),
      beingRead: z.literal(true).optional().describe('A summary, an outcome or scores are still to come.'),
    }),
  ]),
  Waveform: z.object({
    format: z.enum(['wav', 'ogg']),
    version: z.string().describe('Changes when the recording does.'),
    stepMs: z.number(),
    peaks: z.string().describe("In base64, two bytes for each step: the caller's level and the agent's."),
  }),
  DownloadLink: z.object({ path: z.string() }),
  Records: page(recordOverview),
  ...reportShapes,
  ...variantShapes,
  FailedWebhooks: page(failedWebhook).extend({
    total: z.int().describe('Over all pages.'),
    retrying: z
      .object({ count: z.int(), webhook: z.string(), error: z.string(), at: time })
      .optional()
      .describe(
        'The deliveries that have failed and will be tried again, with the receiver, last error and time of the next.',
      ),
  }),
  Replayed: z.object({ replayed: z.int() }),
  Campaign: campaign,
  Campaigns: list(campaign),
  CampaignRows: page(rowResult),
  CallListPreview: listPreview,
  DoNotCallEntries: page(doNotCallEntry),
  ...agentShapes,
  Changed: z.object({ changed: z.int() }),
  ...accessShapes,
  AuditEntries: page(auditEntry),
  Activity: activity,
  CallLinks: list(z.object({ agent: z.string(), url: z.string() })),
};

export type Shapes = typeof shapes;
