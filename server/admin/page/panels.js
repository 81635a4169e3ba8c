// Each function turns part of /v1/status or /v1/history into nodes. docs/openapi.yaml has the shapes.
import { colourOf, swatch } from './charts.js';
import { clock, element, endpointLabel, percent, secondsBetween, span } from './markup.js';

/** @typedef {Record<string, any>} Json */
/** @typedef {import('./markup.js').Child} Child */

const MOST_SERVICES = 30;
const MOST_DISPUTES = 30;
const MOST_NAMED = 4;

/** @type {Record<string, string>} */
const TONES = {
  up: 'good', down: 'bad', ejected: 'bad', unused: 'plain', endpoint_down: 'bad', all_down: 'bad',
  reload_rejected: 'bad', start: 'plain', reload: 'plain', endpoint_up: 'good', undrain: 'good',
  drain_expired: 'good', shedding_ended: 'good', feed_restored: 'good', ejection_ended: 'good',
  probes_on_time: 'good', fleet_joined: 'good', voting: 'good',
};

/**
 * @param {string} word A state, or the kind of an event.
 * @returns {string}
 */
function toneOf(word) {
  return TONES[word] ?? 'warn';
}

/**
 * @param {string[]} items
 * @returns {string}
 */
function someOf(items) {
  const more = items.length - MOST_NAMED;
  return items.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/**
 * @param {Json} region
 * @returns {string | null}
 */
function troubleOf(region) {
  if (!['up', 'unused'].includes(region.state)) return `${region.name} is ${region.state}`;
  if (region.shedding) return `${region.name} is shedding load`;
  return region.feed?.stale ? `${region.name} has a stale load feed` : null;
}

/**
 * @param {Json} status
 * @returns {{tone: string, text: string}[]} What needs attention, the worst first.
 */
export function alarmsOf(status) {
  /** @type {Json[]} */
  const regions = status.regions;
  /** @type {Json[]} */
  const services = status.services;
  const dead = services.filter(({ all_down }) => all_down).map(({ name }) => name);
  const troubles = regions.map(troubleOf).filter((trouble) => trouble !== null);
  const anyDown = regions.some(({ state }) => toneOf(state) === 'bad');
  const reload = status.last_reload;
  return [
    ['bad', dead.length > 0 && `No healthy endpoint for ${someOf(dead)}.`],
    ['bad', !status.store.ok && `Drains cannot be changed: ${status.store.error}`],
    ['bad', reload?.applied === false && `The last reload was rejected: ${someOf(reload.errors)}`],
    [anyDown ? 'bad' : 'warn', troubles.length > 0 && `${someOf(troubles)}.`],
    ...(status.fleet?.warnings ?? []).map((/** @type {string} */ text) => ['warn', `Fleet: ${text}.`]),
    ['warn', !status.ready && 'Not ready: the first probes are not over.'],
    ['warn', status.probe_lag_s > 1 && `Probes are ${span(status.probe_lag_s)} behind schedule.`],
    ['warn', status.restart_required.length > 0 &&
      `Restart required for ${status.restart_required.join(', ')}.`],
  ].filter(([, text]) => text).map(([tone, text]) => ({ tone: String(tone), text: String(text) }));
}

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
 * @param {number} index
 * @returns {HTMLElement}
 */
export function regionCard(region, index) {
  const state = region.state === 'up' && region.shedding ? 'shedding' : region.state;
  const figures = [
    ['Utilization', percent(region.utilization)],
    ['Admits', percent(region.endpoints_serving > 0 ? region.admit : null)],
    ['Serving', `${region.endpoints_serving} of ${region.endpoints}`],
  ];
  return element('div.panel',
    element('div.heading',
      element('h3', swatch(colourOf(index)), region.name),
      element(`span.badge.${toneOf(state)}`, state)),
    gauge(region),
    element('dl.figures', ...figures.map(([label, value]) =>
      element('div', element('dt', label), element('dd', value)))),
    feedNote(region),
    region.slow_start !== null && element('p.note.warn', `Slow start: ${percent(region.slow_start)}`),
    region.ejected_until && element('p.note.bad', `Ejected until ${clock(region.ejected_until)} UTC`));
}

/**
 * @param {Json} endpoint
 * @returns {boolean}
 */
function isTroubled({ state, drained_percent }) {
  return state !== 'up' || drained_percent > 0;
}

/**
 * @param {Json} service
 * @param {string} now
 * @returns {HTMLElement}
 */
function serviceRow(service, now) {
  /** @type {Json[]} */
  const endpoints = service.endpoints;
  const badges = endpoints.map((endpoint) => {
    const partly = endpoint.state === 'up' && isTroubled(endpoint);
    const state = partly ? `${Math.round(endpoint.drained_percent)}% drained` : endpoint.state;
    return element(`span.badge.${toneOf(state)}`, `${endpointLabel(endpoint.region, endpoint.name)} ${state}`);
  });
  const reasons = endpoints.filter(({ reason }) => reason).map(({ region, name, since, reason }) =>
    element('p.note', endpointLabel(region, name),
      since && `, for ${span(secondsBetween(since, now))}`, `: ${reason}`));
  return element('div.row',
    element('div', element('b', service.name), element('p.note', `${service.policy}, TTL ${service.ttl_s}s`)),
    element('div', ...badges, ...reasons));
}

/**
 * @param {Json} status
 * @param {string} filter
 * @returns {Child[]} Those in trouble come first.
 */
export function serviceRows(status, filter) {
  /** @type {Json[]} */
  const all = status.services;
  /** @type {(service: Json) => number} */
  const urgency = (service) => Number(service.all_down) + Number(service.endpoints.some(isTroubled));
  const found = all.filter(({ name }) => name.includes(filter.trim().toLowerCase()));
  found.sort((a, b) => urgency(b) - urgency(a));
  const more = found.length - MOST_SERVICES;
  return [
    ...found.slice(0, MOST_SERVICES).map((service) => serviceRow(service, status.now)),
    more > 0 && element('p.faint', `And ${more} more: use the filter.`),
    found.length === 0 && element('p.faint', all.length > 0 ? 'None matches.' : 'None.'),
  ];
}

/**
 * @param {Json} drain
 * @param {string} now
 * @returns {HTMLElement}
 */
export function drainRow(drain, now) {
  const scope = [drain.region, drain.service, drain.endpoint].filter(Boolean).join(' / ');
  const coming = [['starts', drain.starts_at], ['clients gone', drain.clients_gone_at], ['ends', drain.ends_at]]
    .filter(([, time]) => time && secondsBetween(now, time) > 0)
    .map(([what, time]) => `${what} in ${span(secondsBetween(now, time))}`);
  return element('div.row',
    element('div', element('b', scope), ' ', element('span.badge.warn', `${drain.percent}%, ${drain.state}`),
      drain.local && element('p.note', 'On this nameserver only')),
    element('div', drain.reason, element('p.note', [`By ${drain.actor}`, ...coming].join('; '))));
}

/**
 * @param {Json} node
 * @param {Json} fleet
 * @returns {HTMLElement}
 */
function nodeRow({ name, state, version, differs_in, votes_up, votes_down }, fleet) {
  const isThis = name === fleet.node;
  const standing = isThis && fleet.alone ? 'alone' : state;
  const about = [version, isThis && 'this node', isThis && fleet.etcd && `through ${fleet.etcd}`];
  return element('div.row',
    element('div', element('b', name), ' ', element(`span.badge.${toneOf(standing)}`, standing),
      element('p.note', about.filter(Boolean).join(', '))),
    element('div', state === 'voting' && `Sees ${votes_up} up, ${votes_down} down`,
      differs_in.length > 0 && element('p.note.warn', `Its configuration differs in ${differs_in.join(', ')}`)));
}

/**
 * @param {Json} vote
 * @returns {HTMLElement}
 */
function disputeRow({ service, region, endpoint, address, verdict, up, down }) {
  return element('div.row',
    element('div', element('b', service), ' ', element(`span.badge.${toneOf(verdict)}`, verdict),
      element('p.note', endpointLabel(region, endpoint), address && `, ${address}`)),
    element('div', `Down for ${someOf(down)}; up for ${someOf(up)}`));
}

/**
 * @param {Json} fleet
 * @returns {Child[]} The nodes, and then the addresses on which they disagree.
 */
export function fleetRows(fleet) {
  const disputes = fleet.votes.filter((/** @type {Json} */ { up }) => up.length > 0);
  const more = disputes.length - MOST_DISPUTES;
  return [
    ...fleet.nodes.map((/** @type {Json} */ node) => nodeRow(node, fleet)),
    ...disputes.slice(0, MOST_DISPUTES).map(disputeRow),
    more > 0 && element('p.faint', `And ${more} more: see gslbctl status --all.`),
  ];
}

/**
 * @param {Json} entry
 * @param {string} now
 * @returns {HTMLElement}
 */
export function eventRow({ at, kind, message, actor }, now) {
  const today = at.slice(0, 10) === now.slice(0, 10);
  const time = element(`time.${toneOf(kind)}`, !today && `${at.slice(5, 10)} `, clock(at));
  time.title = at;
  return element('div.row.brief', time, element('div', message, actor && element('p.note', actor)));
}
