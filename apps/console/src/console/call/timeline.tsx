import { stopwatch } from '../../shared/time.ts';
import { Card } from '../parts.tsx';
import type { Moment } from './moments.ts';

const LANES = { caller: 'Caller', agent: 'Agent', tool: 'Tools', note: 'Events' };
const TICK_STEPS_S = [2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
const MAX_TICKS = 7;
const MIN_SPAN_MS = 10_000;

function describe(moment: Moment): string {
  const what = moment.kind === 'tool' ? `${moment.name}: ${moment.outcome}` : moment.text;
  return `${stopwatch(moment.startMs)} ${what}${'interrupted' in moment && moment.interrupted ? ' (interrupted)' : ''}`;
}

function look(moment: Moment): string {
  if (moment.kind === 'note') return moment.tone;
  if (moment.kind === 'tool') return moment.outcome === 'ok' || moment.outcome === 'running' ? '' : 'bad';
  return moment.interrupted ? 'interrupted' : '';
}

interface TimelineProps {
  moments: Moment[];
  lengthMs: number;
  selected: number | undefined;
  onSelect(index: number): void;
}

export function Timeline({ moments, lengthMs, selected, onSelect }: TimelineProps) {
  const spanMs = Math.max(MIN_SPAN_MS, lengthMs, ...moments.map(({ endMs }) => endMs));
  const percent = (ms: number) => `${((100 * ms) / spanMs).toFixed(2)}%`;
  const stepMs = 1000 * (TICK_STEPS_S.find((step) => spanMs / step <= MAX_TICKS * 1000) ?? 7200);
  const ticks = Array.from({ length: Math.floor(spanMs / stepMs) + 1 }, (_, index) => index * stepMs);
  const lanes = Object.entries(LANES).filter(
    ([kind], index) => index < 2 || moments.some((moment) => moment.kind === kind),
  );

  return (
    <Card title="Timeline">
      <div class="timeline">
        {lanes.map(([kind, label]) => (
          <div class={`lane ${kind}`} key={kind}>
            <span class="muted">{label}</span>
            <div>
              {moments.map(
                (moment, index) =>
                  moment.kind === kind && (
                    // The transcript below gives a keyboard the same, without a stop at every line.
                    <button
                      type="button"
                      key={index}
                      tabIndex={-1}
                      class={look(moment)}
                      title={describe(moment)}
                      aria-pressed={index === selected}
                      style={{ left: percent(moment.startMs), width: percent(moment.endMs - moment.startMs) }}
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
