// Each function turns part of /v1/status or /v1/history into nodes. docs/openapi.yaml has the shapes.
import { colourOf, swatch } from './charts.js';
import { button } from './controls.js';
import {
  clock, count, drainedPart, element, endpointLabel, percent, secondsBetween, someOf, span, toneOf,
} from './markup.js';
import { keyed } from './patch.js';
import { may } from './session.js';

/** @typedef {Record<string, any>} Json */

/**
 * @param {Json} region
 * @returns {HTMLElement}
 */
function gauge({ utilization, target, feed }) {
  const bar = element('div.gauge');
  if (utilization === null) return bar;
  const tone = utilization > 1 ? 'bad' : utilization > target ? 'warn' : 'good';
  const [fill, mark] = [element(feed.stale ? 'div' : `div.${tone}`), element('i')];
  fill.style.width = percent(Math.min(utilization, 1));
  mark.style.left = percent(Math.min(target, 1));
  bar.title = `Target ${percent(target)}`;
  bar.append(fill, mark);
  return bar;
}

/**
 * @param {Json} region
 * @returns {HTMLElement}
 */
function feedNote({ feed, binding }) {
  if (!feed) return element('p.note', 'No load feed');
  const age = feed.age_s === null ? 'No report yet' : `Reported ${span(feed.age_s)} ago; signal: ${binding}`;
  if (!feed.stale && !feed.fault) return element('p.note', age);
  return element('p.note.bad', age, feed.stale && '; stale', feed.fault && `: ${feed.fault}`);
}

/**
 * @param {Json} region
 * @returns {string[]} All that is the matter with it, or else "up".
 */
function statesOf(region) {
  const states = [
    region.state === 'drained' ? 'drained' : region.drained_percent > 0 && drainedPart(region.drained_percent),
    region.health !== 'up' && region.health,
    region.overloaded && 'overloaded',
    region.brown_out && 'brown-out',
    region.shedding && region.endpoints_serving > 0 && 'shedding',
  ].filter(Boolean);
  return states.length > 0 ? states : ['up'];
}

/**
 * @param {Json} region
 * @param {number} index
 * @returns {HTMLElement}
 */
export function regionCard(region, index) {
  const figures = [
    ['Utilization', percent(region.utilization)],
    ['Takes', percent(region.intake)],
    ...(region.error_threshold === null ? [] : [['Errors', percent(region.error_ratio)]]),
    ['Serving', `${count(region.endpoints_serving)} of ${count(region.endpoints)}`],
  ];
  const notes = [
    ['warn', region.admit < 1 && `Load steering admits ${percent(region.admit)}`],
    ['warn', region.slow_start !== null && `Slow start: ${percent(region.slow_start)}`],
    ['bad', region.brown_out && `The threshold of ejection is ${percent(region.error_threshold)}`],
    ['bad', region.ejected_until && `Ejected until ${clock(region.ejected_until)}`],
  ];
  return keyed(region.name, element('div.panel',
    element('div.heading',
      element('h3', swatch(colourOf(index)), region.name),
      element('div.states', ...statesOf(region).map((state) => element(`span.badge.${toneOf(state)}`, state)))),
    gauge(region),
    element('dl.figures', ...figures.map(([label, value]) =>
      element('div', element('dt', label), element('dd', value)))),
    element('div.heading', feedNote(region), may('drain', null) && button('drain', region.name, 'Drain')),
    ...notes.map(([tone, text], place) => text && keyed(String(place), element(`p.note.${tone}`, text)))));
}

/**
 * @param {Json} order A drain, a force-up or a hold.
 * @param {string} badge
 * @param {...import('./markup.js').Child} details
 * @returns {HTMLElement}
 */
function orderRow({ id, region, service, endpoint, local }, badge, ...details) {
  const scope = [region, service, endpoint].filter(Boolean).join(' / ');
  return keyed(id, element('div.row',
    element('div', element('b', scope), ' ', element('span.badge.warn', badge),
      local && element('p.note', 'On this nameserver only')),
    element('div', ...details)));
}

/**
 * @param {string} time
 * @param {string} now
 * @returns {string}
 */
function comingAt(time, now) {
  return `at ${clock(time, now)}, in ${span(secondsBetween(now, time))}`;
}

/**
 * @param {Json} drain
 * @param {string} now
 * @returns {HTMLElement}
 */
export function drainRow(drain, now) {
  const coming = [['starts', drain.starts_at], ['clients gone', drain.clients_gone_at], ['ends', drain.ends_at]]
    .filter(([, time]) => time && secondsBetween(now, time) > 0)
    .map(([what, time]) => `${what} ${comingAt(time, now)}`);
  const row = orderRow(drain, `${drain.percent}%, ${drain.state}`,
    drain.reason, element('p.note', [`By ${drain.actor}`, ...coming].join('; ')),
    drain.leaves_alone.length > 0 &&
      element('p.note.warn', `It is partial, so it leaves the exclusive ${someOf(drain.leaves_alone)} alone`));
  if (!may('drain', drain.service)) return row;
  row.classList.add('acts');
  row.append(button('undrain', drain.id, 'Undrain'));
  return row;
}

/**
 * @param {Json} order
 * @param {string} now
 * @returns {HTMLElement}
 */
export function forceUpRow(order, now) {
  return orderRow(order, order.state === 'active' ? 'forced up' : `force-up, ${order.state}`,
    order.reason, element('p.note', `By ${order.actor}; ends ${comingAt(order.ends_at, now)}`));
}

/**
 * @param {Json} hold
 * @param {string} now
 * @returns {HTMLElement}
 */
export function holdRow(hold, now) {
  const back = hold.ends_at ? `fails back ${comingAt(hold.ends_at, now)}` : 'waits for gslbctl failback';
  return orderRow(hold, 'held',
    hold.up_since ? `Up for ${span(secondsBetween(hold.up_since, now))}, and ${back}` : 'Not up',
    element('p.note', `Held since ${clock(hold.created_at, now)}`));
}

/**
 * @param {Json} node
 * @param {Json} fleet
 * @returns {HTMLElement}
 */
export function nodeRow({ name, state, version, differs_in, votes_up, votes_down, clock_skew_s, latency_map }, fleet) {
  const isThis = name === fleet.node;
  const standing = isThis && fleet.alone ? 'alone' : state;
  const about = [version, isThis && 'this node', isThis && fleet.etcd && `through ${fleet.etcd}`];
  return keyed(name, element('div.row',
    element('div', element('b', name), ' ', element(`span.badge.${toneOf(standing)}`, standing),
      element('p.note', about.filter(Boolean).join(', '))),
    element('div', state === 'voting' && `Sees ${votes_up} up, ${votes_down} down`,
      Math.abs(clock_skew_s) >= 1 &&
        element('p.note.warn', `Its clock is ${span(Math.abs(clock_skew_s))} ${clock_skew_s > 0 ? 'ahead' : 'behind'}`),
      latency_map && element(latency_map.lags ? 'p.note.warn' : 'p.note',
        latency_map.digest ? `Latency map ${latency_map.digest}, of ${clock(latency_map.built_at)}` : 'No latency map',
        latency_map.lags && ', which lags'),
      differs_in.length > 0 && element('p.note.warn', `Its configuration differs in ${differs_in.join(', ')}`))));
}

/**
 * @param {Json} vote
 * @returns {HTMLElement}
 */
export function disputeRow({ service, pool, region, endpoint, address, probe, verdict, up, down }) {
  const owner = service ?? `pool ${pool}`;
  return keyed([owner, region, endpoint, address, probe].join(' '), element('div.row',
    element('div', element('b', owner), ' ', element(`span.badge.${toneOf(verdict)}`, verdict),
      element('p.note', endpointLabel(region, endpoint), address && `, ${address}`, probe && `, ${probe}`)),
    element('div', `Down for ${someOf(down)}; up for ${someOf(up)}`)));
}

/**
 * @param {Json} entry
 * @param {string} now
 * @returns {HTMLElement}
 */
export function eventRow({ id, at, kind, message, actor }, now) {
  const time = element(`time.${toneOf(kind)}`, clock(at, now));
  time.title = at;
  return keyed(id, element('div.row.brief', time, element('div', message, actor && element('p.note', actor))));
}
