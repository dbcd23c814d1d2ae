// The pieces that several pages share.

import { h, valued } from "./dom.js";
import { clockTime, dateTime, tone } from "./format.js";
import { go, here, param, to } from "./place.js";

/** @import {Child} from "./dom.js" */
/** @import {Status, Summary} from "../types.js" */

/** @param {Status} status */
export const badge = (status) => status.state && h("span.badge", { class: tone(status) }, status.state);

/** @param {string} [rule] */
export const ruleChip = (rule) => rule && h("span.rule", { title: "What caused this" }, h("span.unseen", null, "Caused by "), rule);

/**
 * A reason in brief. The resource's own page has all of a long one.
 * @param {Status} status
 */
export const reason = ({ why, rule }) =>
  (why || rule) && [why && h("span.reason", null, why.length > 240 ? `${why.slice(0, 240)}…` : why), " ", ruleChip(rule)];

/** @param {Summary} item */
export const link = (item) => h("a.name", { href: to({ id: item.id }) }, item.name || item.id);

/**
 * @param {string | undefined} time
 * @param {number} now
 */
export const stamp = (time, now) => time && h("time", { datetime: time, title: `${dateTime(time)} UTC` }, clockTime(time, now));

/**
 * @param {string} title
 * @param {Child} tools What stands beside the title.
 * @param {Child[]} content
 */
export const card = (title, tools, ...content) =>
  h("section.card", { key: title, "aria-label": title }, h("header", null, h("h2", null, title), h("div.tools", null, tools)), content);

/** @param {Child[]} content */
export const nothing = (...content) => h("p.nothing", null, content);

/** @param {unknown} value */
export const json = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));

/**
 * A column is a heading, a class for its cells, and what a row shows there. Those that no row fills are left out.
 * @template T
 * @typedef {[string, string, (row: T) => Child]} Column
 */

/**
 * @template T
 * @param {T[]} rows
 * @param {(row: T, index: number) => string | number} key
 * @param {Column<T>[]} columns
 */
export function table(rows, key, columns) {
  const cells = rows.map((row) => columns.map(([, , show]) => show(row)));
  const filled = columns.map((_, c) => cells.some((row) => row[c] !== undefined && row[c] !== "" && row[c] !== false));
  return h("table", null,
    h("thead", null, h("tr", null, columns.map(([heading, style], c) => filled[c] && h("th", { scope: "col", class: style }, heading)))),
    h("tbody", null, rows.map((row, r) =>
      h("tr", { key: key(row, r) }, columns.map(([, style], c) => filled[c] && h("td", { class: style }, cells[r][c]))))));
}

/**
 * @param {string} name The parameter that holds the list's marker.
 * @param {string | undefined} next
 * @param {string[]} [labels]
 */
export const pager = (name, next, [first, onward] = ["Newest", "Older"]) =>
  (next || param(name)) && h("nav.pager", { "aria-label": "Pages" },
    param(name) && h("a.button", { href: here({ [name]: "" }) }, `← ${first}`),
    next && h("a.button", { href: here({ [name]: next }) }, `${onward} →`));

/**
 * One of a row of links that set a parameter.
 * @param {string} href
 * @param {boolean} chosen
 * @param {string} style
 * @param {Child[]} label
 */
export const chip = (href, chosen, style, ...label) => h("a.chip", { href, class: style, "aria-current": chosen && "true" }, label);

/**
 * @param {string} label
 * @param {string} value
 * @param {string[][]} options Values and their labels.
 * @param {(value: string) => string} address
 */
export const chooser = (label, value, options, address) =>
  h("select", { "aria-label": label, value, onchange: valued((chosen) => go(address(chosen))) },
    options.map(([option, text]) => h("option", { key: option, value: option }, text ?? option)));

/** @type {ReturnType<typeof setTimeout> | undefined} */
let typing;

/** Forgets a search that has been typed and not yet made, as the page is left. */
export const dropTyping = () => clearTimeout(typing);

/** @param {string} label */
export const searchBox = (label) =>
  h("input", {
    type: "search", "aria-label": label, placeholder: label, "aria-keyshortcuts": "/", spellcheck: "false", value: param("search"),
    oninput: valued((search) => {
      dropTyping();
      // Refining a search replaces it in the history, so that Back does not undo it a letter at a time.
      typing = setTimeout(() => go(here({ search, marker: "" }), Boolean(search && param("search"))), 150);
    }),
  });
