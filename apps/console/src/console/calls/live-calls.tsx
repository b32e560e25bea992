import type { LiveCallView } from '@trunkline/dispatcher';
import { useMemo, useState } from 'preact/hooks';
import { stopwatch, useNow } from '../../shared/time.ts';
import { NONE, plural } from '../format.ts';
import { PageHeader, Problem } from '../parts.tsx';
import { useResource } from '../use-api.ts';
import { CallerCell, StateBadge } from './call-parts.tsx';
import { SearchBox, useSearch } from './search-box.tsx';
import { VirtualTable } from './virtual-table.tsx';

export function LiveCalls() {
  const [search, setSearch] = useSearch('live');
  const { value: calls, error } = useResource<LiveCallView[]>(`calls?${new URLSearchParams({ search })}`, 2000);
  const now = useNow();
  // While the pointer or the focus is in the list, its rows keep their places, or a click would land on another call.
  const [held, setHeld] = useState<LiveCallView[]>();
  const rows = useMemo(() => {
    const newestFirst = calls?.toSorted((a, b) => b.startedAt - a.startedAt) ?? [];
    if (!held) return newestFirst;
    const current = new Map(newestFirst.map((call) => [call.id, call]));
    const kept = held.map((call) => current.get(call.id) ?? { ...call, state: 'ending' as const });
    for (const { id } of held) current.delete(id);
    return [...kept, ...[...current.values()].reverse()];
  }, [calls, held]);
  const hold = () => setHeld(held ?? rows);
  const release = () => setHeld(undefined);

  function startSearch(text: string): void {
    if (text !== search) release();
    setSearch(text);
  }

  return (
    <>
      <PageHeader title="Live calls" note={calls && <span class="muted">{plural(calls.length, 'call')}</span>}>
        <SearchBox search={search} onSearch={startSearch} />
      </PageHeader>
      {error?.status !== 0 && <Problem error={error} />}
      <div class="card calls live" onPointerMove={hold} onPointerLeave={release} onFocusIn={hold} onFocusOut={release}>
        <VirtualTable columns={['Caller', 'State', 'Agent?', 'Last said?', 'Worker?', '#Length']} rows={rows}>
          {(call) => (
            <tr key={call.id}>
              <CallerCell call={call} list="live" />
              <td>
                <StateBadge state={call.state} />
              </td>
              <td class="wide">{call.agent}</td>
              <td class="wide muted">{call.lastSaid ?? NONE}</td>
              <td class="wide muted">{call.worker ?? call.node}</td>
              <td class="number">{call.state === 'ending' ? NONE : stopwatch(now - call.startedAt)}</td>
            </tr>
          )}
        </VirtualTable>
        {calls && rows.length === 0 && (
          <p class="empty">{search ? 'No live call matches.' : 'Nobody is calling now.'}</p>
        )}
      </div>
    </>
  );
}
