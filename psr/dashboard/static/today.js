// Sends Today's forms through the queue of entry-queue.js, and caches the page for use offline.
"use strict";

const isOfflineCopy = "offlineCopy" in document.currentScript.dataset;
const loadDate = new Date().toDateString();
const READING_PREFIX = "reading:";
let isSubmitting = false;

// The copies have the questions, but no stored session or reading.
async function cacheOfflineCopies() {
  await navigator.serviceWorker.register("/static/service-worker.js", { scope: "/" });
  const cache = await caches.open(CACHE_NAME);
  const files = document.querySelectorAll("link[rel=stylesheet], link[rel=icon], script[src]");
  await cache.addAll([...files].map((file) => file.src ?? file.href));
  for (const path of new Set([location.pathname.replace(/(?<=\/today).*/, ""), "/today"])) {
    const response = await fetch(`${path}?offline_user=${userKey}`, { redirect: "error" });
    if (response.ok) await cache.put(path, response);
  }
}

// Return the entry in `fields` as text, or "" if it is incomplete.
function summarizeEntry(fields) {
  const duration = fields.other?.trim() || fields.duration;
  if (fields.session) return `RPE ${fields.intensity}`;
  if ("ticket" in fields) return duration && fields.intensity ? `${duration} min, RPE ${fields.intensity}` : "";
  return Object.keys(fields)
    .filter((name) => name.startsWith(READING_PREFIX) && fields[name] !== fields[`was_${name}`])
    .map((name) => `${name.slice(READING_PREFIX.length).replaceAll("_", " ")} ${fields[name] || "deleted"}`)
    .join(", ");
}

// Prepare `form`, whose `fields` are queued, for a further entry.
function resetForm(form, fields) {
  if ("ticket" in fields) {
    form.reset();
    form.elements.ticket.value = "";
  }
  for (const [name, value] of Object.entries(fields))
    if (`was_${name}` in fields) form.elements[`was_${name}`].value = value;
  hasUnsavedInput = false;
}

async function submitEntry(form, submitter) {
  const fields = Object.fromEntries(new FormData(form, submitter));
  const summary = summarizeEntry(fields);
  showError(summary ? "" : form.dataset.incomplete);
  if (!summary || isSubmitting) return;
  const isBehindOthers = listEntries().some(({ key }) => statuses.get(key) !== "rejected");
  const entry = queueEntry(form.getAttribute("action"), fields, `${form.dataset.athlete}: ${summary}`);
  if (!isOfflineCopy && !isBehindOthers) {
    isSubmitting = isSending = true;
    form.ariaBusy = true;
    const url = await sendEntry(entry, false);
    if (url) return location.assign(url);
    if (statuses.get(entry.key) === "rejected") return reviewEntry(entry, false);
    form.ariaBusy = isSubmitting = isSending = false;
  }
  resetForm(form, fields);
  renderQueue();
  scrollTo(0, 0);
  if (isOfflineCopy || isBehindOthers) flushQueue();
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.athlete) return;
  event.preventDefault();
  submitEntry(event.target, event.submitter);
});
document.addEventListener("input", ({ target }) => {
  // The duration is either a radio button or free text. Input in one clears the other.
  if (target.name === "duration") target.form.elements.other.value = "";
  if (target.name === "other") target.form.elements.duration.forEach((choice) => (choice.checked = false));
  // Offline, the server would reject a value only much later. Text such as 7:30 is left to it.
  const [value, { minimum, maximum }] = [parseFloat(target.value.replace(",", ".")), target.dataset];
  const bound = value < minimum ? `lowest answer is ${minimum}` : value > maximum ? `highest answer is ${maximum}` : "";
  target.setCustomValidity(bound && /^-?[\d.,]+$/.test(target.value) ? `The ${bound}.` : "");
});
// An installed app resumes with the page of the day on which it was last used.
document.addEventListener("visibilitychange", () => {
  const isOutdated = isOfflineCopy || new Date().toDateString() !== loadDate;
  if (!document.hidden && isOutdated && !hasUnsavedInput && navigator.serviceWorker?.controller) location.reload();
});
// Back can restore the page as it was while it sent an entry.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
if (!isOfflineCopy && navigator.serviceWorker) cacheOfflineCopies().catch(() => {});
