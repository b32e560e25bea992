import type { ActivityView, NodeView } from '@trunkline/dispatcher';
import { count, milliseconds } from '../format.ts';
import { ChartTile } from './chart-tile.tsx';

/** At this lag a worker misses a whole tick. */
export const HIGH_LAG_MS = 20;

export function Tiles({ node, activity }: { node: NodeView; activity: ActivityView | undefined }) {
  const samples = activity?.samples ?? [];
  const lagMs = samples.at(-1)?.loopLagMs;
  const underruns = samples.reduce((sum, sample) => sum + sample.underruns, 0);
  return (
    <div class="tiles">
      <ChartTile
        label="Live calls"
        value={count(node.calls)}
        note={`of ${count(node.seats)} seats`}
        series={samples.map((sample) => sample.calls)}
        atLeast={5}
        warn={node.ready && node.freeSeats === 0}
      />
      <ChartTile
        label="Response time"
        value={milliseconds(activity?.response.p50Ms)}
        note={activity?.response.p95Ms === undefined ? 'no turns yet' : `p95 ${milliseconds(activity.response.p95Ms)}`}
        series={samples.map((sample) => sample.responseMs)}
        atLeast={1000}
      />
      <ChartTile
        label="Loop lag"
        value={milliseconds(lagMs)}
        note="worst worker"
        series={samples.map((sample) => sample.loopLagMs)}
        atLeast={HIGH_LAG_MS / 2}
        warn={(lagMs ?? 0) >= HIGH_LAG_MS}
      />
      <ChartTile
        label="Underruns"
        value={count(underruns)}
        note="in 5 minutes"
        series={samples.map((sample) => sample.underruns)}
        atLeast={5}
        warn={underruns > 0}
      />
    </div>
  );
}
