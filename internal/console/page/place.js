// All that a page shows is chosen by its query, so every page has a link and Back works.

/** @import {Query} from "../types.js" */

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** @param {Query} query */
export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/**
 * The address of another page of this account.
 * @param {Query} query
 */
export const to = (query) => `/_fake/${queryText({ account: param("account"), ...query })}`;

/**
 * The address of this page with some choices changed.
 * @param {Query} changes
 */
export const here = (changes) => to({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });

/** Loads the page again now. */
export const refresh = () => dispatchEvent(new Event("refresh"));

/**
 * @param {string} address
 * @param {boolean} [replace] Leaves no entry in the history.
 */
export function go(address, replace) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  refresh();
}
