// In-place page updates. The server renders all HTML, and these attributes add behaviour:
//   data-chart="SPEC"   Draw this Vega-Lite chart at the element's width.
//   data-live="ID…"     On a form: at each change, send it and replace the elements with these ids.
//   data-live-field="NAME"  On that form: only a change of this field sends it.
//   data-reset-on="NAME"    On a field: empty it when the field NAME changes.
//   data-wide-chart="SPEC"  On a static chart: redraw it on a narrow screen, where it would shrink.
//   data-poll="URL"     Replace the element with the one of the same id at URL. If that polls too,
//                       repeat. If URL has no such element, navigate to it.
//   data-confirm="TEXT" On a form: ask for confirmation.
//   data-print          On a button: print the page.
// Every table gets a link that downloads it, unless it is in an element with data-no-download.
"use strict";

const VEGA_URL = document.currentScript.dataset.vega;
const POLL_MS = 300;
const NARROW_PX = 480;
let vegaLoaded;

function loadVega() {
  return (vegaLoaded ??= new Promise((onload) =>
    document.head.append(Object.assign(document.createElement("script"), { src: VEGA_URL, onload })),
  ));
}

async function drawChart(container) {
  await loadVega();
  const spec = JSON.parse(container.dataset.chart);
  const width = container.clientWidth;
  if (!width || container.drawnWidth === width) return;
  container.drawnWidth = width;
  for (const layer of spec.layer ?? []) delete layer.width;
  Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" }, background: null });
  if (width < NARROW_PX) {
    spec.config.legend.columns = 3;
    spec.config.axis.tickCount = 4;
  }
  // The interpreter (ast) needs no eval, which the page's security policy forbids.
  const options = { renderer: "svg", actions: false, ast: true, defaultStyle: false };
  container.embedResult?.finalize();
  container.embedResult = await vegaEmbed(container, spec, options);
  container.classList.add("drawn");
}

const resizeObserver = new ResizeObserver((entries) => entries.forEach((entry) => drawChart(entry.target)));

function showError(text) {
  Object.assign(document.getElementById("request-error"), { textContent: text, hidden: !text });
}

// Return the parsed page at `url`, or show the error and return null.
async function fetchPage(url, options) {
  try {
    const response = await fetch(url, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    showError(response.ok ? "" : (page.getElementById("cause")?.textContent ?? response.statusText));
    return response.ok ? Object.assign(page, { responseUrl: response.url }) : null;
  } catch {
    showError("PSR does not answer. Check that it is still running, then reload this page.");
    return null;
  }
}

function replaceElement(id, page) {
  const [element, replacement] = [document, page].map((root) => root.getElementById(id));
  if (!element) return;
  if (!replacement) return location.assign(page.responseUrl);
  for (const chart of element.querySelectorAll("[data-chart]")) {
    resizeObserver.unobserve(chart);
    chart.embedResult?.finalize();
  }
  const focusedId = element.contains(document.activeElement) && document.activeElement.id;
  // The element itself stays, so that a screen reader announces its new content.
  element.replaceChildren(...replacement.childNodes);
  for (const name of element.getAttributeNames()) if (!replacement.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of replacement.attributes) element.setAttribute(name, value);
  if (focusedId) document.getElementById(focusedId)?.focus();
  initializeElements(element, POLL_MS);
}

function schedulePoll(element, delay) {
  const url = element.dataset.poll;
  const isCurrent = () => element.isConnected && element.dataset.poll === url;
  clearTimeout(element.timer);
  element.timer = setTimeout(async () => {
    const page = isCurrent() && (await fetchPage(url));
    if (page && isCurrent()) replaceElement(element.id, page);
  }, delay);
}

// One request at a time. A change made meanwhile outdates its response, which could overwrite it.
async function submitLiveForm(form) {
  form.isDirty = true;
  if (form.isSubmitting) return;
  form.isSubmitting = true;
  const ids = form.dataset.live.split(" ");
  const setBusy = (state) => ids.forEach((id) => document.getElementById(id)?.setAttribute("aria-busy", state));
  while (form.isDirty && form.checkValidity()) {
    form.isDirty = false;
    setBusy(true);
    const body = new URLSearchParams(new FormData(form));
    const action = form.getAttribute("action") ?? location.pathname;
    const isGet = form.method === "get";
    const page = await (isGet ? fetchPage(`${action}?${body}`) : fetchPage(action, { method: "POST", body }));
    if (form.isDirty) continue;
    if (page && isGet) history.replaceState(null, "", page.responseUrl);
    if (page) ids.forEach((id) => replaceElement(id, page));
  }
  setBusy(false);
  form.isSubmitting = false;
}

function addDownloadLink(table) {
  const link = Object.assign(document.createElement("a"), { textContent: "Download CSV" });
  const url = new URL(location);
  url.hash = "";
  url.searchParams.set("table", [...document.querySelectorAll("table")].indexOf(table) + 1);
  Object.assign(link, { href: url, className: "download" });
  table.closest(".scroll")?.append(link);
}

function initializeElements(root, delay) {
  root.querySelectorAll("[data-chart]").forEach((container) => resizeObserver.observe(container));
  root.querySelectorAll("table:not([data-no-download] *)").forEach(addDownloadLink);
  if (root.dataset.poll) schedulePoll(root, delay);
  root.querySelectorAll("[data-poll]").forEach((element) => schedulePoll(element, delay));
}

document.addEventListener("input", ({ target: { form, name } }) => {
  if (!form?.dataset.live) return;
  for (const field of form.elements) if (name && field.dataset.resetOn === name) field.value = "";
  if (form.isSubmitting || (form.dataset.liveField ?? name) === name) submitLiveForm(form);
});
document.addEventListener("click", ({ target }) => target.closest("[data-print]") && print());
// The second click of a double click would repeat the request, or press a button of the next page.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form) event.preventDefault();
});
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
for (const container of document.querySelectorAll("[data-wide-chart]")) {
  if (container.parentElement.clientWidth >= container.querySelector("svg").width.baseVal.value) continue;
  container.dataset.chart = container.dataset.wideChart;
  container.className = "chart";
}
initializeElements(document.body, 0);
