import { param, queryText } from "./place.js";

/** @import {Query, Visit} from "../types.js" */

/** The most characters of a log that are shown. */
const logTail = 200_000;

/** The server answered, and said no. */
export class Refusal extends Error {}

/** The server did not answer. */
export class Silence extends Error {}

/**
 * @param {string} path
 * @param {Query} query
 * @param {RequestInit} options
 */
async function request(path, query, options) {
  // The origin leaves out any password in the page's own address, which fetch would refuse.
  const response = await fetch(`${location.origin}/_fake/${path}${queryText({ account: param("account"), ...query })}`, options).catch(() => {
    throw new Silence("The server is not answering.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.message ?? `The server answered ${response.status}.`);
}

/**
 * @template T
 * @param {{signal: AbortSignal}} visit
 * @param {string} path
 * @param {Query} [query]
 * @returns {Promise<T>}
 */
export const get = async ({ signal }, path, query = {}) => (await request(path, query, { signal })).json();

/**
 * @param {string} method
 * @param {string} path
 * @param {string | object} [body]
 */
export const send = (method, path, body) => request(path, {}, { method, body: typeof body === "object" ? JSON.stringify(body) : body });

/**
 * Returns the end of a log, or why there is none.
 * @param {Visit} visit
 * @param {string} id
 * @param {Query} query
 */
export async function readLog({ signal }, id, query) {
  let text = "";
  let cut = false;
  try {
    const reader = (await request(`resources/${id}/logs`, query, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk; (chunk = await reader?.read()) && !chunk.done; ) {
      cut ||= text.length + chunk.value.length > logTail;
      text = (text + chunk.value).slice(-logTail);
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { text: "", cut, problem: error.message };
  }
  return { text, cut, problem: "" };
}

/**
 * Resolves at the first event that follows a number, and otherwise never.
 *
 * The stream is dropped at that event, so a busy server does not send a page thousands that it has no use for.
 * A browser has six connections to a host for all its tabs, so the tabs take turns to listen.
 * @param {number} after
 * @param {string} resource Empty for any.
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function nextEvent(after, resource, signal) {
  return new Promise((resolve) => {
    const listen = async () => {
      const reader = (await request("events", { after, resource }, { signal, headers: { Accept: "text/event-stream" } })).body?.getReader();
      if ((await reader?.read())?.value) resolve();
      await reader?.cancel();
    };
    // Locks exist only on localhost and HTTPS. Elsewhere the tab with the focus listens.
    if (isSecureContext) navigator.locks.request("events", { signal }, listen).catch(() => {});
    else if (document.hasFocus()) listen().catch(() => {});
  });
}
