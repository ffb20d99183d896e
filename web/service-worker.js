// Keeps the whole site, so that it works offline after the first visit.
// @ts-nocheck: a service worker's types cannot share a project with the page's.
// The build defines SITE above this text, as { version: string, files: string[] }.

// Other copies of the site may share this origin.
const PREFIX = `silscope ${registration.scope} `;
const CACHE = PREFIX + SITE.version;

/** @returns {Promise<void>} */
async function keepSite() {
  const cache = await caches.open(CACHE);
  await cache.addAll(SITE.files.map((file) => new Request(file, { cache: "no-cache" })));
}

/** @returns {Promise<void>} */
async function dropOlderSites() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

/**
 * The page itself comes from the network while there is one, so that a new release shows at once.
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function answer(request) {
  const kept = (wanted) => caches.match(wanted, { cacheName: CACHE, ignoreVary: true });
  if (request.mode === "navigate") return fetch(request).catch(() => kept("index.html"));
  return (await kept(request)) ?? fetch(request);
}

addEventListener("install", (event) => event.waitUntil(keepSite()));
addEventListener("activate", (event) => event.waitUntil(dropOlderSites()));
addEventListener("fetch", (event) => event.respondWith(answer(event.request)));
