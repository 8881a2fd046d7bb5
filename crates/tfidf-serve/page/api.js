// Calls the server's endpoints.

const TIMEOUT_MS = 10_000;

/** Keeps an integer beyond 2⁵³ as its digits, which a JavaScript number would round. */
const preserveDigits = (_key, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;

/** Returns the parsed response. An error has a message for the user, and the HTTP `status` if any. */
export async function callEndpoint(endpoint, parameters, signal) {
  const token = sessionStorage.getItem("token");
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  let response, body;
  try {
    response = await fetch(endpoint, {
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      ...(parameters && { method: "POST", body: JSON.stringify(parameters) }),
    });
    body = JSON.parse(await response.text(), preserveDigits);
  } catch {
    signal?.throwIfAborted();
    if (timeout.aborted) throw new Error(`The server did not respond within ${TIMEOUT_MS / 1000} seconds.`);
    if (!response || response.ok) throw new Error("The server cannot be reached.");
  }
  if (response.ok) return body;
  const message = body?.error ?? `The server responded with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
