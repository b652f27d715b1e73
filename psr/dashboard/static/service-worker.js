// Opens Today without a connection, from the copies that today.js caches. It caches nothing itself.
"use strict";

const TODAY_PATH = /^(\/athletes\/\d+)?\/today$/;
const TIMEOUT_MS = 8000;

async function fetchToday(request, path) {
  const live = fetch(request);
  const copy = await caches.match(path, { ignoreVary: true });
  if (!copy) return live;
  const timeout = new Promise((resolve) => setTimeout(resolve, TIMEOUT_MS));
  const response = await Promise.race([live.catch(() => null), timeout]);
  return response && response.status < 500 ? response : copy;
}

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const { request } = event;
  const path = new URL(request.url).pathname;
  if (request.method !== "GET") return;
  if (request.mode === "navigate" && TODAY_PATH.test(path)) event.respondWith(fetchToday(request, path));
  // The URL of a static file changes with its content.
  else if (path.startsWith("/static/"))
    event.respondWith(caches.match(request, { ignoreVary: true }).then((file) => file ?? fetch(request)));
});
