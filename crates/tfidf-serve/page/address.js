// The address is the page's state. It has the parameters of /search, or those of /similar if it
// contains `id`.

export const getParameters = () => new URLSearchParams(location.search);

export const isFlagSet = (name) => ["", "true", "1"].includes(getParameters().get(name));

/** The current address with `changes` applied and `offset` reset. An empty value removes a parameter. */
export function createLink(changes) {
  const parameters = getParameters();
  for (const [name, values] of Object.entries({ offset: [], ...changes })) {
    parameters.delete(name);
    for (const value of [values].flat()) if (value !== "" || name === "id") parameters.append(name, value);
  }
  return `?${parameters}`;
}

/** The address's filters, each as its `text` and its parts. */
export function getFilters() {
  return getParameters().getAll("filter").map((text) => {
    const [, field, operator, value] = text.match(/^(.*?)(!=|<=|>=|<|>|=)(.*)$/s) ?? [];
    return { text, field, operator, value };
  });
}

/** The current address without the filters that `shouldRemove` selects, and with `added`. */
export function createFilterLink(shouldRemove, added = []) {
  const remaining = getFilters().filter((filter) => !shouldRemove(filter));
  return createLink({ filter: [...remaining.map(({ text }) => text), ...added] });
}
