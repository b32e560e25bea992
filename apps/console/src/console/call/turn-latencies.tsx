import { stopwatch } from '../../shared/time.ts';
import { milliseconds } from '../format.ts';
import { Card } from '../parts.tsx';
import { TURN_STAGES, type TurnLatency } from './timeline-items.ts';

/** A part narrower than this share of the scale has no room for its number. */
const LABELLED_SHARE = 0.08;

export function TurnLatencies({ turns }: { turns: TurnLatency[] }) {
  const scaleMs = Math.max(1, ...turns.map(({ totalMs }) => totalMs));
  return (
    <Card title="Turns" aside={<span class="muted">Speech end to first audio</span>}>
      {turns.length === 0 && <p class="empty">The agent has not answered the caller yet.</p>}
      <ol class="turns">
        {turns.map(({ atMs, route, totalMs, parts }) => (
          <li key={atMs}>
            <time class="muted">{stopwatch(atMs)}</time>
            <code>{route}</code>
            <strong>{milliseconds(totalMs)}</strong>
            <div class="turn-bar">
              {parts.map(({ stage, ms }) => {
                const label = `${TURN_STAGES[stage]}: ${milliseconds(ms)}`;
                return (
                  <span
                    key={stage}
                    class={stage}
                    role="img"
                    aria-label={label}
                    title={label}
                    style={{ width: `${(100 * ms) / scaleMs}%` }}
                  >
                    {ms / scaleMs >= LABELLED_SHARE && Math.round(ms)}
                  </span>
                );
              })}
            </div>
          </li>
        ))}
      </ol>
      {turns.length > 0 && (
        <p class="legend muted" aria-hidden="true">
          {Object.entries(TURN_STAGES).map(([stage, label]) => (
            <span key={stage} class={stage}>
              {label}
            </span>
          ))}
        </p>
      )}
    </Card>
  );
}
