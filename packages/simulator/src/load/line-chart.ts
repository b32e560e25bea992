export interface Series {
  readonly name: string;
  /** One for each of the chart's `calls`. */
  readonly values: readonly (number | undefined)[];
}

export interface LineChart {
  readonly title: string;
  readonly unit: string;
  readonly calls: readonly number[];
  readonly series: readonly Series[];
  readonly capacity: number;
  readonly limit?: number | undefined;
  /** Higher values are drawn at the top edge, so that one overloaded level does not flatten the rest. */
  readonly ceiling?: number | undefined;
}

const WIDTH = 460;
const HEIGHT = 250;
const [LEFT, RIGHT, TOP, BOTTOM] = [46, WIDTH - 16, 14, HEIGHT - 40];

/** Round ticks from zero to at least `max`. */
function ticksTo(max: number): number[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(max, 1) / 4));
  const step = Math.max(1, power * ([1, 2, 5].find((each) => each * power * 5 >= max) ?? 10));
  return Array.from({ length: Math.ceil(Math.max(max, 1) / step) + 1 }, (_, index) => index * step);
}

/** A figure of one measure against the number of calls. The page's style sheet colours it. */
export function lineChart({ title, unit, calls, series, capacity, limit, ceiling = Infinity }: LineChart): string {
  const values = series.flatMap((each) => each.values).filter((value) => value !== undefined);
  const xTicks = ticksTo(Math.max(...calls));
  const yTicks = ticksTo(Math.max(Math.min(Math.max(...values), ceiling), 1.1 * (limit ?? 0)));
  const [xMax = 1, yMax = 1] = [xTicks.at(-1), yTicks.at(-1)];
  const x = (value: number) => Math.round(LEFT + ((RIGHT - LEFT) * value) / xMax);
  const y = (value: number) => Math.round(BOTTOM - (BOTTOM - TOP) * Math.min(1, value / yMax));
  const across = (kind: string, value: number) => `<path class="${kind}" d="M${LEFT} ${y(value)}H${RIGHT}"/>`;

  const plot = ({ name, values }: Series, index: number) => {
    const points = calls.flatMap((count, at) => (values[at] === undefined ? [] : [[count, values[at]] as const]));
    const dots = points.map(
      ([count, value]) =>
        `<circle ${value > yMax ? 'class="beyond" ' : ''}cx="${x(count)}" cy="${y(value)}" r="3.5">` +
        `<title>${name} at ${count} calls: ${Number(value.toFixed(1))} ${unit}</title></circle>`,
    );
    const line = points.map(([count, value]) => `${x(count)},${y(value)}`).join(' ');
    return `<g class="series s${index}"><polyline points="${line}"/>${dots.join('')}</g>`;
  };
  const parts = [
    `<rect class="within" x="${LEFT}" y="${TOP}" width="${x(capacity) - LEFT}" height="${BOTTOM - TOP}"/>`,
    ...yTicks.map(
      (tick) => `${across('grid', tick)}<text class="end" x="${LEFT - 8}" y="${y(tick) + 4}">${tick}</text>`,
    ),
    ...xTicks.map((tick) => `<text x="${x(tick)}" y="${BOTTOM + 18}">${tick}</text>`),
    `<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 4}">calls</text>`,
    limit === undefined ? '' : `${across('limit', limit)}<text x="${LEFT + 20}" y="${y(limit) - 5}">limit</text>`,
    ...series.map(plot),
  ];
  const keys = series.length > 1 ? series.map(({ name }, index) => `<span class="key s${index}">${name}</span>`) : [];
  return `<figure><figcaption><b>${title}</b> <span>${unit}</span>${keys.join('')}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}, by number of calls">${parts.join('')}</svg></figure>`;
}
