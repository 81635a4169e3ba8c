// Measures the way from a visitor to each region, for gslbd's `policy: latency`. See latency.md in
// the manual. It sets and sends no cookie, and tells the regions nothing of the page.
//
//   <script async src="/beacon.js" data-regions="us-east-1 eu-west-1 ap-south-1"
//           data-url="https://{region}.rtt.example.com/gslbd-beacon"></script>
//
// data-share    The share of page views that measure (0.01).
// data-report   Where to post the browser's own timings. Without it the regions do the timing.
(() => {
  'use strict';

  const MOST_REGIONS = 6;
  const TIMEOUT_MS = 5000;
  const PRIVATELY = { cache: 'no-store', credentials: 'omit', referrerPolicy: 'no-referrer' };

  const { regions = '', url = '', share = '0.01', report } = document.currentScript.dataset;

  // In a random order, so that no region always meets the page's own downloads.
  function chooseRegions() {
    return regions.split(/[\s,]+/).filter(Boolean)
      .map((name) => ({ name, lot: Math.random() }))
      .sort((a, b) => a.lot - b.lot)
      .slice(0, MOST_REGIONS)
      .map(({ name }) => name);
  }

  async function visit(address) {
    const response = await fetch(address, { ...PRIVATELY, signal: AbortSignal.timeout(TIMEOUT_MS) });
    // An error page or a redirect may have come from anywhere.
    if (!response.ok || response.redirected) throw new Error('not the region');
    await response.arrayBuffer();
  }

  // The first visit pays for DNS, TCP and TLS, so the second takes one round trip. An observer gets
  // its entry even if the page has filled the browser's buffer of them.
  async function time(address) {
    await visit(address);
    const again = new URL(address, location.href);
    again.searchParams.set('again', '');
    let observer;
    const entry = new Promise((resolve) => {
      observer = new PerformanceObserver((list) => list.getEntriesByName(again.href).forEach(resolve));
      observer.observe({ type: 'resource' });
      setTimeout(resolve, TIMEOUT_MS, {});
    });
    try {
      await visit(again.href);
      const { requestStart, responseStart } = await entry;
      if (!requestStart) throw new Error('no Timing-Allow-Origin');
      return responseStart - requestStart;
    } finally {
      observer.disconnect();
    }
  }

  async function measure() {
    const timings = new URLSearchParams();
    for (const region of chooseRegions()) {
      const address = url.replaceAll('{region}', region);
      try {
        if (report) {
          timings.set(region, (await time(address)).toFixed(1));
        } else {
          await visit(address);
        }
      } catch (error) {
        console.debug(`gslbd beacon: ${region}: ${error.message}`);
      }
    }
    if (String(timings) === '') return;
    const address = Object.assign(new URL(report, location.href), { search: timings });
    await fetch(address, { ...PRIVATELY, method: 'POST', keepalive: true }).catch(() => {});
  }

  if (!url.includes('{region}') || regions.trim() === '') {
    console.error('gslbd beacon: it needs data-regions, and a data-url with {region} in it');
  } else if (Math.random() < Number(share) && !navigator.connection?.saveData) {
    if (document.readyState === 'complete') measure();
    else addEventListener('load', measure, { once: true });
  }
})();
