// The page of one resource, of any kind.

import { get, readLog, Refusal } from "./api.js";
import { axisOf, timeline } from "./charts.js";
import { capacityCard, instancesCard, poolsCard } from "./cluster.js";
import { actions } from "./controls.js";
import { h } from "./dom.js";
import { commandLine, count, dateTime, kinds, ranFor, span, tone } from "./format.js";
import { badge, card, chip, chooser, json, link, nothing, pager, reason, ruleChip, stamp, table } from "./parts.js";
import { here, param, queryText, to } from "./place.js";

/** @import {Child} from "./dom.js" */
/** @import {Detail, List, Page, Visit} from "../types.js" */

/**
 * The state and its reason, which lead the page.
 * @param {Detail} detail
 * @param {number} now
 */
function verdict(detail, now) {
  const step = detail.failedStep;
  return detail.state && h("section.verdict", { class: tone(detail), "aria-label": "Why" },
    h("div", null,
      h("p.headline", null, h("strong", null, detail.state), detail.why && h("span.reason", null, detail.why)),
      h("p.notes", null,
        detail.code && h("code", null, detail.code),
        ruleChip(detail.rule),
        detail.since && h("span", null, "Since ", stamp(detail.since, now), `, ${span(now - Date.parse(detail.since))} ago`),
        detail.due && h("span", null, `Next change in ${span(Date.parse(detail.due) - now + 999)}`)),
      step && h("p.cause", null, "Step ", link(step), " failed. ", reason(step))),
    actions(detail));
}

/**
 * @param {Detail} detail
 * @param {number} now
 */
function historyCard({ history, pools = [] }, now) {
  const part = (/** @type {string} */ of) => pools.find((pool) => pool.id === of)?.role ?? of;
  return history.length > 0 && card("History", null, h("ol.history", { tabindex: 0, reversed: true }, history.map((mark, i) =>
    h("li", { key: i, class: tone(mark) },
      h("div", null, h("span", { title: mark.of }, mark.of && h("span.faint", null, `${part(mark.of)} `), h("b", null, mark.state)), stamp(mark.since, now)),
      reason(mark) && h("p", null, reason(mark)))).reverse()));
}

/** @param {Child[][]} pairs */
const definitions = (pairs) => h("dl", null, pairs.map(([term, value]) => [h("dt", null, term), h("dd", null, value)]));

/**
 * @param {Detail} detail
 * @param {number} now
 */
function factsCard(detail, now) {
  const facts = [
    ["Created", dateTime(detail.created)],
    [detail.kind === "cluster" ? "Up for" : "Ran for", ranFor(detail, now)],
    ["Ended", detail.ended && dateTime(detail.ended)],
    ["Release", detail.release],
    ["Nodes", detail.nodes && count(detail.nodes)],
    ...detail.facts.map(({ label, value }) => [label, value]),
  ];
  return card("Details", null, definitions(facts.filter(([, value]) => value)));
}

/**
 * A page of a resource's steps, job runs or sessions.
 * @param {Visit} visit
 * @param {Detail} parent
 * @param {string} kind
 * @param {string} prefix Of the parameters that filter and page it.
 */
async function children(visit, parent, kind, prefix) {
  const [stateName, markerName] = prefix ? [`${prefix}State`, `${prefix}Marker`] : ["state", "marker"];
  const state = param(stateName);
  /** @type {List} */
  const { items, next, states } = await get(visit, "resources", { kind, parent: parent.id, state, marker: param(markerName), limit: 25 });
  const { many } = kinds[kind];
  const filtered = Boolean(state || param(markerName));
  const filter = (filtered || items.length > 1) &&
    chooser(`State of ${many.toLowerCase()}`, state, [["", "All states"], ...states.map((name) => [name])], (name) => here({ [stateName]: name, [markerName]: "" }));
  const content = items.length === 0 ? nothing(filtered ? "Nothing fits." : `No ${many.toLowerCase()} yet.`) : table(items, (item) => item.id, [
    ["Name", "title", (item) => [link(item), item.name && h("div.id", null, item.id)]],
    ["State", "state", badge],
    ["Why", "why", reason],
    ["Ran for", "number", (item) => ranFor(item, visit.now)],
    ["Actions", "actions", actions],
  ]);
  return { items, card: (!prefix || filtered || items.length > 0) && card(many, filter, content, pager(markerName, next)) };
}

/**
 * A cluster's or an application's cards.
 * @param {Visit} visit
 * @param {Detail} detail
 */
async function hostCards(visit, detail) {
  const isCluster = detail.kind === "cluster";
  const [work, sessions, instances] = await Promise.all([
    children(visit, detail, isCluster ? "step" : "job-run", ""),
    children(visit, detail, isCluster ? "cluster-session" : "serverless-session", "sessions"),
    isCluster && instancesCard(visit, detail),
  ]);
  const axis = axisOf(detail, work.items, visit.now);
  return [card("Timeline", null, timeline(axis, detail, work.items)), isCluster && capacityCard(axis, detail), work.card, sessions.card, isCluster && poolsCard(detail), instances];
}

/**
 * A step's or job run's cards.
 * @param {Visit} visit
 * @param {Detail} detail
 */
async function workCards(visit, { id, kind, state, command = [], attempts = [] }) {
  const query = { stream: param("stream") || (state === "FAILED" ? "stderr" : "stdout"), attempt: param("attempt") };
  const log = await readLog(visit, id, query);
  const shown = Number(query.attempt) || attempts.at(-1)?.number;
  const streams = kind === "step" ? ["stdout", "stderr", "controller"] : ["stdout", "stderr"];
  return [
    card("Command", null, h("pre.wrapped", null, commandLine(command))),
    attempts.length > 0 && card("Attempts", null, table(attempts, (attempt) => attempt.number, [
      ["Attempt", "state", ({ number }) => chip(here({ attempt: number }), number === shown, "", `Attempt ${number}`)],
      ["State", "state", badge],
      ["Why", "why", reason],
      ["Ran for", "number", (attempt) => ranFor(attempt, visit.now)],
    ])),
    card("Logs", [
      streams.map((stream) => chip(here({ stream }), stream === query.stream, "", stream)),
      h("a", { href: `/_fake/resources/${id}/logs${queryText({ account: param("account"), ...query })}`, target: "_blank" }, "Raw"),
    ],
    log.cut && nothing("Only the end is shown. Raw has all of it."),
    log.text ? h("pre.log", { key: `${query.stream} ${shown}`, tabindex: 0 }, log.text) : nothing(log.problem || `Nothing has been written to ${query.stream}.`)),
  ];
}

/** @param {Detail} detail */
function trail({ kind, region, parent }) {
  const { many, view } = kinds[parent?.kind ?? kind];
  return h("nav.trail", { "aria-label": "Breadcrumb" }, h("a", { href: to({ region, view }) }, many), parent && [" / ", link(parent), " ", badge(parent)]);
}

/**
 * @param {Visit} visit
 * @param {string} id
 * @returns {Promise<Page>}
 */
export async function resourcePage(visit, id) {
  if (!/^[\w-]+$/.test(id)) throw new Refusal(`${JSON.stringify(id)} is not an id`); // it goes into a path
  /** @type {Detail} */
  const detail = await get(visit, `resources/${id}`);
  const { one, view } = kinds[detail.kind];
  const isHost = detail.kind === "cluster" || detail.kind === "application";
  const isWork = detail.kind === "step" || detail.kind === "job-run";
  const cards = isHost ? await hostCards(visit, detail) : isWork && (await workCards(visit, detail));
  const tags = Object.entries(detail.tags);
  const body = [
    trail(detail),
    h("div.heading", null, h("h1", null, detail.name || detail.id), h("span.faint", null, one), h("code.id", null, detail.id)),
    verdict(detail, visit.now),
    h("div.columns", null,
      h("div", null, cards, h("details.card", { open: !cards }, h("summary", null, h("h2", null, "Configuration")), json(detail.configuration))),
      h("div", null, historyCard(detail, visit.now), factsCard(detail, visit.now), tags.length > 0 && card("Tags", null, definitions(tags)))),
  ];
  return { title: detail.name || detail.id, view, region: detail.region, body };
}
