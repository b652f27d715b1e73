// The plan editor. Each edit is sent to the server, which retains and validates it. The projection
// is requested separately, so that a slow one never delays that.
"use strict";

const planForm = document.getElementById("plan-form");
const PROJECTION_IDS = ["plan-caveat", "plan-summary", "projection"];
const PROJECTION_DELAY_MS = 400;
let draftRequest = null;
let isDraftDirty = false;
let isProjecting = false;
let projectionVersion = 0;
let projectionTimer;

const getCell = (row, name) => row.querySelector(`[name=${name}]`);
const parseCell = (row, name) => Number(getCell(row, name).value.replace(",", ".")) || 0;
const isTraining = (row) => ["duration_min", "distance_km", "given_load"].some((name) => parseCell(row, name) > 0);

function updateTotals() {
  for (const week of planForm.querySelectorAll(".plan-week")) {
    const rows = [...week.querySelectorAll(".plan-day .plan-session")];
    for (const row of rows) {
      const isEmpty = [...row.querySelectorAll("label > *")].every((cell) => !cell.value);
      const isOnlyRow = row.parentElement.children.length === 1;
      row.classList.toggle("rest", isEmpty && isOnlyRow);
      row.dataset.category = getCell(row, "category").value;
      getCell(row, "type").placeholder = isEmpty && isOnlyRow ? getCell(row, "type").dataset.empty : "";
    }
    const sessions = rows.filter(isTraining);
    const sumCells = (name) => Math.round(sessions.reduce((sum, row) => sum + parseCell(row, name), 0));
    const totals = [
      [sessions.length, sessions.length === 1 ? "session" : "sessions"],
      [sumCells("duration_min"), "min"],
      [sumCells("distance_km"), "km"],
      [sumCells("given_load"), "load"],
    ];
    week.querySelector("[data-totals]").textContent = totals.filter(([value]) => value).map((total) => total.join(" ")).join(" · ");
  }
}

function showValidation({ messages, status }) {
  planForm.querySelectorAll(".cell-message").forEach((message) => message.remove());
  for (const cell of planForm.querySelectorAll(".editor [aria-describedby]")) {
    cell.removeAttribute("aria-invalid");
    cell.removeAttribute("aria-describedby");
  }
  const rows = planForm.querySelectorAll(".plan-day .plan-session");
  for (const { index, name, kind, text } of messages) {
    const id = `message-${index}-${name}`;
    rows[index].append(Object.assign(document.createElement("p"), { id, className: `cell-message ${kind}`, textContent: text }));
    getCell(rows[index], name).setAttribute("aria-describedby", id);
    if (kind !== "ignored") getCell(rows[index], name).setAttribute("aria-invalid", "true");
    rows[index].closest("details").open = true;
  }
  if (rows.length) document.getElementById("unsaved").textContent = status;
}

// One request at a time. Resolves to whether the server has the form's current content.
async function sendDraft() {
  try {
    while (isDraftDirty) {
      isDraftDirty = false;
      const body = new URLSearchParams(new FormData(planForm));
      const validation = await (await fetch(planForm.dataset.draftUrl, { method: "POST", body })).json();
      if (!isDraftDirty) showValidation(validation);
    }
    showError("");
    scheduleProjection();
    return true;
  } catch {
    isDraftDirty = true;
    showError("PSR did not receive your last change. Keep this page open, and press Save to try again.");
    return false;
  } finally {
    draftRequest = null;
  }
}

function scheduleProjection() {
  clearTimeout(projectionTimer);
  if (document.getElementById("projection")) projectionTimer = setTimeout(updateProjection, PROJECTION_DELAY_MS);
}

async function updateProjection() {
  if (isProjecting) return scheduleProjection();
  isProjecting = true;
  const version = projectionVersion;
  const page = await fetchPage(planForm.dataset.projectionUrl);
  isProjecting = false;
  if (!page?.getElementById("projection") || version !== projectionVersion) return;
  PROJECTION_IDS.forEach((id) => replaceElement(id, page));
  if (document.querySelector("[data-pending]")) scheduleProjection();
}

function handleEdit() {
  updateTotals();
  projectionVersion += 1;
  PROJECTION_IDS.slice(1).forEach((id) => document.getElementById(id)?.setAttribute("aria-busy", true));
  isDraftDirty = true;
  draftRequest ??= sendDraft();
}

// Minutes and kilometres follow each other at the session's speed, until both have been typed.
function updateLinkedCell(row, cell) {
  const otherName = { duration_min: "distance_km", distance_km: "duration_min" }[cell.name];
  if (!otherName) return;
  cell.isTyped = Boolean(cell.value);
  const other = getCell(row, otherName);
  const speed = row.speed || JSON.parse(planForm.dataset.speeds)[getCell(row, "sport").value.trim().toLowerCase()];
  if (other.isTyped || !speed || (otherName === "distance_km" && !row.speed)) return;
  const value = parseCell(row, cell.name);
  if (otherName === "distance_km") other.value = value > 0 ? Number((value * speed).toFixed(1)) : "";
  else if (value > 0) other.value = Math.round(value / speed);
}

function clearExample(row) {
  getCell(row, "example_day").value = "";
  row.querySelector(".cell-example").replaceChildren();
}

function clearRow(row) {
  row.querySelectorAll("label > input, select").forEach((cell) => Object.assign(cell, { value: "", isTyped: false }));
  row.speed = 0;
  clearExample(row);
  return row;
}

function handleButton({ target }) {
  const row = target.closest(".plan-day")?.querySelector(".plan-session:last-child");
  if (target.matches("[data-add]")) {
    if (!row.classList.contains("rest")) row.after(clearRow(row.cloneNode(true)));
    getCell(row.nextElementSibling ?? row, "type").focus();
  } else if (target.matches("[data-remove]")) {
    const removed = target.closest(".plan-session");
    if (removed.parentElement.children.length > 1) removed.remove();
    else clearRow(removed);
  } else return;
  handleEdit();
}

// Repeat a navigation once the server has the last edit.
function deferNavigation(event, navigate) {
  if (!draftRequest || event.defaultPrevented) return;
  event.preventDefault();
  draftRequest.then(navigate);
}

if (planForm) {
  for (const row of planForm.querySelectorAll(".plan-day .plan-session")) {
    row.speed = parseCell(row, "duration_min") && parseCell(row, "distance_km") / parseCell(row, "duration_min");
  }
  updateTotals();
  showValidation(JSON.parse(planForm.dataset.validation));
  if (document.querySelector("[data-pending]")) scheduleProjection();
  planForm.addEventListener("click", handleButton);
  planForm.addEventListener("input", ({ target }) => {
    const row = target.closest(".plan-session");
    if (row) updateLinkedCell(row, target);
    if (row && ["sport", "category"].includes(target.name)) clearExample(row);
    handleEdit();
  });
  document.querySelector("[data-autosubmit]")?.addEventListener("change", ({ target }) => target.form.requestSubmit());
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (link) deferNavigation(event, () => link.click());
  });
  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    deferNavigation(event, () => setTimeout(() => form.requestSubmit(submitter)));
    if (form === planForm && !event.defaultPrevented) isDraftDirty = false;
  });
  addEventListener("beforeunload", (event) => (draftRequest || isDraftDirty) && event.preventDefault());
  addEventListener("beforeprint", () => planForm.querySelectorAll(".plan-week").forEach((week) => (week.open = true)));
}
