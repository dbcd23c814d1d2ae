/** @import {Status} from "../types.js" */

/** @type {Record<string, {one: string, many: string, view: string}>} */
export const kinds = {
  cluster: { one: "Cluster", many: "Clusters", view: "clusters" },
  application: { one: "Application", many: "Applications", view: "applications" },
  "notebook-execution": { one: "Notebook execution", many: "Notebooks", view: "notebooks" },
  studio: { one: "Studio", many: "Studios", view: "studios" },
  step: { one: "Step", many: "Steps", view: "clusters" },
  "cluster-session": { one: "Session", many: "Sessions", view: "clusters" },
  "job-run": { one: "Job run", many: "Job runs", view: "applications" },
  "serverless-session": { one: "Session", many: "Sessions", view: "applications" },
};

/** The kinds that are listed by region. */
export const topKinds = ["cluster", "application", "notebook-execution", "studio"];

/** @type {Record<string, string[]>} */
const tones = {
  good: ["WAITING", "COMPLETED", "SUCCESS", "FINISHED", "STARTED", "IDLE"],
  busy: ["RUNNING", "BUSY"],
  bad: ["FAILED", "FAILING", "TERMINATED_WITH_ERRORS", "SUSPENDED", "INTERRUPTED"],
  quiet: ["TERMINATED", "CANCELLED", "STOPPED", "CREATED", ""],
};

/**
 * The class that colours a state. Any that is not listed is on its way to another.
 * @param {Status} status
 */
export const tone = ({ state = "", held }) => (held ? "held" : (Object.keys(tones).find((name) => tones[name].includes(state)) ?? "moving"));

/** @param {number} n */
export const count = (n) => n.toLocaleString("en-GB");

/** @param {Record<string, number>} [counts] */
export const total = (counts = {}) => Object.values(counts).reduce((sum, n) => sum + n, 0);

/** @param {string | number} time */
export const dateTime = (time) => new Date(time).toISOString().replace("T", " ").slice(0, -5);

/**
 * The time of day in UTC, with the date unless it is today's.
 * @param {string | number} time
 * @param {number} now
 */
export function clockTime(time, now) {
  const [day, hour] = dateTime(time).split(" ");
  return dateTime(now).startsWith(day) ? hour : `${day.slice(-5)} ${hour}`;
}

/** @param {number} millis */
export function span(millis) {
  const s = Math.floor(Math.max(millis, 0) / 1000);
  const pair = (/** @type {number} */ n, /** @type {number} */ per, /** @type {string} */ units) =>
    `${Math.floor(n / per)}${units[0]}${n % per ? ` ${n % per}${units[1]}` : ""}`;
  if (s < 60) return `${s}s`;
  if (s < 3600) return pair(s, 60, "ms");
  return s < 86400 ? pair(Math.floor(s / 60), 60, "hm") : pair(Math.floor(s / 3600), 24, "dh");
}

/**
 * How long something ran, or has run.
 * @param {{started?: string, ended?: string}} work
 * @param {number} now
 */
export const ranFor = ({ started, ended }, now) => (started ? span((ended ? Date.parse(ended) : now) - Date.parse(started)) : "");

/**
 * Quotes arguments as a shell would need them.
 * @param {string[]} words
 */
export const commandLine = (words) => words.map((w) => (/^[\w@%+=:,./*-]+$/.test(w) ? w : `'${w.replaceAll("'", "'\\''")}'`)).join(" ");
