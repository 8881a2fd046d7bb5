// Creates elements and formats values. Strings always become text nodes, never markup.

export const getElement = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Isolates text of unknown direction from the text around it. */
export const isolateText = (text) => createElement("bdi", {}, text);

/** Marks an element so that `restoreFocus` finds its replacement after the page is rendered again. */
export function setFocusKey(element, ...parts) {
  element.dataset.focusKey = JSON.stringify(parts);
  return element;
}

export const getFocusKey = () => document.activeElement?.dataset.focusKey;

export function restoreFocus(key) {
  const elements = [...document.querySelectorAll("[data-focus-key]")];
  elements.find((element) => element.dataset.focusKey === key)?.focus({ preventScroll: true });
}

export function renderError(message, retry) {
  const button = retry ? createElement("button", { type: "button", onclick: retry }, "Retry") : "";
  return createElement("p", { className: "error" }, createElement("span", {}, message), button);
}

/** Three decimals, or three significant digits for a number below 0.01. */
export const formatScore = (number) =>
  number !== 0 && Math.abs(number) < 0.01 ? number.toPrecision(3) : number.toFixed(3);

export const formatCount = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Omits the time of a date that is exactly a day's first or last instant. */
export const formatValue = (value) =>
  String(value).replace(/(?<=\d{4}-\d\d-\d\d)T(00:00:00|23:59:59\.9{9})Z$/, "");
