// Elements are built from nodes and never from markup, so users' text stays text.

/** @typedef {Node | string | false | null} Child */

/**
 * @param {string} kind A tag and its classes, as in "span.badge.good".
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const node = document.createElement(tag);
  node.className = classes.join(' ');
  node.append(...present(children));
  return node;
}

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Content that has not changed is left alone, so that a selection survives an update.
 * @param {string} id
 * @param {Child[]} children
 */
export function show(id, children) {
  const old = byId(id);
  const fresh = /** @type {HTMLElement} */ (old.cloneNode());
  fresh.append(...present(children));
  if (!old.isEqualNode(fresh)) old.replaceChildren(...fresh.childNodes);
}

/**
 * @param {number | null} share
 * @returns {string}
 */
export function percent(share) {
  return share === null ? '–' : `${Math.round(share * 100)}%`;
}

/**
 * @param {number} seconds
 * @returns {string} As in "12s" or "3h 5m".
 */
export function span(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  if (whole < 86400) return `${Math.floor(whole / 3600)}h ${Math.floor((whole % 3600) / 60)}m`;
  return `${Math.floor(whole / 86400)}d ${Math.floor((whole % 86400) / 3600)}h`;
}

/**
 * @param {string} from RFC 3339
 * @param {string} to
 * @returns {number}
 */
export function secondsBetween(from, to) {
  return (Date.parse(to) - Date.parse(from)) / 1000;
}

/**
 * @param {string} time RFC 3339, in UTC
 * @returns {string}
 */
export function clock(time) {
  return time.slice(11, 19);
}

/**
 * @param {string} region
 * @param {string} endpoint
 * @returns {string}
 */
export function endpointLabel(region, endpoint) {
  return region === endpoint ? region : `${region}/${endpoint}`;
}
