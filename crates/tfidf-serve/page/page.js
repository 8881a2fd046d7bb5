// The controller: events change the address, and `showResults` renders the address.

import { createLink, getParameters } from "./address.js";
import { callEndpoint } from "./api.js";
import { createFormControls, createFormLink, fillChoices, fillForm } from "./controls.js";
import { formatCount, getElement, getFocusKey, isolateText, renderError, restoreFocus } from "./dom.js";
import { createFilterControls, renderActiveFilters, renderFacets } from "./facets.js";
import { listHitButtons, listOpenIds, renderHits } from "./hits.js";
import { PAGE_SIZE, fetchResults, listFacetFields } from "./search.js";

const DEBOUNCE_MS = 80;
const BUSY_DELAY_MS = 250;
const INFO_RETRY_MS = 1000;

const queryInput = getElement("q");
/** The latest response of /info. */
let info;
/** The controller of the search in progress, if there is one. */
let activeSearch;
/** The address of text that was typed but not yet searched, with its timer. */
let debounced;
/** Whether the current history entry is a query being typed, which the next keystroke replaces. */
let isDraft = false;
/** The keys pressed while hits were loading: the `rank` to focus, and whether to open that hit. */
let queuedKeys;

/** Fetches /info, and rebuilds the controls if the index's fields or weightings have changed. */
async function refreshInfo(signal) {
  const describeControls = (info) => JSON.stringify([info.weightings, info.filters, listFacetFields(info)]);
  const previous = info;
  info = await callEndpoint("info", null, signal);
  const size = [formatCount(info.documents, "document"), formatCount(info.terms, "term")];
  getElement("corpus").textContent = [info.label, ...size].filter(Boolean).join(" · ");
  const hasChanged = !previous || describeControls(previous) !== describeControls(info);
  if (hasChanged) {
    const focusKey = getFocusKey();
    createFormControls(info);
    createFilterControls(info, navigate);
    fillChoices();
    restoreFocus(focusKey);
  }
  return hasChanged;
}

function clearResults() {
  for (const id of ["hits", "status", "error"]) getElement(id).replaceChildren();
  for (const id of ["note", "empty", "previous", "next"]) getElement(id).hidden = true;
}

function setLocked(isLocked) {
  getElement("unlock").hidden = !isLocked;
  for (const id of ["search", "columns"]) getElement(id).hidden = isLocked;
  if (isLocked) getElement("token").select();
}

function renderFailure(error) {
  clearResults();
  if (error.status !== 401) {
    const canRetry = !(error.status < 500);
    getElement("error").append(renderError(error.message, canRetry && (() => showResults())));
    return;
  }
  setLocked(true);
  if (sessionStorage.getItem("token")) getElement("error").append(renderError("That is not this server's token."));
}

function renderResults(results, openIds) {
  const { hits, count, micros, query, offset, note, cause } = results;
  clearResults();
  renderHits(results, info, openIds);
  renderFacets(results.facets);

  const end = offset + hits.length;
  const range = hits.length && hits.length < count ? `${offset + 1}–${end} of ` : "";
  const time = micros < 1000 ? `${micros} µs` : `${(micros / 1000).toFixed(1)} ms`;
  const subject = "id" in query ? [" similar to ", isolateText(query.id)] : [];
  getElement("status").append(range + formatCount(count, query.q === "*" ? "document" : "hit"), ...subject, ` in ${time}`);
  getElement("note").replaceChildren(...(note ?? []));
  getElement("cause").replaceChildren(...(cause ?? []));
  getElement("note").hidden = !note;
  getElement("empty").hidden = !cause;

  Object.assign(getElement("previous"), {
    href: createLink({ offset: offset > PAGE_SIZE ? offset - PAGE_SIZE : [] }),
    hidden: !offset || !count,
  });
  Object.assign(getElement("next"), { href: createLink({ offset: end }), hidden: end >= Math.min(count, info.max_k) });
}

/** Searches for the address. `view` restores the open hits, the focus and the scroll position. */
async function showResults(view = {}) {
  activeSearch?.abort();
  const { signal } = (activeSearch = new AbortController());
  const parameters = getParameters();
  const subject = parameters.has("id") ? `Similar to ${parameters.get("id")}` : parameters.get("q")?.trim();
  document.title = subject ? `${subject} · tfidf` : "tfidf";
  renderActiveFilters();
  const busyTimer = setTimeout(() => {
    getElement("results").ariaBusy = "true";
    getElement("status").textContent = "Searching…";
  }, BUSY_DELAY_MS);

  const hadInfo = Boolean(info);
  let results;
  try {
    if (!hadInfo) await refreshInfo(signal);
    results = await fetchResults(info, signal);
    signal.throwIfAborted();
    const focusKey = view.focusKey ?? getFocusKey();
    renderResults(results, view.openIds);
    restoreFocus(focusKey);
    if ("scrollY" in view) scrollTo(0, view.scrollY);
    if (queuedKeys) focusHit(Math.min(queuedKeys.rank, results.hits.length - 1), queuedKeys.shouldOpen);
  } catch (error) {
    if (signal.aborted) return;
    renderFailure(error);
    if (!info && !(error.status < 500)) setTimeout(() => info || activeSearch || showResults(view), INFO_RETRY_MS);
  } finally {
    clearTimeout(busyTimer);
  }
  getElement("results").ariaBusy = activeSearch = queuedKeys = null;

  // A commit may have changed the index since the last /info. The next search reports any failure.
  const fields = hadInfo && String(listFacetFields(info));
  if (!hadInfo || !(await refreshInfo().catch(() => false)) || activeSearch) return;
  if (results && fields === String(listFacetFields(info))) renderFacets(results.facets);
  else showResults();
}

function cancelDebounce() {
  clearTimeout(debounced?.timer);
  debounced = null;
}

function navigate(href, { draft = false, view } = {}) {
  cancelDebounce();
  const isCurrent = new URL(href, location).search === location.search;
  if (isCurrent || (isDraft && draft)) {
    history.replaceState(null, "", href);
  } else {
    history.replaceState({ openIds: listOpenIds(), focusKey: getFocusKey(), scrollY }, "");
    history.pushState(null, "", href);
  }
  isDraft = draft && (isDraft || !isCurrent);
  showResults(view);
}

function flushDebounce() {
  if (debounced) navigate(debounced.href, { draft: true });
}

function focusHit(rank, shouldOpen) {
  const button = listHitButtons()[rank];
  button?.focus({ preventScroll: true });
  button?.closest(".hit").scrollIntoView({ block: "nearest" });
  if (shouldOpen) button?.click();
}

getElement("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", getElement("token").value.trim());
  setLocked(false);
  queryInput.focus();
  showResults();
});

// Submitting ends the last word, so it is no longer a prefix.
getElement("search").addEventListener("submit", (event) => {
  event.preventDefault();
  navigate(createFormLink({ prefix: [] }), { draft: isDraft });
  isDraft = false;
});

getElement("search").addEventListener("input", ({ target }) => {
  if (target.matches("select, [type=radio], [type=checkbox]")) return navigate(createFormLink());
  cancelDebounce();
  queuedKeys = null;
  const changes = target === queryInput ? { prefix: /\S$/.test(target.value) ? "true" : [] } : {};
  debounced = { href: createFormLink(changes), timer: setTimeout(flushDebounce, DEBOUNCE_MS) };
});

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("main a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  anchor.focus({ preventScroll: true });
  queuedKeys = { rank: 0 };
  navigate(anchor.href, { view: { scrollY: 0 } });
  fillForm();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const isInQuery = target === queryInput || target === document.body;
  if (key === "/" && !target.matches("input:not([type=radio], [type=checkbox])")) {
    queryInput.focus();
    queryInput.select();
  } else if (key === "Enter" && isInQuery && queuedKeys?.rank >= 0) {
    queuedKeys.shouldOpen = true;
  } else if (step && isInQuery && (debounced || activeSearch)) {
    queuedKeys = { rank: Math.max(-1, (queuedKeys?.rank ?? -1) + step) };
    flushDebounce();
  } else if (step && (isInQuery || target.matches(".open, .similar"))) {
    const rank = listHitButtons().indexOf(target.closest(".hit")?.querySelector(".open")) + step;
    if (rank < 0) queryInput.focus();
    else focusHit(rank);
  } else {
    return;
  }
  event.preventDefault();
});

addEventListener("popstate", ({ state }) => {
  cancelDebounce();
  isDraft = false;
  queuedKeys = null;
  fillForm();
  showResults(state ?? {});
});

// On a wide screen the filters are a sidebar, and on a narrow one they collapse.
const wideScreen = matchMedia("(min-width: 52rem)");
wideScreen.onchange = () => (getElement("filters").open = wideScreen.matches);
wideScreen.onchange();

history.scrollRestoration = "manual";
fillForm();
if (!location.search) queryInput.focus();
showResults();
