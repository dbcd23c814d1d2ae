// What surrounds every page: the views, the account and region, and the clock.

import { act, ask, button } from "./controls.js";
import { h, submitted } from "./dom.js";
import { count, dateTime, kinds, span, topKinds, total } from "./format.js";
import { chooser } from "./parts.js";
import { go, param, to } from "./place.js";

/** @import {Child} from "./dom.js" */
/** @import {Overview, Page} from "../types.js" */

/**
 * @param {Overview} overview
 * @param {Page} page
 * @param {string} region
 */
function views(overview, page, region) {
  const counts = overview.regions.find(({ name }) => name === region)?.counts ?? {};
  const tab = (/** @type {string} */ view, /** @type {string} */ label, /** @type {Child} */ note) =>
    h("a", { key: view, href: to({ region, view }), "aria-current": page.view === view && "page" }, label, " ", note);
  const tally = (/** @type {number} */ n) => n > 0 && h("span.count", null, count(n));
  const { failed, kept } = overview.calls;
  return h("nav.views", { "aria-label": "Views" },
    topKinds.map((kind, i) => (i < 2 || counts[kind] || page.view === kinds[kind].view) && tab(kinds[kind].view, kinds[kind].many, tally(total(counts[kind])))),
    tab("calls", "Calls", failed ? h("span.count.bad", null, `${count(failed)} failed`) : tally(kept)),
    tab("rules", "Rules", tally(overview.rules)));
}

/**
 * @param {Overview} overview
 * @param {number} now
 */
function clockBar({ clock, account }, now) {
  const advance = (/** @type {object} */ body, /** @type {string} */ how) => act(`Advanced the clock ${how}.`, "POST", "clock/advance", body);
  const reset = async () => {
    if ((await act(`Reset account ${account}.`, "POST", "reset")) && param("id")) go(to({}));
  };
  return h("section.clock", { "aria-label": "Clock" },
    h("div.now", null,
      h("time", { class: clock.paused ? "held" : "good" }, `${dateTime(now)} UTC`),
      clock.paused && h("span.badge.held", null, "PAUSED"),
      h("span.faint", null, `${clock.timing} timing`, clock.next && ` · next change in ${span(Date.parse(clock.next) - now + 999)}`)),
    h("div.tools", null,
      h("button", { onclick: () => (clock.paused ? act("Resumed the clock.", "POST", "clock/resume") : act("Paused the clock.", "POST", "clock/pause")) },
        clock.paused ? "Resume" : "Pause"),
      button("Next event", () => advance({ next: true }, "to the next event")),
      h("form.joined", { onsubmit: submitted(({ by }) => advance({ by }, `by ${by}`)) },
        h("input", { name: "by", value: "10m", required: true, "aria-label": "How far to advance, such as 90s, 10m or 24h" }),
        h("button", null, "Advance")),
      button("Reset…", () => ask(`Reset account ${account}`,
        h("p", null, "This removes its resources in every region, its events and calls, and any rules added since start-up. The clock returns to the present."),
        "Reset", reset))));
}

/**
 * @param {Overview | undefined} overview Undefined if it could not be had.
 * @param {Page} page
 * @param {number} now
 * @param {boolean} offline
 */
export function frame(overview, page, now, offline) {
  const region = page.region ?? "";
  const view = page.view;
  const regions = [...new Set([region, ...(overview?.regions ?? []).map(({ name }) => name)])].sort();
  return [
    h("button.skip", { onclick: () => document.querySelector("main")?.focus() }, "Skip to content"),
    h("header.top", null,
      h("a.brand", { href: overview ? to({}) : "/_fake/", title: overview?.version }, h("img", { src: "/_fake/console/icon.svg", alt: "" }), "fake-emr"),
      overview && [
        views(overview, page, region),
        h("div.tools", null,
          chooser("Account", overview.account, overview.accounts.map((id) => [id]), (account) => to({ account, view })),
          chooser("Region", region, regions.map((name) => [name]), (name) => to({ region: name, view }))),
      ]),
    overview && clockBar(overview, now),
    offline && h("p.offline", { role: "alert" }, "The server is not answering. This page will catch up when it does."),
    h("main", { tabindex: -1 }, h("div.page", { key: `${overview?.account} ${param("id") || view}` }, page.body)),
  ];
}
