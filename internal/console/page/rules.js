import { get } from "./api.js";
import { act, ask, button } from "./controls.js";
import { byId, h, submitted } from "./dom.js";
import { count } from "./format.js";
import { card, nothing, table } from "./parts.js";

/** @import {Page, Rule, Visit} from "../types.js" */

const examples = {
  "Fail a step": 'name: out of memory\n    match: {kind: step, name: "load*"}\n    fail: {exitCode: 137, message: Java heap space}',
  "Hold a launch": "name: slow launch\n    match: {kind: cluster}\n    hold: BOOTSTRAPPING",
  "No Spot capacity": "name: no Spot\n    match: {kind: cluster}\n    noCapacity: {market: SPOT}",
  Throttle: 'name: throttle\n    match: {operation: "Describe*"}\n    error: ThrottlingException\n    count: 3',
};

/** @param {string} rule */
const asDocument = (rule) => `rules:\n  - ${rule}\n`;

/**
 * Writes an object's members on one line, as YAML would.
 * @param {object} object
 * @returns {string}
 */
const inline = (object) => Object.entries(object).map(([name, value]) => `${name}: ${typeof value === "object" ? `{${inline(value)}}` : value}`).join(", ");

/** @param {Rule} rule */
const effect = (rule) => Object.fromEntries(Object.entries(rule).filter(([name]) => !["name", "match", "matched", "hits", "count", "fromFile"].includes(name)));

function editor() {
  const fill = (/** @type {string} */ rule) => {
    /** @type {HTMLTextAreaElement} */ (byId("rules")).value = asDocument(rule);
    byId("rules").focus();
  };
  const onsubmit = submitted(async ({ rules }, form) => {
    if (await act("Added the rules.", "POST", "rules", rules)) form.reset();
  });
  return card("Add rules", [h("span.faint", null, "Examples"), Object.entries(examples).map(([label, rule]) => button(label, () => fill(rule)))],
    h("form.editor", { onsubmit },
      h("textarea", { id: "rules", name: "rules", rows: 9, required: true, spellcheck: "false", "aria-label": "Rules, in YAML or JSON", placeholder: asDocument(examples["Fail a step"]) }),
      h("div.tools", null, h("button.primary", null, "Add"), h("span.faint", null, "YAML or JSON. The first rule that matches wins, and applies to what happens from now on."))));
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function rulesPage(visit) {
  /** @type {{rules: Rule[]}} */
  const { rules } = await get(visit, "rules");
  const clear = () => ask("Clear the rules", h("p", null, "What they have already decided for a resource stands."), "Clear", () => act("Cleared the rules.", "DELETE", "rules"));
  const body = [
    h("h1.unseen", null, "Rules"),
    card("Rules in force", rules.length > 0 && button("Clear all…", clear),
      rules.length === 0 ? nothing("No rules. Work succeeds, unless a tag or its own command says otherwise.") : table(rules, (_, i) => i, [
        ["Rule", "title", (rule) => [h("span.rule", null, rule.name ?? `rule ${rules.indexOf(rule) + 1}`), rule.fromFile && h("span.faint", null, " from --rules")]],
        ["Matches", "why", (rule) => h("code", null, inline(rule.match ?? {}) || "anything")],
        ["Does", "why", (rule) => h("code", null, inline(effect(rule)))],
        ["Matched", "number extra", (rule) => count(rule.matched)],
        ["Applied", "number applied", (rule) => count(rule.hits) + (rule.count ? ` of ${count(rule.count)}` : "")],
      ])),
    editor(),
  ];
  return { title: "Rules", view: "rules", body };
}
