import { stopwatch } from '../../shared/time.ts';
import { Card } from '../parts.tsx';
import type { TimelineItem } from './timeline-items.ts';

const LANES = { caller: 'Caller', agent: 'Agent', tool: 'Tools', note: 'Events' };
const TICK_STEPS_S = [2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
const MAX_TICKS = 7;
const MIN_SPAN_MS = 10_000;

function describe(item: TimelineItem): string {
  const what = item.kind === 'tool' ? `${item.name}: ${item.outcome}` : item.text;
  return `${stopwatch(item.startMs)} ${what}${'interrupted' in item && item.interrupted ? ' (interrupted)' : ''}`;
}

function look(item: TimelineItem): string {
  if (item.kind === 'note') return item.tone;
  if (item.kind === 'tool') return item.outcome === 'ok' || item.outcome === 'running' ? '' : 'bad';
  return item.interrupted ? 'interrupted' : '';
}

interface TimelineProps {
  items: TimelineItem[];
  lengthMs: number;
  selected: number | undefined;
  onSelect(index: number): void;
}

export function Timeline({ items, lengthMs, selected, onSelect }: TimelineProps) {
  const spanMs = Math.max(MIN_SPAN_MS, lengthMs, ...items.map(({ endMs }) => endMs));
  const percent = (ms: number) => `${((100 * ms) / spanMs).toFixed(2)}%`;
  const stepMs = 1000 * (TICK_STEPS_S.find((step) => spanMs / step <= MAX_TICKS * 1000) ?? 7200);
  const ticks = Array.from({ length: Math.floor(spanMs / stepMs) + 1 }, (_, index) => index * stepMs);
  const lanes = Object.entries(LANES).filter(([kind], index) => index < 2 || items.some((item) => item.kind === kind));

  return (
    <Card title="Timeline">
      <div class="timeline">
        {lanes.map(([kind, label]) => (
          <div class={`lane ${kind}`} key={kind}>
            <span class="muted">{label}</span>
            <div>
              {items.map(
                (item, index) =>
                  item.kind === kind && (
                    // Keyboard users get the same from the transcript below, so these buttons are not tab stops.
                    <button
                      type="button"
                      key={index}
                      tabIndex={-1}
                      class={look(item)}
                      title={describe(item)}
                      aria-pressed={index === selected}
                      style={{ left: percent(item.startMs), width: percent(item.endMs - item.startMs) }}
                      onClick={() => onSelect(index)}
                    />
                  ),
              )}
            </div>
          </div>
        ))}
        <div class="lane axis muted" aria-hidden="true">
          <span />
          <div>
            {ticks.map((ms) => (
              <time key={ms} style={{ left: percent(ms) }}>
                {stopwatch(ms)}
              </time>
            ))}
          </div>
        </div>
      </div>
    </Card>
  );
}
