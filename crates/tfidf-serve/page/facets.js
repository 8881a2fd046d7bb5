// Renders the filter controls: counted values for keyword fields, ranges for numbers and dates.

import { createFilterLink, getFilters } from "./address.js";
import { createElement, formatValue, getElement, isolateText, setFocusKey } from "./dom.js";
import { FACET_SIZE, listFacetFields } from "./search.js";

const END_OF_DAY = "T23:59:59.999999999Z";
const OPERATOR_LABELS = { "=": ":", "!=": " ≠", "<=": " ≤", ">=": " ≥" };

/** By field name, the function that shows a facet in the field's controls. */
let updaters = new Map();

function createKeywordControls(field, knownValues, navigate) {
  const list = createElement("ul");
  const input = createElement("input", { placeholder: "Other value", ariaLabel: `Other value of ${field}` });
  const datalist = createElement("datalist", { id: `values-${updaters.size}` });
  datalist.append(...(knownValues ?? []).map((value) => new Option(value)));
  input.setAttribute("list", datalist.id);
  const setSelected = (value, isSelected) => {
    const text = `${field}=${value}`;
    navigate(createFilterLink((filter) => filter.text === text, isSelected ? [text] : []));
  };
  input.onchange = () => {
    if (input.value) setSelected(input.value, true);
    input.value = "";
  };

  updaters.set(field, ({ values }) => {
    const filters = getFilters().filter((filter) => filter.field === field && filter.operator === "=");
    const selected = filters.map(({ value }) => value);
    const counts = new Map(values.map(({ value, count }) => [value, count.toLocaleString()]));
    const items = [...new Set([...counts.keys(), ...selected])].map((value) => {
      const checkbox = createElement("input", { type: "checkbox", checked: selected.includes(value) });
      setFocusKey(checkbox, "facet", field, value).onchange = () => setSelected(value, checkbox.checked);
      const count = createElement("span", { className: "count" }, counts.get(value) ?? "");
      const label = createElement("label", { title: value }, checkbox, isolateText(value || "(empty)"), count);
      return createElement("li", {}, label);
    });
    list.replaceChildren(...items);
    input.hidden = values.length < FACET_SIZE || knownValues?.length <= values.length;
  });
  return [list, input, datalist];
}

function createRangeControls(field, isDate, navigate) {
  const bounds = [[">=", "min", "from"], ["<=", "max", "to"]].map(([operator, key, label]) => {
    const isBound = (filter) => filter.field === field && filter.operator === operator;
    const input = createElement("input", { ariaLabel: `${field} ${label}`, autocomplete: "off" });
    setFocusKey(input, "range", field, key).onchange = () => {
      const value = input.value.trim();
      const suffix = isDate && key === "max" && /^\d{4}-\d\d-\d\d$/.test(value) ? END_OF_DAY : "";
      navigate(createFilterLink(isBound, value ? [field + operator + value + suffix] : []));
    };
    const update = (facet) => {
      const limit = String(facet[key] ?? "");
      input.placeholder = isDate ? limit.slice(0, 10) : limit;
      // The user may be typing in this input while the results for the other one arrive.
      const value = formatValue(getFilters().find(isBound)?.value ?? "");
      if (value !== input.defaultValue) input.value = input.defaultValue = value;
    };
    return { input, update };
  });
  updaters.set(field, (facet) => bounds.forEach(({ update }) => update(facet)));
  return [createElement("div", { className: "range" }, bounds[0].input, "–", bounds[1].input)];
}

export function createFilterControls(info, navigate) {
  updaters = new Map();
  const groups = listFacetFields(info).map((field) => {
    const isDate = info.date_fields.includes(field);
    const controls = isDate || info.number_fields.includes(field)
      ? createRangeControls(field, isDate, navigate)
      : createKeywordControls(field, info.filters[field], navigate);
    return createElement("fieldset", {}, createElement("legend", {}, field), ...controls);
  });
  getElement("facets").replaceChildren(...groups);
  getElement("filters").hidden = !groups.length;
}

export function renderFacets(facets) {
  for (const facet of facets) updaters.get(facet.field)?.(facet);
}

/** Shows every filter of the address, including those that no control can show, as a link that removes it. */
export function renderActiveFilters() {
  const items = getFilters().map(({ text, field, operator, value }) => {
    const label = operator ? `${field}${OPERATOR_LABELS[operator] ?? ` ${operator}`} ${formatValue(value)}` : text;
    const href = createFilterLink((filter) => filter.text === text);
    return createElement("li", {}, createElement("a", { href, ariaLabel: `Remove ${label}` }, isolateText(label)));
  });
  getElement("active-filters").replaceChildren(...items);
}
