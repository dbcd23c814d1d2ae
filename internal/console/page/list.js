import { get } from "./api.js";
import { h } from "./dom.js";
import { count, kinds, span, tone, total } from "./format.js";
import { badge, chip, link, nothing, pager, reason, searchBox, table } from "./parts.js";
import { here, param, to } from "./place.js";

/** @import {List, Page, Visit} from "../types.js" */

/**
 * Shows how to point a client at the server.
 * @param {Visit} visit
 * @param {string} kind
 */
function welcome({ overview, region }, kind) {
  const elsewhere = overview.regions.filter(({ counts }) => counts[kind]);
  const example = kind === "application"
    ? "aws emr-serverless create-application --name demo \\\n  --type SPARK --release-label emr-7.5.0"
    : "aws emr create-cluster --name demo --release-label emr-7.5.0 \\\n  --instance-type m5.xlarge --instance-count 3 --use-default-roles";
  const lines = [
    `export AWS_ENDPOINT_URL=${location.origin}`,
    `export AWS_ACCESS_KEY_ID=${overview.account} AWS_SECRET_ACCESS_KEY=fake-emr`,
    `export AWS_REGION=${/^[\w-]+$/.test(region) ? region : "us-east-1"}`, // a link must not put words in a shell
  ];
  return h("section.card.welcome", null,
    h("h2", null, `No ${kinds[kind].many.toLowerCase()} in ${region} yet`),
    elsewhere.length > 0 && h("p", null, "There are some in ",
      elsewhere.map(({ name }, i) => [i > 0 && ", ", h("a", { href: to({ region: name, view: kinds[kind].view }) }, name)]), "."),
    h("p", null, "Point the AWS CLI, an SDK or Terraform at this server:"),
    h("pre.wrapped", null, lines.join("\n")),
    h("p", null, "Then make something. It will appear here as it happens."),
    h("pre.wrapped", null, example),
    h("p.faint", null, "An access key of 12 digits chooses the account. Any secret key works, unless the server was started with one."));
}

/**
 * One kind of resource in one region.
 * @param {Visit} visit
 * @param {string} kind
 * @returns {Promise<Page>}
 */
export async function listPage(visit, kind) {
  const { overview, region, now } = visit;
  const { many, view } = kinds[kind];
  const state = param("state");
  /** @type {List} */
  const list = await get(visit, "resources", { kind, region, state, search: param("search"), marker: param("marker") });
  const counts = overview.regions.find(({ name }) => name === region)?.counts[kind];
  const heading = h("h1.unseen", null, `${many} in ${region}`);
  if (!counts) return { title: many, view, body: [heading, welcome(visit, kind)] };

  const filter = (/** @type {string} */ name) => here({ region, view, state: name, marker: "" });
  const body = [
    heading,
    h("div.filters", null,
      h("nav.chips", { "aria-label": "States" },
        chip(filter(""), !state, "", "All ", h("b", null, count(total(counts)))),
        list.states.map((name) => (name in counts || name === state) &&
          chip(filter(name), name === state, `dotted ${tone({ state: name })}`, `${name} `, h("b", null, count(counts[name] ?? 0))))),
      searchBox("Search by name or id")),
    h("section.card", { "aria-label": many },
      list.items.length === 0 ? nothing("Nothing fits. ", h("a", { href: to({ region, view }) }, "Show all")) : table(list.items, (item) => item.id, [
        ["Name", "title", link],
        ["Id", "id", (item) => item.id],
        ["State", "state", badge],
        ["Why", "why", reason],
        ["Release", "extra", (item) => item.release],
        ["Nodes", "number extra", (item) => item.nodes && count(item.nodes)],
        ["Age", "number", (item) => span(now - Date.parse(item.created))],
      ]),
      pager("marker", list.next)),
  ];
  return { title: many, view, body };
}
