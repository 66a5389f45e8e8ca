import { duration } from '../simulation-summary.ts';
import { html, Markup } from './markup.ts';

export interface Series {
  name: string;
  /** `area` and `dashes` are drawn as steps, and `bars` and `alerts` as one bar for each interval. */
  style: 'area' | 'dashes' | 'bars' | 'alerts';
  /** One for each interval. */
  values: readonly number[];
}

export interface Chart {
  title: string;
  series: readonly Series[];
  /** Where the intervals begin and, last, where the last one ends. */
  edgesSeconds: readonly number[];
  format(value: number): string;
  /** The marks of the vertical axis are then whole numbers. */
  isCount?: boolean;
}

const WIDTH = 1000;
const HEIGHT = 100;
const MAX_TIME_MARKS = 8;
const TIME_STEPS_MINUTES = [1, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 7200];

/** The plot is stretched to its box, and the labels are ordinary text beside it, so they stay legible at any width. */
export const CHART_STYLE = new Markup(`<style>
.chart { --blue: oklch(var(--tone) 250); margin: .6rem 0; overflow: visible; }
.chart figcaption { display: flex; flex-wrap: wrap; align-items: baseline; gap: .2rem .9rem; }
.plot { position: relative; height: 8rem; margin: .9rem .8rem 1.3rem 4.4rem; }
.plot svg { display: block; width: 100%; height: 100%; overflow: visible; }
.plot small { position: absolute; white-space: nowrap; }
.plot .y { right: 100%; padding-right: .5rem; transform: translateY(-50%); }
.plot .x { top: 100%; transform: translateX(-50%); }
.plot path { fill: none; stroke-width: 1.5; vector-effect: non-scaling-stroke; }
.plot .grid { stroke: var(--line); stroke-width: 1; }
.plot .area { stroke: var(--blue); fill: var(--blue); fill-opacity: .18; }
.plot .dashes { stroke: var(--ink); stroke-dasharray: 4 3; stroke-width: 1.2; }
.plot .bars { fill: var(--blue); }
.plot .alerts { fill: var(--bad); }
.plot rect { fill: var(--ink); fill-opacity: 0; }
.plot rect:hover { fill-opacity: .12; }
i.key:is(.area, .bars) { background: var(--blue); }
i.key.alerts { background: var(--bad); }
i.key.dashes { width: 1rem; height: .25rem; border-top: 2px dashed var(--ink); border-radius: 0; background: none; }
:is(th, td):nth-child(3) { text-align: right; }
@media (max-width: 40rem) { .plot .x:nth-of-type(odd) { display: none; } }
</style>`);

/** A chart over time, with no script: pointing at an interval shows its values. */
export function chart({ title, series, edgesSeconds, format, isCount = false }: Chart): Markup {
  const end = Math.max(...edgesSeconds);
  const peak = Math.max(...series.flatMap(({ values }) => values));
  const top = axisTop(Math.max(peak, isCount ? 2 : 0.02), isCount);
  const x = (seconds: number): number => Number(((WIDTH * seconds) / end).toFixed(1));
  const y = (value: number): number => Number((HEIGHT * (1 - value / top)).toFixed(1));
  const intervals = edgesSeconds.slice(0, -1).map((from, index) => ({ from, until: edgesSeconds[index + 1] ?? end }));

  const pathOf = ({ style, values }: Series): string => {
    const steps = intervals.map(({ from, until }, i) => ({ left: x(from), right: x(until), y: y(values[i] ?? 0) }));
    if (style === 'bars' || style === 'alerts') {
      const bars = steps.filter((step) => step.y < HEIGHT);
      return bars.map((bar) => `M${bar.left} ${HEIGHT}V${bar.y}H${bar.right}V${HEIGHT}z`).join('');
    }
    const line = steps.map((step) => `V${step.y}H${step.right}`).join('');
    return style === 'area' ? `M0 ${HEIGHT}${line}V${HEIGHT}` : `M0 ${y(values[0] ?? 0)}${line}`;
  };
  const tips = intervals.map(({ from, until }, index) => {
    const values = series.map(({ name, values }) => `${name} ${format(values[index] ?? 0)}`).join(', ');
    return html`<rect x="${x(from)}" width="${x(until - from)}" height="${HEIGHT}"><title>${duration(from)}: ${values}</title></rect>`;
  });
  const levels = [0, top / 2, top];
  const times = timeMarks(end);
  const grid = [...levels.map((level) => `M0 ${y(level)}H${WIDTH}`), ...times.map((at) => `M${x(at)} 0V${HEIGHT}`)];
  return html`<figure class="card chart">
    <figcaption><b>${title}</b>
      ${series.length > 1 && series.map(({ name, style }) => html`<small><i class="key ${style}"></i>${name}</small>`)}
    </figcaption>
    <div class="plot">
      <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${title}, at most ${format(peak)}">
        <path class="grid" d="${grid.join('')}"/>
        ${series.map((each) => html`<path class="${each.style}" d="${pathOf(each)}"/>`)}
        ${tips}
      </svg>
      ${levels.map((level) => html`<small class="y" style="top: ${y(level)}%">${format(level)}</small>`)}
      ${times.map((at) => html`<small class="x" style="left: ${(100 * x(at)) / WIDTH}%">${at === 0 ? '0' : duration(at)}</small>`)}
    </div>
  </figure>`;
}

/** The least round number at or above `peak` whose half is round too. */
function axisTop(peak: number, isCount: boolean): number {
  const unit = 10 ** Math.floor(Math.log10(peak));
  const multiples = isCount && peak < 10 ? [2, 4, 6, 8] : [1, 1.2, 1.6, 2, 3, 4, 6, 8];
  return unit * (multiples.find((multiple) => multiple * unit >= peak) ?? 10);
}

function timeMarks(endSeconds: number): number[] {
  const steps = TIME_STEPS_MINUTES.map((minutes) => minutes * 60);
  const step = steps.find((each) => endSeconds / each <= MAX_TIME_MARKS) ?? endSeconds;
  return Array.from({ length: Math.floor(endSeconds / step) + 1 }, (_, index) => index * step);
}
