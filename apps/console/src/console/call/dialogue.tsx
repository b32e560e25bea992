import { useEffect, useRef, useState } from 'preact/hooks';
import { stopwatch } from '../../shared/time.ts';
import { Bubble, Transcript } from '../../shared/transcript.tsx';
import { request } from '../api.ts';
import { milliseconds } from '../format.ts';
import { Badge, Card, Problem } from '../parts.tsx';
import { useAction } from '../use-api.ts';
import type { Moment } from './moments.ts';

function Entry({ moment }: { moment: Moment }) {
  if (moment.kind === 'note') return <p class={`note ${moment.tone}`}>{moment.text}</p>;
  if (moment.kind !== 'tool') {
    return (
      <Bubble speaker={moment.kind} text={moment.text} final>
        {moment.interrupted && <Badge tone="warn">Interrupted</Badge>}
      </Bubble>
    );
  }
  const { name, outcome, startMs, endMs, result } = moment;
  return (
    <details>
      <summary>
        <code>{name}</code> <span class={outcome === 'error' ? 'high' : 'muted'}>{outcome}</span>{' '}
        {outcome !== 'running' && <span class="muted">· {milliseconds(endMs - startMs)}</span>}
      </summary>
      <pre>{JSON.stringify({ arguments: moment.arguments, result }, null, 2)}</pre>
    </details>
  );
}

function SayForm({ path }: { path: string }) {
  const [text, setText] = useState('');
  const say = useAction(() => request(`${path}/say`, { method: 'POST', body: { text } }).then(() => setText('')));

  function submit(event: Event): void {
    event.preventDefault();
    if (!say.running) void say.run();
  }

  return (
    <form class="say" onSubmit={submit}>
      <input
        aria-label="Words for the agent to say"
        placeholder="Have the agent say…"
        maxLength={1000}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" class="button" disabled={!text.trim()}>
        Say
      </button>
      <Problem error={say.error} />
    </form>
  );
}

interface DialogueProps {
  path: string;
  moments: Moment[];
  selected: number | undefined;
  live: boolean;
}

export function Dialogue({ path, moments, selected, live }: DialogueProps) {
  const selectedEntry = useRef<HTMLDivElement>(null);
  useEffect(() => void selectedEntry.current?.scrollIntoView({ block: 'nearest' }), [selected]);
  return (
    <Card title="Conversation">
      <Transcript follow={live}>
        {moments.map((moment, index) => (
          <div
            key={index}
            class="entry"
            aria-current={index === selected}
            ref={index === selected ? selectedEntry : null}
          >
            <time class="muted">{stopwatch(moment.startMs)}</time>
            <Entry moment={moment} />
          </div>
        ))}
        {moments.length === 0 && <p class="empty">Nothing has been said.</p>}
      </Transcript>
      {live && <SayForm path={path} />}
    </Card>
  );
}
