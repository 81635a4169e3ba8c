// The Kubernetes clusters of /v1/status, and their objects' problems.
import { Pager } from './controls.js';
import { byId, count, element, show, someOf } from './markup.js';
import { keyed } from './patch.js';

/** @typedef {Record<string, any>} Json */

/** @type {Json[]} */
let latest = [];
const pager = new Pager('clusters', 10, () => showClusters(latest));

/**
 * @param {Json} cluster
 * @returns {HTMLElement}
 */
function clusterRow({ name, region, stale, error, endpoints, kinds, retained_count }) {
  const listing = kinds.some((/** @type {Json} */ { state }) => state === 'listing');
  const badge = stale ? element('span.badge.bad', 'stale')
    : element(`span.badge.${listing ? 'warn' : 'good'}`, listing ? 'listing' : 'watching');
  const objects = kinds.map((/** @type {Json} */ { kind, state, objects: number }) =>
    `${kind} ${state === 'absent' ? state : count(number)}`);
  return keyed(name, element('div.row',
    element('div', element('b', name), ' ', badge, element('p.note', region)),
    element('div', `Endpoints: ${count(endpoints)}`, retained_count > 0 && `, of which ${count(retained_count)} retained`,
      element('p.note', objects.join(', ')), error && element('p.note.bad', error))));
}

/**
 * @param {Json} problem
 * @returns {HTMLElement}
 */
function problemRow({ cluster, object, name, skipped, message }) {
  return keyed([cluster, object, name, message].join(' '), element('div.row',
    element('div', element('b', object), ' ', skipped && element('span.badge.warn', 'skipped'),
      element('p.note', cluster, name && `, ${name}`)),
    element('div', message)));
}

/** @param {Json[]} clusters */
export function showClusters(clusters) {
  latest = clusters;
  byId('clusters-panel').hidden = clusters.length === 0;
  const problems = clusters.flatMap(({ name, problems: its }) =>
    its.map((/** @type {Json} */ problem) => ({ ...problem, cluster: name })));
  const whole = clusters.every((cluster) => cluster.problems.length === cluster.problem_count);
  show('clusters', [...clusters.map(clusterRow), ...pager.rows(problems, problemRow, whole)]);
}

/**
 * @param {Json[]} clusters
 * @returns {(string | false)[][]} A key, a tone and a text for each banner.
 */
export function clusterAlarms(clusters) {
  const retained = clusters.filter(({ retained_count }) => retained_count > 0).map(({ name }) => name);
  const stale = clusters.filter((cluster) => cluster.stale).map(({ name }) => name);
  return [
    ['clusters-retained', 'bad', retained.length > 0 &&
      `Cluster ${someOf(retained)} no longer gives some endpoints, which are retained while their probes pass.`],
    ['clusters', 'warn', stale.length > 0 && `Stale cluster: ${someOf(stale)}.`],
  ];
}
