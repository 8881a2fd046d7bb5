// Renders the list of hits, and opens a hit's details.

import { createLink } from "./address.js";
import { createElement, formatScore, formatValue, getElement, isolateText, renderError, setFocusKey } from "./dom.js";
import { assignColors, getColorClass, renderBar, renderFactors } from "./scores.js";
import { fetchText } from "./search.js";

const template = getElement("hit").content.firstElementChild;

export const listHitButtons = () => [...getElement("hits").querySelectorAll(".open")];

export const listOpenIds = () =>
  listHitButtons().filter((button) => button.ariaExpanded === "true").map((button) => button.value);

const renderFragments = (fragments) =>
  fragments.map(({ text, term }) =>
    term === undefined ? text : createElement("mark", { className: getColorClass(term) }, text),
  );

/** If the snippet starts with the title, moves that part, with its marks, into the heading. */
function moveTitleToHeading(snippet, heading, title) {
  if (!snippet.textContent.startsWith(title) || !/^(\s|$)/.test(snippet.textContent.slice(title.length))) return;
  heading.replaceChildren();
  for (let remaining = title.length; remaining > 0; ) {
    const node = snippet.firstChild;
    if (node instanceof Text && node.length > remaining) node.splitText(remaining);
    remaining -= node.textContent.length;
    heading.append(node);
  }
}

async function loadText(container, query, id) {
  container.replaceChildren(createElement("p", { className: "muted" }, "Loading…"));
  try {
    const fragments = await fetchText(query, id);
    const text = createElement("p", { className: "text", dir: "auto", tabIndex: 0 });
    for (const node of renderFragments(fragments ?? [])) text.append(node);
    const removed = createElement("p", { className: "muted" }, "A later commit has changed or deleted this document.");
    container.replaceChildren(fragments ? text : removed);
  } catch (error) {
    container.replaceChildren(renderError(error.message, () => loadText(container, query, id)));
  }
}

/** The factors come from the same response as the score, so both belong to one commit. */
function renderDetails(hit, query) {
  const text = createElement("div", { ariaLive: "polite" });
  if (hit.snippet) loadText(text, query, hit.id);
  else text.append(createElement("p", { className: "muted" }, "This index stores no text."));
  return hit.terms.length ? [renderFactors(hit), text] : [text];
}

function renderHit(hit, { query, maxScore, labeledFields, openIds }) {
  const item = template.cloneNode(true);
  const getPart = (className) => item.querySelector(`.${className}`);
  const { title: titles = [], ...fields } = hit.fields ?? {};
  const title = String(titles[0] ?? "").trim();
  const [button, details, similar] = ["open", "details", "similar"].map(getPart);

  setFocusKey(button, "open", hit.id).value = hit.id;
  button.textContent = title || hit.id || "(empty id)";
  setFocusKey(similar, "similar", hit.id).href = createLink({ id: hit.id, q: [], all: [], prefix: [], sort: [] });
  similar.ariaLabel = `Similar to ${button.textContent}`;
  if (title) getPart("fields").append(createElement("code", { title: hit.id }, isolateText(hit.id)));
  for (const [name, values] of Object.entries(fields)) {
    const text = (labeledFields.includes(name) ? `${name} ` : "") + values.map(formatValue).join(", ");
    getPart("fields").append(createElement("span", { title: `${name}: ${values.join(", ")}` }, isolateText(text)));
  }
  getPart("snippet").append(...renderFragments(hit.snippet ?? []));
  if (title) moveTitleToHeading(getPart("snippet"), button, title);

  item.classList.toggle("unscored", !maxScore);
  if (maxScore) {
    getPart("score").textContent = formatScore(hit.score);
    renderBar(getPart("bar"), getPart("contributions"), hit, maxScore);
  }
  button.onclick = () => {
    details.hidden = !details.hidden;
    button.ariaExpanded = String(!details.hidden);
    details.replaceChildren(...(details.hidden ? [] : renderDetails(hit, query)));
    if (item.isConnected) item.scrollIntoView({ block: "nearest" });
  };
  if (openIds.includes(hit.id)) button.onclick();
  return item;
}

/** Renders `hits`, with the details of those in `openIds` shown. */
export function renderHits({ hits, query }, info, openIds = []) {
  assignColors(hits);
  const maxScore = Math.max(...hits.map(({ score }) => score));
  const context = { query, maxScore, openIds, labeledFields: [...info.number_fields, ...info.date_fields] };
  getElement("hits").replaceChildren(...hits.map((hit) => renderHit(hit, context)));
}
