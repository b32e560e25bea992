import { Readable } from 'node:stream';
import {
  callParameters,
  campaignPlan,
  campaignRow,
  dialSettings,
  MAX_BATCH_ROWS,
  type OutboundError,
  phoneNumber,
} from '@trunkline/campaigns';
import { z } from 'zod';
import { type AdminRoute, route } from '../admin/route.ts';
import type { Outbound } from './outbound.ts';

/** This is enough for a whole batch of rows with the largest parameters. */
const MAX_BATCH_BYTES = 2 * 1024 * 1024;

export const STATUS_OF = {
  invalid: 400,
  forbidden: 403,
  missing: 404,
  conflict: 409,
  unavailable: 503,
} as const satisfies Record<OutboundError['kind'], number>;

const destination = z
  .string()
  .max(200)
  .transform((to) => (/^sips?:/.test(to) ? to : to.replace(/[\s().-]/g, '')));
const order = dialSettings.extend({ to: destination, parameters: callParameters.default({}) });
const batch = z.strictObject({ offset: z.int().min(0), rows: z.array(campaignRow).min(1).max(MAX_BATCH_ROWS) });
const numberList = z.strictObject({ numbers: z.array(phoneNumber).min(1).max(MAX_BATCH_ROWS) });

const COMMANDS = {
  start: 'Start a campaign that has its rows',
  pause: 'Pause a campaign',
  resume: 'Resume a campaign',
  cancel: 'Cancel a campaign',
} as const;
const NOT_ALLOWED = { 403: 'outbound.allow, or the do-not-call list, forbids it.' };
const OF_ALL = { 409: "There is no redisUrl, or the campaign's state forbids it.", 503: 'Redis is away.' };
const OF_ONE = { 404: 'There is no such campaign.', ...OF_ALL };

export function outboundRoutes(outbound: Outbound): AdminRoute[] {
  const campaigns = () => outbound.campaigns();
  const setDoNotCall = async (numbers: string[], listed: boolean) => ({
    changed: await (await campaigns()).setDoNotCall(numbers, listed),
  });
  const doNotCall = { body: numberList, answer: 'Changed', refusals: OF_ALL } as const;
  return [
    route(
      'POST',
      '/v1/calls',
      {
        operationId: 'dial',
        summary: 'Place a call',
        body: order,
        answer: 'RingingCall',
        status: 202,
        refusals: { ...NOT_ALLOWED, 503: 'No seat is free, or Redis is away.' },
      },
      async ({ body }) => ({ ...(await outbound.dial(body)), state: 'ringing' as const }),
    ),
    route(
      'GET',
      '/v1/campaigns',
      { operationId: 'listCampaigns', summary: 'Every campaign', answer: 'Campaigns', refusals: OF_ALL },
      async () => (await campaigns()).list(),
    ),
    route(
      'POST',
      '/v1/campaigns',
      {
        operationId: 'createCampaign',
        summary: 'Make a campaign with no rows',
        body: campaignPlan,
        answer: 'Campaign',
        status: 201,
        refusals: { ...NOT_ALLOWED, ...OF_ALL },
      },
      async ({ body: plan }) => {
        const all = await campaigns();
        await all.create({ ...plan, ...outbound.dialler.resolve(plan) });
        return all.progress(plan.name);
      },
    ),
    route(
      'POST',
      '/v1/campaigns/:name/rows',
      {
        operationId: 'addRows',
        summary: 'Add rows to a campaign',
        body: batch,
        maxBodyBytes: MAX_BATCH_BYTES,
        refusals: OF_ONE,
      },
      async ({ params, body }) => (await campaigns()).append(params.name, body.offset, body.rows),
    ),
    ...(['start', 'pause', 'resume', 'cancel'] as const).map((command) =>
      route(
        'POST',
        `/v1/campaigns/:name/${command}`,
        { operationId: `${command}Campaign`, summary: COMMANDS[command], answer: 'Campaign', refusals: OF_ONE },
        async ({ params }) => (await campaigns()).command(params.name, command),
      ),
    ),
    route(
      'GET',
      '/v1/campaigns/:name',
      { operationId: 'getCampaign', summary: "A campaign's progress", answer: 'Campaign', refusals: OF_ONE },
      async ({ params }) => (await campaigns()).progress(params.name),
    ),
    route(
      'GET',
      '/v1/campaigns/:name/results',
      {
        operationId: 'getCampaignResults',
        summary: 'The outcome of each row of a campaign',
        answer: 'text/csv',
        refusals: OF_ONE,
      },
      async ({ params, context }) => {
        const all = await campaigns();
        const { name, columns } = await all.progress(params.name);
        const { resultsCsv } = await import('./results-csv.ts');
        const body = Readable.toWeb(Readable.from(resultsCsv(columns, all.results(name)))) as ReadableStream;
        return context.body(body, 200, { 'content-type': 'text/csv; charset=utf-8' });
      },
    ),
    route(
      'DELETE',
      '/v1/campaigns/:name',
      { operationId: 'deleteCampaign', summary: 'Delete a campaign and its rows', refusals: OF_ONE },
      async ({ params }) => (await campaigns()).delete(params.name),
    ),
    route(
      'POST',
      '/v1/do-not-call',
      { operationId: 'addDoNotCall', summary: 'Put numbers on the do-not-call list', ...doNotCall },
      ({ body }) => setDoNotCall(body.numbers, true),
    ),
    route(
      'DELETE',
      '/v1/do-not-call',
      { operationId: 'removeDoNotCall', summary: 'Take numbers off the do-not-call list', ...doNotCall },
      ({ body }) => setDoNotCall(body.numbers, false),
    ),
  ];
}
