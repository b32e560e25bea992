import { Readable } from 'node:stream';
import type { RecordService } from '@trunkline/records';
import { z } from 'zod';
import { soleTenant } from '../access/rights.ts';
import { readFilter, recordFilter } from './record-filter.ts';
import { fromRecords, RECORDS_AWAY } from './records.ts';
import { type AdminRoute, route } from './route.ts';

const MEDIA_TYPES = { csv: 'text/csv; charset=utf-8', jsonl: 'application/jsonl; charset=utf-8' };

export function exportRoute(records: RecordService): AdminRoute {
  return route(
    'GET',
    '/v1/records/export',
    {
      operationId: 'exportRecords',
      summary: 'Every record that passes the filters, as CSV or JSON Lines',
      role: 'viewer',
      perTenant: true,
      audited: true,
      query: recordFilter.extend({
        format: z.enum(['csv', 'jsonl']).optional().describe('Default: csv.'),
        columns: z.string().optional().describe('For CSV: names such as id,from,outcome.reason. Default: all.'),
      }),
      answer: 'text/csv',
      refusals: RECORDS_AWAY,
    },
    async ({ query: { format = 'csv', columns, ...query }, access, audit, context }) => {
      const filter = await readFilter(query, access.tenants);
      audit({ tenant: soleTenant(filter.tenants), details: { format } });
      const pageAt = (cursor?: string) => records.exportPage({ ...filter, format, columns, cursor });
      // The first page can still be refused with a status. A later failure breaks the connection.
      let page = await fromRecords(pageAt());
      async function* chunks() {
        yield Buffer.from(page.text);
        while (page.next) {
          if (!(await access.isValid())) throw new Error('The token of an export is no longer valid');
          page = await pageAt(page.next);
          yield Buffer.from(page.text);
        }
      }
      // The next page is read only once the client has taken the last.
      const stream = Readable.toWeb(Readable.from(chunks(), { objectMode: false, highWaterMark: 1 }));
      return context.body(stream as ReadableStream, 200, {
        'content-type': MEDIA_TYPES[format],
        'content-disposition': `attachment; filename="records.${format}"`,
        // Otherwise the HTTP adapter reads ahead, and would send a body that failed early as a complete one.
        'transfer-encoding': 'chunked',
      });
    },
  );
}
