// Renders the parts of a score: the colour of each term, the bar, and the table of factors.

import { createElement, formatCount, formatScore, isolateText } from "./dom.js";

const COLOR_COUNT = 7;
const MAX_TABLE_ROWS = 12;

/** The term of each colour. A term keeps its colour while the query is edited. */
let palette = Array(COLOR_COUNT).fill(null);

/** Gives colours to the terms that contribute the most to `hits`. */
export function assignColors(hits) {
  const totals = new Map();
  for (const { term, contribution } of hits.flatMap((hit) => hit.terms)) {
    totals.set(term, (totals.get(term) ?? 0) + contribution);
  }
  const topTerms = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a)).slice(0, COLOR_COUNT);
  const unassigned = topTerms.filter((term) => !palette.includes(term));
  palette = palette.map((term) => (topTerms.includes(term) ? term : (unassigned.shift() ?? null)));
}

/** Class `c0` is the grey of the terms that have no colour. */
export const getColorClass = (term) => `c${palette.indexOf(term) + 1}`;

/** Replaces the terms that `isListed` rejects, if there are several, by one entry with their sum. */
function groupMinorTerms(terms, isListed) {
  const minor = terms.filter((term, rank) => !isListed(term, rank));
  if (minor.length < 2) return terms;
  const contribution = minor.reduce((sum, term) => sum + term.contribution, 0);
  return [...terms.filter(isListed), { label: formatCount(minor.length, "other"), contribution }];
}

/** Fills a hit's bar and its legend. A bar for `maxScore` has the full width. */
export function renderBar(bar, legend, { score, terms }, maxScore) {
  bar.style.width = `${(100 * score) / maxScore}%`;
  for (const { term, label = term, contribution } of groupMinorTerms(terms, ({ term }) => palette.includes(term))) {
    const [className, amount] = [getColorClass(term), formatScore(contribution)];
    const segment = createElement("span", { className, title: `${label}: ${amount}` });
    segment.style.flexGrow = (1000 * contribution) / score;
    bar.append(segment);
    legend.append(createElement("li", { className }, isolateText(label), " ", createElement("b", {}, amount)));
  }
}

/** A table in which each row's factors give its contribution, and the contributions sum to the score. */
export function renderFactors({ score, terms }) {
  // Under bm25 and pivoted, the idf is part of the query weight and not of the document's weight.
  const hasIdf = terms.some(({ weight, tf, norm }) => Math.abs(weight - tf / norm) > 1e-9 * Math.abs(weight));
  const columns = [
    ["query_weight", hasIdf ? "query weight" : "query weight, with idf"],
    ["tf", "× tf"],
    ...(hasIdf ? [["idf", "× idf"]] : []),
    ["norm", "÷ norm"],
    ["contribution", "= part"],
  ];
  const formatFactor = (number) => (Number.isInteger(number) ? number.toLocaleString() : formatScore(number));
  const createRow = (header, values) => {
    const cells = columns.map(([key]) => createElement("td", {}, key in values ? formatFactor(values[key]) : ""));
    return createElement("tr", {}, header, ...cells);
  };
  const rows = groupMinorTerms(terms, (_, rank) => rank < MAX_TABLE_ROWS).map((entry) => {
    const { term, label = term, count, df, source, origin } = entry;
    const header = createElement("th", { scope: "row", className: getColorClass(term) }, isolateText(label));
    if (origin && origin !== term) header.append(createElement("small", {}, `${source} of `, isolateText(origin)));
    if (count) header.append(createElement("small", {}, `count ${count.toLocaleString()}, df ${df.toLocaleString()}`));
    return createRow(header, entry);
  });
  const headers = ["term", ...columns.map(([, label]) => label)].map((label) => createElement("th", { scope: "col" }, label));
  const total = createRow(createElement("th", { scope: "row" }, "score"), { contribution: score });
  return createElement(
    "table",
    {},
    createElement("thead", {}, createElement("tr", {}, ...headers)),
    createElement("tbody", {}, ...rows),
    createElement("tfoot", {}, total),
  );
}
