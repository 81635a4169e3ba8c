import { clock, element, percent } from './markup.js';

/** @typedef {{name: string, colour: string, values: (number | null)[]}} Series */

// Okabe and Ito's palette, which people with colour blindness can tell apart.
const COLOURS = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#b8ad21', '#8a8f98'];
const HEIGHT = 150;
const MARGIN = { left: 38, right: 6, top: 8, bottom: 22 };

/**
 * @param {number} index A region's place in the configuration.
 * @returns {string}
 */
export function colourOf(index) {
  return COLOURS[index] ?? `hsl(${(index * 137) % 360} 55% 52%)`;
}

/**
 * @param {string} colour
 * @returns {HTMLElement}
 */
export function swatch(colour) {
  const node = element('span.swatch');
  node.style.background = colour;
  return node;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 * @returns {SVGElement}
 */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * A missing value leaves a gap, and a lone one a dot.
 * @param {(number | null)[]} values
 * @param {(index: number) => number} x
 * @param {(value: number) => number} y
 * @returns {string}
 */
function pathThrough(values, x, y) {
  const steps = values.map((value, index) => {
    if (value === null) return '';
    const point = `${x(index).toFixed(1)} ${y(value).toFixed(1)}`;
    return (values[index - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  return steps.join('');
}

/**
 * @param {string[]} times
 * @param {Series[]} series Of shares, one for each time.
 * @param {number} width In pixels.
 * @returns {Node[]} Nothing if there is no value to draw.
 */
export function lineChart(times, series, width) {
  const drawn = series.filter(({ values }) => values.some((value) => value !== null));
  if (drawn.length === 0) return [];
  const highest = Math.max(1, ...drawn.map(({ values }) => Math.max(...values.map(Number))));
  const tick = 0.25 * 2 ** Math.ceil(Math.log2(highest / 1.5));
  const ticks = Math.ceil(highest / tick);
  const [first, last] = [times[0], times[times.length - 1]];
  const duration = Date.parse(last) - Date.parse(first) || 1;
  const right = width - MARGIN.right;
  const bottom = HEIGHT - MARGIN.bottom;
  /** @type {(index: number) => number} */
  const x = (index) =>
    right - ((Date.parse(last) - Date.parse(times[index])) / duration) * (right - MARGIN.left);
  /** @type {(value: number) => number} */
  const y = (value) => bottom - (value / (ticks * tick)) * (bottom - MARGIN.top);

  const latest = drawn.map(({ name, values }) => `${name} ${percent(values[values.length - 1])}`);
  const chart = shape('svg', { height: HEIGHT, role: 'img', 'aria-label': latest.join(', ') });
  for (let level = 0; level <= ticks; level++) {
    const at = y(level * tick);
    chart.append(
      shape('line', { x1: MARGIN.left, x2: right, y1: at, y2: at }),
      shape('text', { x: MARGIN.left - 5, y: at + 4, 'text-anchor': 'end' }, percent(level * tick)));
  }
  chart.append(
    shape('text', { x: MARGIN.left, y: HEIGHT - 6 }, clock(first)),
    shape('text', { x: right, y: HEIGHT - 6, 'text-anchor': 'end' }, clock(last)),
    ...drawn.map(({ name, colour, values }) =>
      shape('path', { d: pathThrough(values, x, y), stroke: colour }, shape('title', {}, name))));
  const legend = drawn.map(({ colour }, index) => element('span', swatch(colour), latest[index]));
  return [chart, element('div.legend', ...legend)];
}
