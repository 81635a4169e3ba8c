// The banners at the top of the page.
import { clusterAlarms } from './clusters.js';
import { count, drainedPart, percent, someOf, span, toneOf } from './markup.js';

/** @typedef {Record<string, any>} Json */
/** @typedef {{key: string, tone: string, text: string}} Alarm */

/**
 * @param {Json} region
 * @param {Json[]} owners The shared pools and the services.
 * @returns {string} As in "degraded (3 of 500 endpoints down)".
 */
function healthOf({ name, health, endpoints }, owners) {
  if (health !== 'degraded') return health;
  const out = owners.flatMap((owner) => owner.endpoints)
    .filter((endpoint) => endpoint.region === name && endpoint.health === 'down').length;
  return out > 0 ? `${health} (${count(out)} of ${count(endpoints)} endpoints down)` : health;
}

/**
 * @param {Json} region
 * @param {Json[]} owners
 * @returns {string | false}
 */
function troubleOf(region, owners) {
  const troubles = [
    region.state === 'drained' ? 'drained' : region.drained_percent > 0 && drainedPart(region.drained_percent),
    !['up', 'unused'].includes(region.health) && healthOf(region, owners),
    region.shedding && region.endpoints_serving > 0 && 'shedding load',
  ].filter(Boolean);
  return troubles.length > 0 && `${region.name} is ${troubles.join(' and ')}`;
}

/**
 * @param {Json} status
 * @returns {string | false}
 */
function overloadOf({ regions, all_overloaded }) {
  const over = regions.filter((/** @type {Json} */ { overloaded }) => overloaded)
    .map((/** @type {Json} */ { name, utilization }) => `${name} at ${percent(utilization)}`);
  const what = all_overloaded
    ? 'Every region that serves is over capacity, so steering cannot relieve them'
    : 'Over capacity';
  return over.length > 0 && `${what}: ${someOf(over)}.`;
}

/**
 * @param {Json} status
 * @returns {string[]} One for each reason why load steering leaves regions over their targets.
 */
function restraintsOf({ regions, all_overloaded }) {
  /** @type {Json[]} */
  const restrained = regions.filter((/** @type {Json} */ { restraint }) =>
    restraint && !(all_overloaded && restraint.reason === 'all_over_capacity'));
  return [...new Set(restrained.map(({ restraint }) => restraint.advice))].map((advice) => {
    const alike = restrained.filter(({ restraint }) => restraint.advice === advice);
    const trouble = alike[0].restraint.reason.endsWith('_feed') ? 'Doubtful feed' : 'Left over target';
    return `${trouble}, ${someOf(alike.map(({ name }) => name))}: ${advice}.`;
  });
}

/**
 * @param {Json} status
 * @returns {Alarm[]} What needs attention, the worst first.
 */
export function alarmsOf(status) {
  /** @type {{regions: Json[], pools: Json[], services: Json[]}} */
  const { regions, pools, services } = /** @type {any} */ (status);
  const deadPools = new Set(pools.filter(({ all_down }) => all_down).map(({ name }) => name));
  const dead = [...[...deadPools].map((name) => `pool ${name}`),
    ...services.filter(({ all_down, pool }) => all_down && !deadPools.has(pool)).map(({ name }) => name)];
  const failing = regions.filter(({ brown_out }) => brown_out)
    .map(({ name, error_ratio }) => `${name} fails ${percent(error_ratio)}`);
  const stale = regions.filter(({ feed }) => feed?.stale).map(({ name }) => name);
  const staleAliases = status.aliases.filter((/** @type {Json} */ alias) => alias.stale)
    .map((/** @type {Json} */ { host, family }) => `${host} (${family})`);
  /** @type {(serving: boolean) => string[]} */
  const staleZones = (serving) => status.secondary_zones
    .filter((/** @type {Json} */ zone) => zone.stale && zone.serving === serving)
    .map((/** @type {Json} */ { zone, error }) => `${zone} (${error})`);
  // Only so many are named, and drains must not crowd out failures.
  /** @type {(region: Json) => number} */
  const gravity = ({ health }) => ['warn', 'bad'].indexOf(toneOf(health));
  const owners = [...pools, ...services];
  const troubles = [...regions].sort((a, b) => gravity(b) - gravity(a))
    .map((region) => troubleOf(region, owners)).filter((trouble) => trouble !== false);
  const anyDown = regions.some(({ health }) => toneOf(health) === 'bad');
  /** @type {(orders: Json[], field: string) => string} */
  const namesIn = (orders, field) => someOf([...new Set(orders.map((order) => order[field]))]);
  const reload = status.last_reload;
  const { files } = status;
  return [
    ['dead', 'bad', dead.length > 0 && `No healthy endpoint for ${someOf(dead)}.`],
    ['zones-down', 'bad', staleZones(false).length > 0 && `No usable copy of ${someOf(staleZones(false))}.`],
    ['overload', 'bad', overloadOf(status)],
    ['errors', 'bad', failing.length > 0 && `Failing requests, and still served: ${someOf(failing)}.`],
    ['store', 'bad', !status.store.ok && `Drains cannot be changed: ${status.store.error}`],
    ['last-good', 'bad', files?.last_good.in_use &&
      `Serving the last good configuration, and not the files on disk: ${files.last_good.reason}`],
    ['files-held', 'bad', files?.held_back_count > 0 && someOf(files.held_back)],
    ['reload', 'bad', reload?.applied === false && `The last reload was rejected: ${someOf(reload.errors)}`],
    ['held', 'bad', status.objects?.held_back_count > 0 && `${someOf(status.objects.held_back)}.`],
    ['regions', anyDown ? 'bad' : 'warn', troubles.length > 0 && `${someOf(troubles)}.`],
    ...clusterAlarms(status.kubernetes ?? []),
    ['held', 'warn', status.holds.length > 0 && `Failover held for ${namesIn(status.holds, 'service')}.`],
    ['forced', 'warn', status.force_ups.length > 0 && `Probes overruled in ${namesIn(status.force_ups, 'region')}.`],
    ...restraintsOf(status).map((text) => ['restraint', 'warn', text]),
    ['feeds', 'warn', stale.length > 0 && `Stale load feed: ${someOf(stale)}.`],
    ['zones', 'warn', staleZones(true).length > 0 && `Stale secondary zone: ${someOf(staleZones(true))}.`],
    ['aliases', 'warn', staleAliases.length > 0 && `Stale alias: ${someOf(staleAliases)}.`],
    ...(status.latency?.problems ?? []).map((/** @type {string} */ text) => ['latency', 'warn', `Latency: ${text}.`]),
    ...(status.fleet?.warnings ?? []).map((/** @type {string} */ text) => ['fleet', 'warn', `Fleet: ${text}.`]),
    ...status.notify.filter((/** @type {Json} */ receiver) => receiver.error)
      .map((/** @type {Json} */ { name, error }) => ['notify', 'warn', `Notifications do not reach ${name}: ${error}.`]),
    ['ready', 'warn', !status.ready && 'Not ready: the first probes are not over.'],
    ['lag', 'warn', status.probe_lag_s > 1 && `Probes are ${span(status.probe_lag_s)} behind schedule.`],
    ['copy', 'warn', files?.last_good.error && `The last good configuration is out of date: ${files.last_good.error}`],
    ['files', 'warn', files?.differ && `Not what is running: ${someOf(files.differing)}.`],
    ['restart', 'warn', status.restart_required.length > 0 &&
      `Restart required for ${status.restart_required.join(', ')}.`],
  ].filter(([, , text]) => text).map(([key, tone, text]) => ({ key, tone, text }));
}
