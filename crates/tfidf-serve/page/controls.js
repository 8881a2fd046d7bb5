// Keeps the search form and the address in agreement.

import { createLink, getParameters, isFlagSet } from "./address.js";
import { createElement, getElement } from "./dom.js";
import { listFacetFields } from "./search.js";

const listWeightingInputs = () => [...getElement("weightings").querySelectorAll("input")];

export function createFormControls(info) {
  const createRadio = (value) => createElement("input", { type: "radio", name: "weighting", value });
  const radios = info.weightings.map((value) => createElement("label", {}, createRadio(value), value));
  getElement("weightings").replaceChildren(...radios);
  const orders = listFacetFields(info).flatMap((field) => [
    new Option(`${field} ↑`, field),
    new Option(`${field} ↓`, `${field}:desc`),
  ]);
  getElement("sort").replaceChildren(new Option("best match", ""), ...orders);
  getElement("sort").parentElement.hidden = !orders.length;
}

/** Sets the controls whose choices come from the index. */
export function fillChoices() {
  const parameters = getParameters();
  const radios = listWeightingInputs();
  for (const radio of radios) radio.checked = radio.value === (parameters.get("weighting") ?? radios[0].value);
  getElement("sort").value = parameters.get("sort")?.replace(/:asc$/, "") ?? "";
}

export function fillForm() {
  const parameters = getParameters();
  getElement("q").value = parameters.get("q") ?? "";
  getElement("without").value = parameters.getAll("without").join(" ");
  getElement("all").checked = isFlagSet("all");
  fillChoices();
}

/** The address for the form's current values, with `changes` applied. */
export function createFormLink(changes = {}) {
  const q = getElement("q").value;
  const [defaultRadio, ...otherRadios] = listWeightingInputs();
  return createLink({
    q,
    ...(q && { id: [] }),
    ...(defaultRadio && {
      weighting: otherRadios.find((radio) => radio.checked)?.value ?? "",
      sort: getElement("sort").value,
    }),
    without: getElement("without").value,
    all: getElement("all").checked ? "true" : "",
    ...changes,
  });
}
