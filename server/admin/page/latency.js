// Steering by latency: this node's map, and the builder's report of who gains by it.
import { ask } from './api.js';
import { Pager } from './controls.js';
import { byId, count, countryName, element, percent, show, span, table } from './markup.js';
import { keyed } from './patch.js';

/** @typedef {Record<string, any>} Json */

const PERIOD_MS = 30000;

const countryPager = new Pager('latency-countries', 10, showReport);
const networkPager = new Pager('latency-networks', 10, showReport);

/** @type {Json | null} */
let report = null;
let dueAt = 0;

/**
 * @param {Json} gain
 * @returns {HTMLElement}
 */
function gainRow({ network, country, from, to, subnets, share, gain_ms }) {
  const place = countryName(country);
  return keyed(`${network} ${country}`, element('div.row',
    element('div', element('b', network ?? place), network && element('p.note', place)),
    element('div', from ? `From ${from} to ${to}, ${Math.round(gain_ms)} ms quicker` : `To ${to}`,
      element('p.note', `${percent(share)} of the traffic, in ${count(subnets)} ${subnets === 1 ? 'subnet' : 'subnets'}`))));
}

/**
 * @param {Json} found
 * @returns {import('./markup.js').Child[]}
 */
function summaryOf({ in_use, coverage, moved_share, mean_gain_ms, held, regions }) {
  if (coverage.subnets.sampled === 0) return [element('p.faint', 'No samples have arrived.')];
  const levels = ['countries', 'blocks', 'subnets']
    .map((level) => `${level} ${count(coverage[level].measured)} of ${count(coverage[level].sampled)}`);
  return [
    element('p', `Latency ${in_use ? 'moves' : 'would move'} ${percent(moved_share)} of the sampled traffic, and ` +
      `${in_use ? 'gains' : 'gain'} ${mean_gain_ms.toFixed(1)} ms over all of it.`,
    !in_use && ' No service has policy: latency, so no answer has changed.'),
    element('p.note', `${percent(coverage.share)} of that traffic is measured: ${levels.join(', ')}.`,
      held > 0 && ` Moves that wait for more builds to agree: ${count(held)}.`),
    table(['Region', 'Subnets', 'By distance', 'By latency'], regions.map((/** @type {Json} */ region) =>
      [region.name, count(region.subnets), percent(region.share_by_distance), percent(region.share_by_latency)]))];
}

function showReport() {
  if (!report) return;
  show('latency-summary', summaryOf(report));
  show('latency-countries', countryPager.rows(report.countries, gainRow));
  show('latency-networks', networkPager.rows(report.networks, gainRow));
}

/** @param {import('./markup.js').Child} why */
function showNoReport(why) {
  report = null;
  show('latency-summary', [why]);
  for (const id of ['latency-countries', 'latency-networks']) show(id, []);
}

/**
 * @param {Json} latency
 * @returns {string}
 */
function describeMap({ role, map }) {
  const source = { builder: 'This node builds the map', follower: 'The map comes from another node' }[
    /** @type {'builder' | 'follower'} */ (role)] ?? 'The map comes from a file';
  if (!map) return `${source}, and there is none yet.`;
  const age = map.age_s === null ? '' : `, built ${span(map.age_s)} ago`;
  return `${source}: ${map.digest}, with ${count(map.entries)} ${map.entries === 1 ? 'entry' : 'entries'}${age}.`;
}

/** @param {Json | null} latency From the status. */
export async function refreshLatency(latency) {
  byId('latency-panel').hidden = !latency;
  if (!latency) return;
  show('latency-map', [describeMap(latency)]);
  if (latency.role === 'file') return showNoReport(false);
  if (document.hidden || performance.now() < dueAt) return;
  dueAt = performance.now() + PERIOD_MS;
  try {
    report = await ask('v1/latency/report');
    showReport();
  } catch (error) {
    showNoReport(element('p.note.bad', `Unavailable: ${/** @type {Error} */ (error).message}`));
  }
}
