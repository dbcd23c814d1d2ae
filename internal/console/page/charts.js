// The charts are SVG with positions in per cent, so they fit any width without a script or a style attribute.

import { h } from "./dom.js";
import { clockTime, count, span, tone } from "./format.js";
import { link } from "./parts.js";

/** @import {Child} from "./dom.js" */
/** @import {Capacity, Detail, Summary} from "../types.js" */

/** @typedef {{start: number, end: number, now: number}} Axis */
/** @typedef {{from: number, to: number, style: string, label: string}} Bar */

/** The most steps or job runs that a timeline shows. */
const maxLanes = 12;

/**
 * The stretch of time that a resource's charts cover. A long quiet end is cut short, or it would squeeze out all that happened.
 * @param {Detail} detail
 * @param {Summary[]} work
 * @param {number} now
 * @returns {Axis}
 */
export function axisOf(detail, work, now) {
  const start = Date.parse(detail.created);
  const times = [...detail.history, ...work].map((item) => item.since).concat(detail.capacity?.samples.map((sample) => sample.at));
  const last = Math.max(start, ...times.map((time) => (time ? Date.parse(time) : start)));
  const quiet = detail.started !== undefined || detail.kind !== "cluster";
  const end = detail.ended ? last : quiet && work.every((item) => item.ended) ? Math.min(now, last + Math.max((last - start) / 3, 4000)) : now;
  return { start, end: Math.max(end, start + 1000), now };
}

/**
 * @param {Axis} axis
 * @param {number} time
 */
const across = ({ start, end }, time) => Math.min(Math.max((time - start) / (end - start), 0), 1) * 100;

/** @param {number} n */
const percent = (n) => `${n.toFixed(2)}%`;

/** @param {Axis} axis */
function ticks({ start, end, now }) {
  const times = end - start >= 4000 ? [start, (start + end) / 2, end] : [start, end];
  return h("div.ticks", null, times.map((time) => h("span", null, clockTime(time, now))));
}

/**
 * @param {Axis} axis
 * @param {Bar[]} bars
 */
function lane(axis, bars) {
  const said = bars.map(({ from, to, label }) => `${label}: ${span(to - from)}`);
  return h("svg.lane", { role: "img", "aria-label": said.join(", ") }, bars.map(({ from, to, style, label }, i) => {
    const x = Math.min(across(axis, from), 99.4);
    const width = Math.max(across(axis, to) - x, 0.6);
    return h("svg", { x: percent(x), width: percent(width), class: style },
      h("title", null, said[i]),
      h("rect", { width: "100%", height: "100%", rx: 3 }),
      width > label.length * 1.25 + 1 && h("text", { x: 6, y: "50%" }, label));
  }));
}

/**
 * A cluster keeps only its last swing between RUNNING and WAITING, so the two make one bar.
 * @param {Detail} detail
 * @param {number} now
 */
function stateBars(detail, now) {
  /** @type {Bar[]} */
  const bars = [];
  for (const mark of detail.history.filter(({ of }) => !of)) {
    const up = detail.kind === "cluster" && (mark.state === "RUNNING" || mark.state === "WAITING");
    const label = up ? "RUNNING or WAITING" : (mark.state ?? "");
    const from = Date.parse(mark.since ?? "");
    const before = bars.at(-1);
    if (before?.label === label) continue;
    if (before) before.to = from;
    bars.push({ from, to: detail.ended ? from : now, label, style: up ? "good" : tone(mark) });
  }
  return bars;
}

/**
 * @param {Summary} item
 * @param {number} now
 * @returns {Bar[]}
 */
function workBars(item, now) {
  const [created, end] = [Date.parse(item.created), item.ended ? Date.parse(item.ended) : now];
  const own = { to: end, label: item.state ?? "", style: tone(item) };
  if (!item.started) return [{ ...own, from: created, style: "queued" }];
  const started = Date.parse(item.started);
  return [...(started > created ? [{ from: created, to: started, label: item.attempt ? "earlier attempts" : "waiting", style: "queued" }] : []), { ...own, from: started }];
}

/**
 * @param {Axis} axis
 * @param {Detail} detail
 * @param {Summary[]} work Newest first.
 */
export const timeline = (axis, detail, work) =>
  h("div.chart", null,
    h("span.label.faint", null, "State"), lane(axis, stateBars(detail, axis.now)),
    work.slice(0, maxLanes).reverse().map((item) => h("div.row", { key: item.id }, h("span.label", null, link(item)), lane(axis, workBars(item, axis.now)))),
    h("span.label.faint", null, work.length > maxLanes && `Newest ${maxLanes} shown`), ticks(axis));

/**
 * @param {Axis} axis
 * @param {Capacity} capacity
 * @returns {Child}
 */
export function capacityChart(axis, { samples, limits, unit }) {
  const top = Math.max(1, limits?.max ?? 0, ...samples.flatMap((sample) => [sample.capacity, sample.demand])) * 1.15;
  const up = (/** @type {number} */ value) => 100 - (value / top) * 100;
  const course = (/** @type {"capacity" | "demand"} */ series) =>
    `${samples.map((s, i) => `${i ? "H" : "M"}${across(axis, Date.parse(s.at))}${i ? "V" : " "}${up(s[series])}`).join("")}H100`;
  const latest = samples[samples.length - 1];
  const demanded = limits || samples.some((sample) => sample.demand > 0);
  const peak = Math.max(...samples.map((sample) => sample.capacity));
  /** @type {[string, number][]} */
  const levels = limits ? [["max", limits.max], ["min", limits.min]] : [["peak", peak]];
  const apart = levels.filter(([, value], i) => i === 0 || up(value) - up(levels[0][1]) > 12);
  return h("div.chart", null,
    h("ul.legend", null,
      h("li.busy", null, "Capacity ", h("b", null, count(latest.capacity))),
      demanded && h("li.moving", null, "Demand ", h("b", null, count(latest.demand))),
      limits && h("li.limit", null, "Limits ", h("b", null, `${count(limits.min)}–${count(limits.max)}`)),
      h("li.faint.unit", null, `Core and task ${{ Instances: "instances", VCPU: "vCPUs" }[unit] ?? "units"}`)),
    h("svg.plot", { role: "img", "aria-label": `Capacity is ${latest.capacity}, and was at most ${peak}` },
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        h("path.area", { d: `${course("capacity")}V100H${across(axis, Date.parse(samples[0].at))}Z` }),
        levels.map(([, value]) => h("path.level", { d: `M0 ${up(value)}H100` })),
        h("path.busy", { d: course("capacity") }),
        demanded && h("path.moving", { d: course("demand") })),
      apart.map(([name, value]) => h("text", { x: 4, y: percent(up(value)), dy: -4 }, `${name} ${count(value)}`))),
    h("span"), ticks(axis));
}
