import type { Page, RecordOverview } from '@trunkline/records';
import { useState } from 'preact/hooks';
import { stopwatch } from '../../shared/time.ts';
import { dateAndTime, NONE } from '../format.ts';
import { PageHeader, Problem, Table } from '../parts.tsx';
import { useResource } from '../use-api.ts';
import { CallerCell, EndingBadge } from './call-parts.tsx';
import { SearchBox, useSearch } from './search-box.tsx';

export function PastCalls() {
  const [search, setSearch] = useSearch('past');
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
  const query = new URLSearchParams({ ...(search && { search }), ...(cursor && { cursor }) });
  const { value: page, error, refresh } = useResource<Page<RecordOverview>>(`records?${query}`);
  const older = page?.next;

  function turnTo(next: string[]): void {
    setCursors(next);
    scrollTo(0, 0);
  }

  function startSearch(text: string): void {
    if (text !== search) setCursors([]);
    setSearch(text);
  }

  return (
    <>
      <PageHeader title="Past calls">
        <SearchBox search={search} onSearch={startSearch} />
        <button type="button" class="button" onClick={refresh}>
          Refresh
        </button>
      </PageHeader>
      <Problem error={error} />
      <div class="card calls past">
        <Table columns={['Caller', 'Ending', 'Agent?', 'Summary?', 'Started?', '#Length']}>
          {page?.items.map((call) => (
            <tr key={call.id}>
              <CallerCell call={call} list="past" />
              <td>
                <EndingBadge reason={call.endReason} />
              </td>
              <td class="wide">{call.agent}</td>
              <td class="wide muted">{call.summary ?? NONE}</td>
              <td class="wide muted">{dateAndTime(call.startedAt)}</td>
              <td class="number">{stopwatch(call.durationMs)}</td>
            </tr>
          ))}
        </Table>
        {page?.items.length === 0 && <p class="empty">{search ? 'No past call matches.' : 'No call has ended yet.'}</p>}
      </div>
      {(cursor || older) && (
        <div class="actions">
          <button type="button" class="button" disabled={!cursor} onClick={() => turnTo(cursors.slice(0, -1))}>
            Newer
          </button>
          <button
            type="button"
            class="button"
            disabled={!older || older === cursor}
            onClick={() => older && turnTo([...cursors, older])}
          >
            Older
          </button>
        </div>
      )}
    </>
  );
}
