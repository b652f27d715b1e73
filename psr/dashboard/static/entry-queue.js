// Keeps each entry of Today in localStorage, and resends it until the server confirms its key.
// A page lists and sends only the entries of its own user. psr/dashboard/entry_queue.py receives them.
"use strict";

const { userKey, assetVersion } = document.currentScript.dataset;
const CACHE_NAME = `${userKey} ${assetVersion}`;
const STORAGE_PREFIX = `entry ${userKey} `;
const SEND_TIMEOUT_MS = 10_000;
const RETRY_INTERVAL_MS = 30_000;
const STATUS_TEXTS = {
  unreachable: "Kept on this device. It is saved once PSR can be reached.",
  signedOut: "Kept on this device. It is saved once you are signed in again.",
  rejected: "Not saved: it needs a look.",
};
const statuses = new Map();
let isSending = false;
let isFlushRequested = false;
let hasUnsavedInput = false;

function listEntries() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(STORAGE_PREFIX));
  return names.map((name) => JSON.parse(localStorage[name])).sort((a, b) => a.sequence - b.sequence);
}

function queueEntry(url, fields, summary) {
  const key = crypto.getRandomValues(new BigUint64Array(2)).join("-");
  const sequence = (listEntries().at(-1)?.sequence ?? 0) + 1; // The clock can repeat or go back.
  const entry = { key, url, fields, summary, sequence, madeAtMs: Date.now() };
  localStorage[STORAGE_PREFIX + key] = JSON.stringify(entry);
  return entry;
}

function dequeueEntry(key) {
  localStorage.removeItem(STORAGE_PREFIX + key);
}

function getEntryFields(entry, isDelayed) {
  return { ...entry.fields, entry_key: entry.key, user_key: userKey, ...(isDelayed && { made_at_ms: entry.madeAtMs }) };
}

// Send `entry`, and record its status. Return the URL of its day if it is saved.
async function sendEntry(entry, isDelayed) {
  statuses.set(entry.key, "unreachable");
  try {
    const response = await fetch(entry.url, {
      method: "POST",
      body: new URLSearchParams(getEntryFields(entry, isDelayed)),
      headers: { Accept: "application/json" },
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    });
    if (response.status === 401) statuses.set(entry.key, "signedOut");
    else if (response.status >= 400 && response.status < 500) statuses.set(entry.key, "rejected");
    else {
      const { saved, url } = await response.json();
      if (saved !== entry.key) return;
      dequeueEntry(entry.key);
      return url;
    }
  } catch {
    // The network failed, or something other than PSR answered, such as a Wi-Fi login page.
  }
}

// Post `entry` as a form. The resulting page shows it with the reason, and takes it off the queue.
function reviewEntry(entry, isDelayed) {
  const form = Object.assign(document.createElement("form"), { method: "post", action: entry.url, hidden: true });
  for (const [name, value] of Object.entries(getEntryFields(entry, isDelayed)))
    form.append(Object.assign(document.createElement("input"), { name, value }));
  document.body.appendChild(form).submit();
}

function renderEntry(entry) {
  const item = document.getElementById("queued-entry").content.cloneNode(true);
  const status = statuses.get(entry.key) ?? "unreachable";
  const time = new Date(entry.madeAtMs).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  item.querySelector("strong").textContent = entry.summary;
  item.querySelector("span").textContent = `${time}. ${STATUS_TEXTS[status]}`;
  for (const control of item.querySelectorAll("[data-status]")) control.hidden = control.dataset.status !== status;
  item.querySelector("[name=review]").onclick = () => reviewEntry(entry, true);
  item.querySelector("[name=discard]").onclick = () => {
    if (confirm("Discard this entry?")) dequeueEntry(entry.key);
    renderQueue();
  };
  return item;
}

function renderQueue() {
  document.getElementById("entry-queue")?.replaceChildren(...listEntries().map(renderEntry));
}

// Send the entries in the order in which they were made, then show the result if the page is Today.
async function flushQueue() {
  if (isSending) return void (isFlushRequested = true);
  [isSending, isFlushRequested] = [true, false];
  let isAnySaved = false;
  for (const entry of listEntries()) {
    if (await sendEntry(entry, true)) isAnySaved = true;
    else if (statuses.get(entry.key) !== "rejected") break;
  }
  isSending = false;
  renderQueue();
  if (isAnySaved && !hasUnsavedInput && location.pathname.endsWith("/today")) location.reload();
  else if (isFlushRequested) flushQueue();
}

// The Cache API exists only over HTTPS and on localhost.
async function deleteCaches(retainedName) {
  for (const name of (await window.caches?.keys()) ?? []) if (name !== retainedName) await caches.delete(name);
}

// The sign-in page has no user, so it deletes every copy of Today.
deleteCaches(CACHE_NAME);
document.addEventListener("submit", ({ target }) => target.matches("[action='/logout']") && deleteCaches());
document.addEventListener("input", () => (hasUnsavedInput = true));
if (userKey) {
  dequeueEntry(document.querySelector("[data-rejected-entry]")?.dataset.rejectedEntry);
  renderQueue();
  flushQueue();
  addEventListener("online", flushQueue);
  document.addEventListener("visibilitychange", flushQueue);
  setInterval(flushQueue, RETRY_INTERVAL_MS);
}
