// Turns the address into requests, and finds the cause of an empty result.

import { createLink, getFilters, getParameters, isFlagSet } from "./address.js";
import { callEndpoint } from "./api.js";
import { createElement, formatCount, isolateText } from "./dom.js";

export const PAGE_SIZE = 10;
export const FACET_SIZE = 8;
const MAX_TEXT_CHARS = 100_000;
/** A closed quotation, an operator, a wildcard, or a fuzzy or boosted word. */
const SYNTAX_PATTERN = /"[^"]+"|(^|\s)(AND|OR|NOT)\s+\S|(^|[\s(])[+-][\p{L}"(]|\S\*|^\s*\*|\S[~^]\d/u;

export const listFacetFields = (info) => [
  ...new Set([...Object.keys(info.filters), ...info.number_fields, ...info.date_fields]),
];

function usesSyntax(text, info) {
  const fields = [...info.text_fields, ...listFacetFields(info)];
  const hasField = (word) => fields.some((field) => word.startsWith(`${field}:`));
  return SYNTAX_PATTERN.test(text) || text.split(/[\s(]/).some(hasField);
}

const createTextQuery = (q) => ({ q, syntax: false, prefix: isFlagSet("prefix"), typos: true });

/** The options that decide which documents match, and their scores. */
function createQuery(info) {
  const parameters = getParameters();
  const q = parameters.get("q") ?? "";
  const options = {
    weighting: parameters.get("weighting"),
    filter: parameters.getAll("filter"),
    without: parameters.getAll("without"),
    all: isFlagSet("all"),
  };
  if (parameters.has("id")) return { ...options, id: parameters.get("id") };
  if (!q.trim()) return { ...options, q: "*", syntax: true };
  return { ...options, ...(usesSyntax(q, info) ? { q, syntax: true } : createTextQuery(q)) };
}

const runQuery = (query, options, signal) =>
  callEndpoint("id" in query ? "similar" : "search", { ...query, ...options }, signal);

/** Returns the response for the address, with its `query` and `offset` and any `note` or `cause`. */
export async function fetchResults(info, signal) {
  const getLastOffset = (count) => Math.floor(Math.max(0, Math.min(count, info.max_k) - 1) / PAGE_SIZE) * PAGE_SIZE;
  const facetOptions = { facet: listFacetFields(info), facet_size: Math.min(FACET_SIZE, info.max_k) };
  let query = createQuery(info);
  let offset = Math.max(0, parseInt(getParameters().get("offset")) || 0);
  let results, note, cause;
  if (offset >= info.max_k) offset = getLastOffset(Infinity);
  const fetchPage = (overrides) => {
    const k = Math.min(PAGE_SIZE, info.max_k - offset);
    const sort = getParameters().get("sort");
    const options = { ...facetOptions, k, offset, sort, count: true, snippets: true, explain: true };
    return runQuery(query, { ...options, ...overrides }, signal);
  };

  try {
    results = await fetchPage();
  } catch (error) {
    if (error.status !== 400 || !query.syntax || query.q === "*") throw error;
    query = { ...query, ...createTextQuery(query.q) };
    results = await fetchPage();
    note = [`Searched as plain text: ${error.message}`];
  }
  if (!results.count && query.typos && !(await callEndpoint("analyze", { q: query.q }, signal)).terms.length) {
    cause = ["The query has only stop words or punctuation, which this index leaves out."];
  } else if (query.typos && !query.prefix && (!results.count || results.correction)) {
    // An unknown last word is treated as unfinished before it is treated as misspelt.
    const completed = await fetchPage({ prefix: true });
    if (completed.count && (!results.count || completed.correction !== results.correction)) {
      [query, results] = [{ ...query, prefix: true }, completed];
      if (!results.correction) note ??= ["The last word was searched as a prefix."];
    }
  }
  if (results.count && offset >= results.count) {
    offset = getLastOffset(results.count);
    results = await fetchPage();
  }
  if (results.correction) {
    const link = createElement("a", { href: createLink({ q: results.correction }) }, isolateText(results.correction));
    note ??= ["Including hits for ", link];
  }
  if (!results.count) cause ??= await findCause(query, info, signal);

  // A field's own filters are lifted for its facet, so that its other values stay selectable.
  const widenFacet = async (facet) => {
    const filter = getFilters().filter(({ field }) => field !== facet.field).map(({ text }) => text);
    if (filter.length === query.filter.length) return facet;
    return (await runQuery(query, { ...facetOptions, facet: facet.field, filter, k: 0 }, signal)).facets[0];
  };
  const facets = await Promise.all((results.facets ?? []).map(widenFacet));
  return { ...results, facets, query, offset, note, cause };
}

async function findCause(query, info, signal) {
  if (!info.documents) return ["The index is empty."];
  const cleared = { filter: [], without: [], all: [] };
  if (query.filter.length || query.without.length || query.all) {
    const { count } = await runQuery(query, { ...cleared, all: false, k: 0, count: true }, signal);
    const link = createElement("a", { href: createLink(cleared) }, "Clear them");
    if (count) return [`The filters and options exclude ${formatCount(count, "document")}. `, link];
  }
  if ("id" in query) return ["No other document shares a term with this one."];
  return [query.syntax ? "No document matches this query." : "No document contains these words."];
}

/** Returns the fragments of a hit's text, or undefined if a commit has removed the hit. */
export async function fetchText(query, id) {
  const options = { within: [id], k: 1, fields: false, snippets: true, snippet_chars: MAX_TEXT_CHARS };
  return (await runQuery(query, options)).hits[0]?.snippet;
}
