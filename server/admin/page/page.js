import { colourOf, lineChart } from './charts.js';
import { explanationNodes } from './explain.js';
import { byId, clock, element, secondsBetween, show, span } from './markup.js';
import { alarmsOf, drainRow, eventRow, fleetRows, regionCard, serviceRows } from './panels.js';

/** @typedef {Record<string, any>} Json */

const POLL_MS = 2000;
const TIMEOUT_MS = 8000;
const EVENTS = 10;

const filter = /** @type {HTMLInputElement} */ (byId('filter'));
const explainForm = /** @type {HTMLFormElement} */ (byId('explain'));
const signInForm = /** @type {HTMLFormElement} */ (byId('sign-in'));

/** @type {Json | null} */
let latest = null;
let heardAt = 0;

class TokenWanted extends Error {}

/**
 * @param {string} path Relative, so that the page also works behind a proxy that adds a prefix.
 * @returns {Promise<Json>}
 */
async function get(path) {
  const token = sessionStorage.getItem('token');
  const response = await fetch(path, {
    cache: 'no-store',
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => Promise.reject(new Error('no reply')));
  if (response.ok) return response.json();
  const { error = `HTTP ${response.status}` } = await response.json().catch(() => ({}));
  throw [401, 403].includes(response.status) ? new TokenWanted(error) : new Error(error);
}

/**
 * @param {string} id
 * @param {import('./markup.js').Child[]} nodes
 * @param {string} ifNone
 */
function showOr(id, nodes, ifNone) {
  show(id, nodes.length > 0 ? nodes : [element('p.faint', ifNone)]);
}

/**
 * @param {Json} status
 * @param {string} field
 * @param {string} ifNone
 */
function showChart({ recent, regions }, field, ifNone) {
  const id = `${field}-chart`;
  const names = regions.map((/** @type {Json} */ region) => region.name);
  const series = recent.regions.map((/** @type {Json} */ region) =>
    ({ name: region.name, colour: colourOf(names.indexOf(region.name)), values: region[field] }));
  showOr(id, lineChart(recent.at, series, byId(id).clientWidth), ifNone);
}

function showStatus() {
  if (!latest) return;
  const status = latest;
  const alarms = alarmsOf(status);
  document.title = alarms.length > 0 ? `${alarms[0].text} · gslbd` : 'gslbd';
  show('about', [
    `${status.version} · running for ${span(secondsBetween(status.started_at, status.now))} · ` +
    `configuration ${status.generation} · ${status.queries.toLocaleString('en')} queries`]);
  show('alarms', (alarms.length > 0 ? alarms : [{ tone: 'good', text: 'Every region is up.' }])
    .map(({ tone, text }) => element(`p.alarm.${tone}`, text)));
  show('regions', status.regions.map(regionCard));
  showChart(status, 'utilization', 'No load reports yet.');
  showChart(status, 'share', 'No steered answers lately.');
  show('services', serviceRows(status, filter.value));
  showOr('drains', status.drains.map((/** @type {Json} */ drain) => drainRow(drain, status.now)), 'None.');
  byId('fleet-panel').hidden = !status.fleet;
  show('fleet', status.fleet ? fleetRows(status.fleet) : []);
  const name = /** @type {HTMLInputElement} */ (explainForm.elements.namedItem('name'));
  name.defaultValue = status.services[0]?.name ?? '';
}

/** @param {'live' | 'lost' | 'locked'} state */
function showLink(state) {
  show('link', [state]);
  byId('link').className = `badge ${state === 'live' ? 'good' : 'bad'}`;
  document.body.className = state;
  byId('lost').hidden = state !== 'lost';
  signInForm.hidden = state !== 'locked';
  document.querySelector('main')?.toggleAttribute('hidden', !latest || state === 'locked');
}

/** @param {Error} error */
function showFailure(error) {
  if (error instanceof TokenWanted) {
    show('sign-in-note', [sessionStorage.getItem('token')
      ? `Refused: ${error.message}`
      : 'It is in admin.token, in the state directory. This tab forgets it when it closes.']);
    showLink('locked');
    return;
  }
  document.title = 'Lost the server · gslbd';
  show('lost', [
    `Lost the server (${error.message}); still trying.`,
    latest && ` This is how things stood at ${clock(latest.now)} UTC, ` +
      `${span((Date.now() - heardAt) / 1000)} ago.`]);
  showLink('lost');
}

/**
 * The history comes from the disk, and its failure must not hide the status.
 * @param {string} now
 */
async function refreshEvents(now) {
  try {
    const { history } = await get(`v1/history?limit=${EVENTS}`);
    showOr('events', history.map((/** @type {Json} */ entry) => eventRow(entry, now)), 'None.');
  } catch (error) {
    show('events', [element('p.note.bad', `Unavailable: ${/** @type {Error} */ (error).message}`)]);
  }
}

async function refresh() {
  try {
    latest = await get('v1/status');
    heardAt = Date.now();
    showLink('live');
    showStatus();
    await refreshEvents(latest.now);
  } catch (error) {
    showFailure(/** @type {Error} */ (error));
  }
}

// A large or busy server is asked less often, and so is one that nobody is looking at.
async function poll() {
  const began = Date.now();
  await refresh();
  const pause = Math.min(Math.max(POLL_MS, 4 * (Date.now() - began)), TIMEOUT_MS);
  setTimeout(poll, document.hidden ? TIMEOUT_MS : pause);
}

/** @param {SubmitEvent} event */
async function explain(event) {
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(explainForm)].map(([key, value]) => [key, String(value)]));
  try {
    show('explanation', explanationNodes(await get(`v1/explain?${query}`)));
  } catch (error) {
    show('explanation', [element('p.note.bad', /** @type {Error} */ (error).message)]);
  }
}

/** @param {SubmitEvent} event */
function signIn(event) {
  event.preventDefault();
  // A header cannot carry what else a paste may bring along.
  const token = String(new FormData(signInForm).get('token')).replace(/[^!-~]/g, '');
  sessionStorage.setItem('token', token);
  signInForm.reset();
  refresh();
}

explainForm.addEventListener('submit', explain);
signInForm.addEventListener('submit', signIn);
filter.addEventListener('input', showStatus);
addEventListener('resize', showStatus);
poll();
