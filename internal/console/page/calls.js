import { get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { chip, json, nothing, pager, ruleChip, searchBox, stamp } from "./parts.js";
import { here, param } from "./place.js";

/** @import {Call, Page, Visit} from "../types.js" */
/** @typedef {Call & {text: string}} Entry */

const pageSize = 100;

/** The log as far as it has been fetched, so that an update asks only for what is new. */
const log = { account: "", entries: /** @type {Entry[]} */ ([]) };

/** The calls being read stay on the page, however many newer ones arrive. */
const opened = { search: "", entries: /** @type {Map<number, Entry>} */ (new Map()) };

/** A server that has restarted numbers its calls afresh. */
export function forgetCalls() {
  log.entries = [];
}

/** @param {Visit} visit */
async function catchUp(visit) {
  const { account, calls: { last, kept } } = visit.overview;
  if (log.account !== account || (log.entries.at(-1)?.seq ?? 0) > last) forgetCalls();
  const known = log.entries.filter(({ seq }) => seq > last - kept);
  /** @type {{calls: Call[]}} */
  const { calls } = await get(visit, "calls", { after: known.at(-1)?.seq });
  const text = (/** @type {Call} */ c) => [c.service, c.operation, c.region, c.error, c.message, c.rule, JSON.stringify(c.input)].join(" ").toLowerCase();
  log.account = account;
  log.entries = [...known, ...calls.filter(({ seq }) => seq <= last).map((call) => ({ ...call, text: text(call) }))];
}

/** @param {Call} call */
const failed = ({ status }) => status === 0 || status >= 400;

/** @param {Call} call */
const changes = ({ operation }) => !/^(Describe|List|Get)/.test(operation);

/**
 * The name or id that a call is about.
 * @param {Call} call
 */
function subject({ input = {} }) {
  const members = ["name", "stepid", "jobrunid", "clusterid", "jobflowid", "jobflowids", "applicationid", "resourceid", "rolename", "typename"];
  const given = new Map(Object.entries(input).map(([name, value]) => [name.toLowerCase(), value]));
  return members.flatMap((name) => given.get(name)).find((value) => typeof value === "string")?.slice(0, 60);
}

/** @param {Entry} call */
function row(call) {
  const ontoggle = (/** @type {Event} */ event) =>
    /** @type {HTMLDetailsElement} */ (event.currentTarget).open ? opened.entries.set(call.seq, call) : opened.entries.delete(call.seq);
  return h("details.call", { key: call.seq, class: failed(call) && "bad", ontoggle },
    h("summary", null,
      h("span.faint", null, stamp(call.time, Date.now())),
      h("span.badge", { class: failed(call) ? "bad" : "quiet" }, call.status || "DROP"),
      h("b", null, call.operation),
      h("span.outcome", null, subject(call) && h("span.subject", null, subject(call)), call.error && h("b", null, `${call.error} `), call.message, " ", ruleChip(call.rule)),
      h("span.faint.extra", null, `${call.service} · ${call.region}`),
      h("span.faint.number.extra", null, `${call.millis.toFixed(1)} ms`)),
    call.input ? json(call.input) : nothing("The request was too large to keep, or could not be read."));
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function callsPage(visit) {
  await catchUp(visit);
  if (opened.search !== location.search || log.entries.length === 0) opened.entries.clear();
  opened.search = location.search;
  const [only, search, from] = [param("only"), param("search").trim().toLowerCase(), Number(param("marker")) || Infinity];
  const fits = only === "errors" ? failed : only === "changes" ? changes : () => true;
  const found = log.entries.filter((call) => call.seq <= from && fits(call) && call.text.includes(search)).reverse();
  const shown = [...new Set([...found.slice(0, pageSize), ...opened.entries.values()])].sort((a, b) => b.seq - a.seq);
  const filter = (/** @type {string} */ name, /** @type {string} */ label, /** @type {string} */ style, /** @type {Call[]} */ calls) =>
    chip(here({ only: name, marker: "" }), only === name, style, `${label} `, h("b", null, count(calls.length)));
  const body = [
    h("h1.unseen", null, "Calls"),
    h("div.filters", null,
      h("nav.chips", { "aria-label": "Outcomes" },
        filter("", "All", "", log.entries),
        filter("errors", "Errors", "dotted bad", log.entries.filter(failed)),
        filter("changes", "Changes", "dotted busy", log.entries.filter(changes))),
      searchBox("Search operations, input and errors")),
    h("section.card", { "aria-label": "Calls" },
      shown.map(row),
      shown.length === 0 && nothing(log.entries.length ? "Nothing fits." : "No calls yet. Each AWS request will appear here, with what was sent and any error."),
      pager("marker", found[pageSize]?.seq.toString())),
  ];
  return { title: "Calls", view: "calls", body };
}
