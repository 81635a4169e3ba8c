import { alarmsOf } from './alarms.js';
import { Refusal, TIMEOUT_MS, ask } from './api.js';
import { watchChanges } from './change.js';
import { colourOf, lineChart } from './charts.js';
import { showClusters } from './clusters.js';
import { Pager, onPress, regionOptions } from './controls.js';
import { refreshCountries } from './countries.js';
import { drainRegion, drainService, undrain } from './drains.js';
import { explanationNodes } from './explain.js';
import { refreshLatency } from './latency.js';
import { byId, clock, count, element, secondsBetween, show, span } from './markup.js';
import { disputeRow, drainRow, eventRow, forceUpRow, holdRow, nodeRow, regionCard } from './panels.js';
import { keyed } from './patch.js';
import { refreshRevisions } from './revisions.js';
import { inState, listedIn, rankServices, serviceRow, stateButtons } from './services.js';
import { isSignedIn, showSession, watchSession } from './session.js';
import { changeWeights, weighable, weightRow } from './weights.js';

/** @typedef {Record<string, any>} Json */

const POLL_MS = 2000;
const WHOLE_HISTORY = 20000;

const filter = /** @type {HTMLInputElement} */ (byId('filter'));
const serviceRegion = /** @type {HTMLSelectElement} */ (byId('service-region'));
const eventRegion = /** @type {HTMLSelectElement} */ (byId('event-region'));
const explainForm = /** @type {HTMLFormElement} */ (byId('explain'));
const weightFilter = /** @type {HTMLInputElement} */ (byId('weight-filter'));

const servicePager = new Pager('services', 30, showServices);
const drainPager = new Pager('drains', 10, showStatus);
const overridePager = new Pager('overrides', 10, showStatus);
const weightPager = new Pager('weights', 10, showWeights);
const disputePager = new Pager('fleet', 30, showStatus);
const eventPager = new Pager('events', 10, refreshEvents);

/** @type {Json | null} */
let latest = null;
let heardAt = 0;
let chosenState = '';
/** @type {Promise<Json> | null} The latest request for events. Replies to earlier ones are dropped. */
let eventsAsked = null;
let holdsWholeHistory = false;
let question = '';
let wasSignedIn = false;
// A sign-in or a change begins one out of turn, which the reply to an earlier one must not undo.
let refreshes = 0;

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

/** @param {Json} recent */
function showShareWindow({ share_window_s, step_s, regions }) {
  const seconds = share_window_s.at(-1) ?? 0;
  const answers = regions.flatMap((/** @type {Json} */ region) => region.answers.slice(-seconds / step_s))
    .reduce((/** @type {number} */ sum, /** @type {number} */ more) => sum + more, 0);
  show('share-window', [
    answers > 0 && `Of ${count(answers)} ${answers === 1 ? 'answer' : 'answers'} in the last ${span(seconds)}`]);
}

function showServices() {
  if (!latest) return;
  const { services, now } = latest;
  const entries = rankServices(latest, filter.value, serviceRegion.value);
  show('states', stateButtons(entries, chosenState));
  showOr('services', servicePager.rows(inState(entries, chosenState), (service) => serviceRow(service, now)),
    services.length > 0 ? 'None matches.' : 'None.');
}

function filterServices() {
  servicePager.page = 0;
  showServices();
}

/** @param {Json} status */
function showOverrides({ holds, force_ups, now }) {
  byId('overrides-panel').hidden = holds.length + force_ups.length === 0;
  show('overrides', overridePager.rows([...holds, ...force_ups],
    (order) => ('up_since' in order ? holdRow : forceUpRow)(order, now)));
}

function showWeights() {
  if (!latest) return;
  const all = weighable(latest);
  const wanted = weightFilter.value.trim().toLowerCase();
  byId('weights-panel').hidden = all.length === 0;
  showOr('weights', weightPager.rows(all.filter(({ label }) => `${label}.`.includes(wanted)), weightRow),
    'None matches.');
}

/** @param {Json | null} fleet */
function showFleet(fleet) {
  byId('fleet-panel').hidden = !fleet;
  if (!fleet) return;
  const disputes = fleet.votes.filter((/** @type {Json} */ { up }) => up.length > 0);
  show('fleet', [
    ...fleet.nodes.map((/** @type {Json} */ node) => nodeRow(node, fleet)),
    ...disputePager.rows(disputes, disputeRow)]);
}

function showStatus() {
  if (!latest) return;
  const status = latest;
  const alarms = alarmsOf(status);
  document.title = alarms.length > 0 ? `${alarms[0].text} · gslbd` : 'gslbd';
  show('about', [
    status.version, ` · running for ${span(secondsBetween(status.started_at, status.now))}`,
    ` · generation ${status.generation}`, ` · ${count(status.queries)} queries`]);
  show('alarms', (alarms.length > 0 ? alarms : [{ key: 'none', tone: 'good', text: 'Every region is up.' }])
    .map(({ key, tone, text }) => keyed(key, element(`p.alarm.${tone}`, text))));
  show('regions', status.regions.map(regionCard));
  showChart(status, 'utilization', 'No load reports yet.');
  showChart(status, 'share', 'No steered answers lately.');
  showShareWindow(status.recent);
  const regions = status.regions.map((/** @type {Json} */ { name }) => name);
  for (const { id } of [serviceRegion, eventRegion]) show(id, regionOptions(regions));
  showServices();
  showOr('drains', drainPager.rows(status.drains, (drain) => drainRow(drain, status.now)), 'None.');
  showOverrides(status);
  showWeights();
  showFleet(status.fleet);
  showClusters(status.kubernetes ?? []);
  const name = /** @type {HTMLInputElement} */ (explainForm.elements.namedItem('name'));
  name.defaultValue = status.services[0]?.name ?? '';
}

/** @param {'live' | 'lost' | 'locked'} state */
function showLink(state) {
  show('link', [state]);
  byId('link').className = `badge ${state === 'live' ? 'good' : 'bad'}`;
  document.body.className = state;
  byId('lost').hidden = state !== 'lost';
  document.querySelector('main')?.toggleAttribute('hidden', !latest || state === 'locked');
}

/** @param {Error} error */
function showFailure(error) {
  if (error instanceof Refusal && [401, 403].includes(error.status)) {
    showSession({}, error.message);
    document.title = 'Sign in · gslbd';
    showLink('locked');
    return;
  }
  document.title = 'Lost the server · gslbd';
  show('lost', [
    `Lost the server (${error.message}); still trying.`,
    latest && ` This is how things stood at ${clock(latest.now)}, ` +
      `${span((Date.now() - heardAt) / 1000)} ago.`]);
  showLink('lost');
}

/**
 * The first page is live. The others are read once, so that new events do not push them along.
 * The history comes from the disk, and its failure must not hide the status.
 */
async function refreshEvents() {
  const whole = eventPager.page > 0;
  if (!eventsAsked || !whole || !holdsWholeHistory) {
    const limit = whole ? WHOLE_HISTORY : eventPager.size + 1;
    eventsAsked = ask(`v1/history?${new URLSearchParams({ limit: String(limit), region: eventRegion.value })}`);
    holdsWholeHistory = whole;
  }
  const asked = eventsAsked;
  const { history, error } = await asked.catch((/** @type {Error} */ error) => ({ history: [], error }));
  if (asked !== eventsAsked) return;
  if (error) {
    eventsAsked = null;
    show('events', [element('p.note.bad', `Unavailable: ${error.message}`)]);
  } else {
    showOr('events', eventPager.rows(history, (entry) => eventRow(entry, latest?.now), whole), 'None.');
  }
}

// It is asked again at each update, since it holds only for the state that it was given in.
async function refreshExplanation() {
  const asked = question;
  if (!asked) return;
  const nodes = await ask(`v1/explain?${asked}`).then(explanationNodes,
    (/** @type {Error} */ error) => [element('p.note.bad', error.message)]);
  if (asked === question) show('explanation', nodes);
}

// The token is asked about each time, since a reload may withdraw it or change its rights.
async function refresh() {
  const turn = ++refreshes;
  try {
    const [status, token] = await Promise.all([ask('v1/status'), ask('v1/token')]);
    if (turn !== refreshes) return;
    latest = status;
    heardAt = Date.now();
    showLink('live');
    showSession(token);
    if (isSignedIn() !== wasSignedIn) byId('countries-panel').toggleAttribute('open', isSignedIn());
    wasSignedIn = isSignedIn();
    showStatus();
    // Not waited for, since the report may be coming from a builder that is out of reach.
    refreshLatency(latest.latency);
    await Promise.all([refreshEvents(), refreshExplanation(), refreshRevisions(latest),
      refreshCountries(latest.regions.map((/** @type {Json} */ { name }) => name))]);
  } catch (error) {
    if (turn === refreshes) showFailure(/** @type {Error} */ (error));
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
function explain(event) {
  event.preventDefault();
  question = String(new URLSearchParams([...new FormData(explainForm)].map(([key, value]) => [key, String(value)])));
  refreshExplanation();
}

/**
 * @param {Json[]} list
 * @param {string} key
 * @param {string} value
 * @returns {Json} It is there, since buttons are drawn from the latest status.
 */
function pressed(list, key, value) {
  return /** @type {Json} */ (list.find((item) => item[key] === value));
}

watchSession(refresh);
watchChanges(refresh);
onPress('regions', 'drain', (region) => drainRegion(region, Boolean(latest?.fleet)));
onPress('services', 'drain', (name) =>
  latest && drainService(pressed(listedIn(latest), 'name', name), Boolean(latest.fleet)));
onPress('drains', 'undrain', (id) => {
  const drain = pressed(latest?.drains, 'id', id);
  undrain(drain, latest?.regions.find((/** @type {Json} */ { name }) => name === drain.region));
});
onPress('weights', 'weigh', (path) => latest && changeWeights(pressed(weighable(latest), 'path', path)));
weightFilter.addEventListener('input', showWeights);
explainForm.addEventListener('submit', explain);
filter.addEventListener('input', filterServices);
serviceRegion.addEventListener('change', filterServices);
onPress('states', 'state', (state) => {
  chosenState = state;
  filterServices();
});
eventRegion.addEventListener('change', () => {
  eventPager.page = 0;
  refreshEvents();
});
addEventListener('resize', showStatus);
poll();
