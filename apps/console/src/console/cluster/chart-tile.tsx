interface ChartTileProps {
  label: string;
  value: string;
  note: string;
  /** Oldest first. A sample with no value is passed over. */
  series: (number | undefined)[];
  /** The scale reaches at least this value, so that a small value does not look like a peak. */
  atLeast: number;
  warn?: boolean;
}

export function ChartTile({ label, value, note, series, atLeast, warn }: ChartTileProps) {
  const width = Math.max(1, series.length - 1);
  const top = 1.1 * Math.max(atLeast, ...series.map((sample) => sample ?? 0));
  const points = series.flatMap((sample, index) =>
    sample === undefined ? [] : [[index, (98 - (96 * sample) / top).toFixed(1)]],
  );
  const line = `M${points.join('L')}`;
  return (
    <section class={`card tile ${warn ? 'warn' : ''}`} aria-label={label}>
      <h2>{label}</h2>
      <p>
        <strong>{value}</strong> <span class="muted">{note}</span>
      </p>
      <svg viewBox={`0 0 ${width} 100`} preserveAspectRatio="none" aria-hidden="true">
        {points.length > 1 && <path class="area" d={`${line}V100H${points[0]?.[0]}z`} />}
        {points.length > 1 && <path class="line" d={line} />}
      </svg>
    </section>
  );
}
