// Loads the page that the query names, and keeps it up to date.

import { get, nextEvent, Refusal, Silence } from "./api.js";
import { callsPage, forgetCalls } from "./calls.js";
import { byId, draw, h } from "./dom.js";
import { kinds, topKinds } from "./format.js";
import { frame } from "./frame.js";
import { listPage } from "./list.js";
import { dropTyping } from "./parts.js";
import { go, here, param, to } from "./place.js";
import { resourcePage } from "./resource.js";
import { rulesPage } from "./rules.js";

/** @import {Overview, Page, Visit} from "../types.js" */

/** The least time between updates, in milliseconds. */
const rest = 300;
/** Calls, rules, tags and the clock change without an event, so the page also looks this often. */
const heartbeat = 2000;
/** A page that is slow to load rests this many times as long as it took. */
const patience = 5;

/** @type {{overview?: Overview, page: Page, at: number, offline: boolean}} */
const shown = { page: { title: "", view: "", body: null }, at: 0, offline: false };
let following = new AbortController();

function paint() {
  const clock = shown.overview?.clock;
  const now = clock ? Date.parse(clock.now) + (clock.paused || shown.offline ? 0 : performance.now() - shown.at) : 0;
  document.title = [shown.page.title, "fake-emr"].filter(Boolean).join(" · ");
  draw(byId("app"), frame(shown.overview, shown.page, now, shown.offline));
}

/**
 * Without a choice in the query, the console opens where there is something to see.
 * @param {Overview} overview
 */
function regionOf({ regions }) {
  const names = regions.map(({ name }) => name);
  return param("region") || (names.includes("us-east-1") ? "us-east-1" : (names[0] ?? "us-east-1"));
}

/** @param {Visit} visit */
function route(visit) {
  const view = param("view");
  if (param("id")) return resourcePage(visit, param("id"));
  if (view === "calls") return callsPage(visit);
  if (view === "rules") return rulesPage(visit);
  const counts = visit.overview.regions.find(({ name }) => name === visit.region)?.counts ?? {};
  return listPage(visit, topKinds.find((kind) => kinds[kind].view === view) ?? topKinds.find((kind) => counts[kind]) ?? "cluster");
}

/**
 * @param {Refusal} refusal
 * @param {string} home
 * @returns {Page}
 */
const refusedPage = ({ message }, home) => ({
  title: "Nothing to show", view: "",
  body: h("section.card.welcome", null, h("h1", null, "Nothing to show"), h("p", null, `${message[0].toUpperCase()}${message.slice(1)}`),
    h("p", null, h("a", { href: home }, "Go to the overview"))),
});

/** @param {AbortSignal} signal */
async function load(signal) {
  /** @type {Overview | undefined} */
  let overview;
  /** @type {Page | undefined} */
  let page;
  try {
    overview = /** @type {Overview} */ (await get({ signal }, "overview"));
    page = await route({ overview, region: regionOf(overview), now: Date.parse(overview.clock.now), signal });
  } catch (error) {
    if (error instanceof Refusal) page = refusedPage(error, overview ? to({}) : "/_fake/");
    else if (!signal.aborted && !(error instanceof Silence)) reportError(error);
  }
  if (signal.aborted) return;
  shown.offline = !page;
  if (page) Object.assign(shown, { overview, page: { region: overview && regionOf(overview), ...page }, at: performance.now() });
  else forgetCalls();
  const focused = document.activeElement;
  paint();
  // The keyboard's place must not be lost with a link that led here, or a button that has done its work.
  if (focused && !focused.isConnected) document.querySelector("main")?.focus({ preventScroll: true });
}

/** @param {number} millis */
const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** Loads the page now, and again at each event, until it is called again or the tab is hidden. */
async function follow() {
  following.abort();
  const { signal } = (following = new AbortController());
  do {
    const began = performance.now();
    await load(signal);
    if (signal.aborted || document.hidden) return;
    const waiting = new AbortController();
    const event = shown.overview && !shown.offline ? [nextEvent(shown.overview.lastEvent, param("id"), AbortSignal.any([signal, waiting.signal]))] : [];
    await Promise.all([sleep(Math.max(rest, (performance.now() - began) * patience)), Promise.race([...event, sleep(heartbeat)])]);
    waiting.abort();
  } while (!signal.aborted);
}

addEventListener("refresh", follow);
document.addEventListener("visibilitychange", follow);

addEventListener("popstate", () => {
  dropTyping();
  const search = document.querySelector("input[type=search]");
  if (search instanceof HTMLInputElement) search.value = param("search");
  follow();
});

addEventListener("click", (event) => {
  const anchor = /** @type {Element} */ (event.target).closest("a");
  if (anchor?.pathname !== "/_fake/" || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  dropTyping();
  const target = new URLSearchParams(anchor.search);
  if ((target.get("id") ?? "") !== param("id") || !param("id")) scrollTo(0, 0);
  go(anchor.href, anchor.href === location.href);
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || !(search instanceof HTMLInputElement) || /** @type {Element} */ (event.target).matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

// Nothing checks the token of a presigned URL, but it has no place in a link that is passed on.
if (param("authToken")) history.replaceState(null, "", here({ authToken: "" }));
setInterval(() => shown.overview && !document.hidden && paint(), 1000);
follow();
