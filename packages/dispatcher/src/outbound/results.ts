import type { RowResult } from '@trunkline/campaigns';
import type { Campaigns, StoredCampaign } from '@trunkline/campaigns/service';
import { SPREADSHEET_CSV } from '@trunkline/records';
import { stringify } from 'csv-stringify/sync';

const HEADER = ['line', 'phone', 'outcome', 'attempts', 'end_reason', 'dialled_at', 'call_id'];

function cellOf(values: object | undefined, name: string): unknown {
  const value = values && Object.hasOwn(values, name) ? Reflect.get(values, name) : undefined;
  return typeof value === 'boolean' ? String(value) : value;
}

/** After the fixed columns come the file's own, one for each field of the calls' outcomes, and why lines were skipped. */
export async function* resultsCsv(campaigns: Campaigns, campaign: StoredCampaign): AsyncGenerator<Buffer> {
  const { columns } = campaign.plan;
  const fields = await campaigns.outcomeFields(campaign);
  const problem = campaign.counts.invalid ? ['problem'] : [];
  const header = [...HEADER, ...columns, ...fields.map((field) => `outcome.${field}`), ...problem];
  yield Buffer.from(stringify([header], { ...SPREADSHEET_CSV, bom: true }));
  const cellsOf = ({ line, to, outcome, attempts = 0, endReason, dialledAt, callId, ...row }: RowResult) => [
    ...[line, to, outcome, attempts, endReason, dialledAt && new Date(dialledAt).toISOString(), callId],
    ...columns.map((column) => cellOf(row.parameters, column) ?? ''),
    ...fields.map((field) => cellOf(row.callOutcome, field)),
    ...problem.map(() => row.problem),
  ];
  for await (const page of campaigns.results(campaign))
    yield Buffer.from(stringify(page.map(cellsOf), SPREADSHEET_CSV));
}

/** One array, with a row on each line. */
export async function* resultsJson(campaigns: Campaigns, campaign: StoredCampaign): AsyncGenerator<Buffer> {
  let separator = '';
  yield Buffer.from('[');
  for await (const page of campaigns.results(campaign)) {
    if (page.length === 0) continue;
    yield Buffer.from(separator + page.map((row) => `\n${JSON.stringify({ attempts: 0, ...row })}`).join(','));
    separator = ',';
  }
  yield Buffer.from('\n]\n');
}
