// The cards that only a cluster has.

import { get } from "./api.js";
import { capacityChart } from "./charts.js";
import { act, button } from "./controls.js";
import { h, submitted } from "./dom.js";
import { count } from "./format.js";
import { badge, card, chip, nothing, pager, reason, table } from "./parts.js";
import { here, param } from "./place.js";

/** @import {Axis} from "./charts.js" */
/** @import {Amount, Detail, Instance, Instances, Status, Visit} from "../types.js" */

/**
 * A machine that is RUNNING is at rest, unlike a step.
 * @param {Status} status
 */
const machineBadge = (status) => (status.state === "RUNNING" ? h("span.badge.good", null, status.state) : badge(status));

/** @param {Amount} amount */
const amount = ({ running, target }) => (running || target ? `${count(running)} of ${count(target)}` : "");

/**
 * @param {Axis} axis
 * @param {Detail} cluster
 */
export function capacityCard(axis, { id, capacity, actions }) {
  const path = `resources/${id}/load`;
  const tools = actions?.includes("load") && [
    capacity?.injected && button("Clear demand", () => act("Cleared the demand.", "DELETE", path)),
    h("form.joined", { onsubmit: submitted(({ demand }) => act(`Set the demand to ${demand}.`, "PUT", path, { demand: Number(demand) })) },
      h("input", { name: "demand", type: "number", min: 0, required: true, "aria-label": "Demand" }), h("button", null, "Set demand")),
  ];
  return card("Capacity", tools, capacity?.samples.length ? capacityChart(axis, capacity) : nothing("The chart begins when the cluster is ready."));
}

/** @param {Detail} cluster */
export const poolsCard = ({ pools = [] }) =>
  card(pools[0]?.fleet ? "Instance fleets" : "Instance groups", null, table(pools, (pool) => pool.id, [
    ["Role", "title", (pool) => [h("b", null, pool.role), " ", h("span.faint", null, pool.name)]],
    ["Id", "id", (pool) => pool.id],
    ["State", "state", machineBadge],
    ["Why", "why", reason],
    ["Types", "", (pool) => pool.types.join(", ")],
    ["On-Demand", "number on-demand", (pool) => amount(pool.onDemand)],
    ["Spot", "number spot", (pool) => amount(pool.spot)],
  ]));

/**
 * @param {Visit} visit
 * @param {Detail} cluster
 */
export async function instancesCard(visit, cluster) {
  const all = Boolean(cluster.ended || param("instances"));
  /** @type {Instances} */
  const page = await get(visit, `resources/${cluster.id}/instances`, { all: String(all), marker: param("instancesMarker"), limit: 15 });
  const live = !cluster.ended && cluster.state !== "TERMINATING";
  const take = (/** @type {Instance} */ { id, market, state }) => {
    const [label, action, done] = market === "SPOT" ? ["Reclaim", "reclaim", "Reclaimed"] : ["Kill", "kill", "Killed"];
    return live && id && state !== "TERMINATED" && button(label, () => act(`${done} ${id}.`, "POST", `resources/${cluster.id}/${action}`, { instances: [id] }));
  };
  const show = (/** @type {string} */ instances) => here({ instances, instancesMarker: "" });
  return card("Instances", !cluster.ended && [chip(show(""), !all, "", "Live"), chip(show("all"), all, "", "All")],
    page.items.length === 0 ? nothing("No instances.") : table(page.items, (instance, i) => instance.id ?? i, [
      ["Id", "id", (instance) => instance.id ?? "none yet"],
      ["Role", "", (instance) => instance.role],
      ["State", "state", machineBadge],
      ["Why", "why", (instance) => instance.why],
      ["Type", "", (instance) => [instance.type, instance.market === "SPOT" && h("span.faint", null, " Spot")]],
      ["Address", "id extra", (instance) => instance.address],
      ["Actions", "actions", take],
    ]),
    pager("instancesMarker", page.next, ["First", "More"]));
}
