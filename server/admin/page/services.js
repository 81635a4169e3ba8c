// The services, the most troubled first, with their counts and filters.
import { button } from './controls.js';
import { count, drainedPart, element, endpointLabel, percent, secondsBetween, span, toneOf } from './markup.js';
import { keyed } from './patch.js';

/** @typedef {Record<string, any>} Json */
/** @typedef {{service: Json, counts: number[]}} Entry How often it is in each of STATES. */

// The worst first. What an operator has done on purpose comes after what has gone wrong.
const STATES = ['no healthy endpoint', 'down', 'ejected', 'degraded', 'failing', 'unprobed',
  'drained and unhealthy', 'drained', 'warming up', 'up'];

/**
 * @param {Json} endpoint
 * @returns {string[]} Of STATES; none if all is well.
 */
function troublesOf({ state, health, drained_percent, slow_start }) {
  return [
    health !== 'up' && (state === 'drained' ? 'drained and unhealthy' : health),
    drained_percent > 0 && 'drained',
    slow_start !== null && 'warming up',
  ].filter(Boolean);
}

/**
 * @param {Json} service
 * @param {Json[]} endpoints Those of it that count.
 * @returns {Entry}
 */
function entryOf(service, endpoints) {
  const troubles = endpoints.flatMap(troublesOf);
  if (service.all_down) troubles.push('no healthy endpoint');
  if (troubles.length === 0) troubles.push('up');
  return { service, counts: STATES.map((state) => troubles.filter((one) => one === state).length) };
}

/**
 * @param {Json} service
 * @param {string} text In lower case.
 * @returns {boolean}
 */
function mentions({ name, endpoints }, text) {
  return `${name}.`.includes(text) || endpoints.some((/** @type {Json} */ { cname, addresses }) =>
    (cname && `${cname}.`.includes(text)) || addresses.includes(text));
}

/**
 * @param {Json[]} services
 * @param {string} text Part of a name or of an alias, or an address.
 * @param {string} region Unless it is empty, only the endpoints there are ranked and counted.
 * @returns {Entry[]}
 */
export function rankServices(services, text, region) {
  const wanted = text.trim().toLowerCase();
  const entries = services.filter((service) => mentions(service, wanted)).flatMap((service) => {
    const endpoints = service.endpoints.filter((/** @type {Json} */ one) => !region || one.region === region);
    return endpoints.length > 0 ? [entryOf(service, endpoints)] : [];
  });
  return entries.sort((a, b) => b.counts.map((times, index) => times - a.counts[index]).find(Boolean) ?? 0);
}

/**
 * @param {Entry[]} entries
 * @param {string} state
 * @returns {Json[]} Their services.
 */
export function inState(entries, state) {
  const index = STATES.indexOf(state);
  return entries.filter(({ counts }) => !state || counts[index] > 0).map(({ service }) => service);
}

/**
 * @param {Entry[]} entries
 * @param {string} chosen It stays when none is left in it, since it is why the list is empty.
 * @returns {HTMLElement[]}
 */
export function stateButtons(entries, chosen) {
  return ['', ...STATES].flatMap((state) => {
    const services = inState(entries, state).length;
    if (state && state !== chosen && services === 0) return [];
    const node = button('state', state, `${count(services)} ${state || 'in all'}`);
    node.classList.add(state ? toneOf(state) : 'plain');
    node.setAttribute('aria-pressed', String(state === chosen));
    return [node];
  });
}

/**
 * @param {Json} endpoint
 * @returns {HTMLElement}
 */
function endpointBadge({ region, name, state, health, drained_percent, slow_start }) {
  const words = [
    state === 'drained' ? state : drained_percent > 0 && drainedPart(drained_percent),
    health !== 'up' && health,
    slow_start !== null && `warming up, at ${percent(slow_start)}`,
  ].filter(Boolean);
  const tone = health === 'up' && words.length > 0 ? 'warn' : toneOf(health);
  const label = endpointLabel(region, name);
  return keyed(label, element(`span.badge.${tone}`, `${label} ${words.join(', ') || 'up'}`));
}

/**
 * @param {Json} service
 * @param {string} now
 * @returns {HTMLElement}
 */
export function serviceRow(service, now) {
  /** @type {Json[]} */
  const endpoints = service.endpoints;
  const reasons = endpoints.filter(({ reason }) => reason).map(({ region, name, since, reason }) =>
    keyed(endpointLabel(region, name), element('p.note', endpointLabel(region, name),
      since && `, for ${span(secondsBetween(since, now))}`, `: ${reason}`)));
  return keyed(service.name, element('div.row',
    element('div', element('b', service.name), element('p.note', `${service.policy}, TTL ${service.ttl_s}s`),
      service.all_down && element('p.note.bad', 'No healthy endpoint')),
    element('div', ...endpoints.map(endpointBadge), ...reasons)));
}
