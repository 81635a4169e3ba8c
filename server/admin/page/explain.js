import { count, element, endpointLabel } from './markup.js';
import { keyed } from './patch.js';

/** @typedef {Record<string, any>} Json */

/**
 * @param {Json} location
 * @returns {string}
 */
function describeLocation({ by, asn, country, subdivisions, latitude, longitude, network }) {
  if (by === 'not_needed') return 'This policy does not go by place';
  if (by === 'nothing') return 'Nowhere';
  const place = `${subdivisions.join(', ') || country || 'At'} ${latitude}, ${longitude}`;
  return (network ? `${place}, by its ${by} in ${network}` : `By its ${by}`) + (asn ? `, AS${asn}` : '');
}

/**
 * @param {string} label
 * @param {...import('./markup.js').Child} content
 * @returns {HTMLElement}
 */
function fact(label, ...content) {
  return keyed(label, element('div.row.brief', element('span.faint', label), element('div', ...content)));
}

/**
 * @param {Json} rule
 * @returns {HTMLElement}
 */
function ruleFact({ kind, match, strict, regions }) {
  const clients = kind === 'default' ? match : `${kind} ${match}`;
  return fact('Rule', `${clients} ${strict ? 'may only use' : 'prefers'} ${regions.join(', ')}`);
}

/**
 * @param {Json} step
 * @param {number} index
 * @returns {HTMLElement}
 */
function rankFact({ region, endpoint, distance_km, bias_km, chosen, reason, votes }, index) {
  const bias = bias_km ? ` ${bias_km > 0 ? '-' : '+'} ${count(Math.abs(bias_km))}` : '';
  return fact(`Choice ${index + 1}`,
    endpointLabel(region, endpoint),
    distance_km !== null && element('span.faint', ` ${count(distance_km)}${bias} km`),
    ' ', chosen && element('span.badge.good', 'chosen'),
    reason && element('p.note.warn', reason),
    ...votes.map((/** @type {Json} */ { address, up, down }) =>
      element('p.note', `Votes${address ? ` on ${address}` : ''}: ${up} up, ${down} down`)));
}

/**
 * @param {Json} explanation From /v1/explain.
 * @returns {Node[]}
 */
export function explanationNodes({ name, type, client, summary, rcode, answer, ttl, scope, steering, kubernetes }) {
  const outcome = answer.length > 0 ? `${answer.join(', ')} (TTL ${ttl}s, scope /${scope})` : rcode;
  const nodes = [
    element('p', element('b', `${summary[0].toUpperCase()}${summary.slice(1)}.`)),
    fact('Question', `${name} ${type}`, client && ` for ${client}`),
    fact('Answer', outcome),
  ];
  if (kubernetes?.length > 0) {
    nodes.push(fact('Kubernetes', ...kubernetes.map((/** @type {string} */ text) => element('p.note', text))));
  }
  if (!steering) return nodes;
  return [
    ...nodes,
    fact('Located', describeLocation(steering.location)),
    ...steering.rules.map(ruleFact),
    ...steering.ranking.map(rankFact),
  ];
}
