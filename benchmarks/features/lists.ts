import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startServer } from './server.ts';
import { expectCount, type Report, request, timed, trunkline } from './timing.ts';

const SIZES = [100, 50_000];
const AREA_CODES = [202, 212, 312, 415, 512, 617, 702];
const ZONES = ['America/New_York', 'America/Chicago', 'America/Denver', 'America/Los_Angeles'];
/** A prime, so that the numbers are all different, and in no order. */
const STRIDE = 104_729;

/** The numbers are written as a spreadsheet of customers has them. */
function listOf(count: number): string {
  const rows = Array.from({ length: count }, (_, row) => {
    const digits = String(2_000_000 + ((row * STRIDE) % 7_000_000));
    const number = `(${AREA_CODES[row % AREA_CODES.length]}) ${digits.slice(0, 3)}-${digits.slice(3)}`;
    return `${number},"Lee, Ada ${row}",${ZONES[row % ZONES.length]}`;
  });
  return ['Phone,Name,Timezone', ...rows].join('\r\n');
}

async function countDoNotCall(server): Promise<number> {
  let count = 0;
  for (let cursor = ''; cursor !== undefined; ) {
    const page = JSON.parse(
      await request(server, 'GET', `/v1/do-not-call?${new URLSearchParams({ limit: '1000', cursor })}`),
    );
    count += page.items.length;
    cursor = page.next;
  }
  return count;
}

export async function timeLists(own, report: Report): Promise<void> {
  const server = await startServer(own);
  const command = (line: string) => trunkline(server.folder, ...line.split(' '));
  for (const count of SIZES) {
    const time = async (what: string, work: () => Promise<unknown>) => report(what, `${count} rows`, await timed(work));
    const csv = listOf(count);
    writeFileSync(join(server.folder, 'list.csv'), csv);

    await time('campaign start', () =>
      command(`campaign start list.csv --name typed-${count} --country US --hours 00:00-24:00 --calls-per-minute 1`),
    );
    await command(`campaign cancel typed-${count}`);
    await time('campaign results', async () =>
      expectCount('lines', (await command(`campaign results typed-${count}`)).split('\n').length, count + 2),
    );
    await request(server, 'POST', '/v1/campaigns', { name: `sent-${count}`, hours: { from: '09:00', to: '17:00' } });
    await time("A campaign's list, uploaded", () =>
      request(server, 'POST', `/v1/campaigns/sent-${count}/list`, { csv, country: 'US' }),
    );
    expectCount('rows', (await server.get(`/v1/campaigns/sent-${count}`)).rows, count);

    await time('do-not-call add', () => command('do-not-call add --file list.csv --country US'));
    await time('The do-not-call list, read in pages', async () =>
      expectCount('numbers', await countDoNotCall(server), count),
    );
    await time('do-not-call remove', () => command('do-not-call remove --file list.csv --country US'));
    expectCount('numbers', await countDoNotCall(server), 0);
  }
}
