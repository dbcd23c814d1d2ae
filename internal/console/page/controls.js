// Everything in the console that changes the simulation goes through act.

import { send } from "./api.js";
import { byId, draw, h, submitted } from "./dom.js";
import { refresh } from "./place.js";

/** @import {Child} from "./dom.js" */
/** @import {Summary} from "../types.js" */

/** @type {ReturnType<typeof setTimeout> | undefined} */
let fading;

/**
 * @param {string} text
 * @param {string} style
 */
function notify(text, style) {
  const clear = () => draw(byId("notice"), null);
  draw(byId("notice"), h("p", { class: style }, h("span", null, text), h("button.plain", { "aria-label": "Dismiss", onclick: clear }, "×")));
  clearTimeout(fading);
  if (style !== "bad") fading = setTimeout(clear, 3000);
}

/**
 * Makes a control call, says how it went, and reports whether it worked.
 * @param {string} done
 * @param {Parameters<typeof send>} call
 */
export async function act(done, ...call) {
  try {
    await send(...call);
    notify(done, "good");
    return true;
  } catch (error) {
    notify(/** @type {Error} */ (error).message, "bad");
    return false;
  } finally {
    refresh();
  }
}

/**
 * Asks before going ahead.
 * @param {string} title
 * @param {Child} content
 * @param {string} verb
 * @param {(fields: Record<string, string>) => unknown} proceed
 */
export function ask(title, content, verb, proceed) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  const onsubmit = submitted((fields) => {
    dialog.close();
    proceed(fields);
  });
  draw(dialog, null);
  draw(dialog, h("form", { onsubmit }, h("h2", { id: "dialog-title" }, title), content,
    h("div.tools", null, button("Cancel", () => dialog.close()), h("button.danger", null, verb))));
  dialog.showModal();
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} [style]
 */
export const button = (label, onclick, style) => h("button", { key: label, type: "button", class: style, onclick }, label);

/**
 * The buttons for what can be done to a resource now.
 * @param {Summary} item
 */
export function actions(item) {
  const name = item.name || item.id;
  const post = (/** @type {string} */ done, /** @type {string} */ action, body = {}) => act(done, "POST", `resources/${item.id}/${action}`, body);
  const fields = [
    h("label", null, "Exit code", h("input", { name: "exitCode", type: "number", min: 1, max: 255, value: 1, required: true })),
    h("label", null, "Message", h("input", { name: "message", placeholder: "java.lang.OutOfMemoryError: Java heap space" })),
  ];
  /** @type {Record<string, Child>} */
  const buttons = {
    release: button("Release", () => post(`Released ${name}.`, "release"), "primary"),
    finish: button("Finish", () => post(`Told ${name} to succeed.`, "finish")),
    fail: button("Fail…", () => ask(`Fail ${name}`, fields, "Fail",
      ({ exitCode, message }) => post(`Told ${name} to fail.`, "fail", { exitCode: Number(exitCode), message }))),
    reclaim: button("Reclaim Spot", () => post(`Reclaimed the Spot instances of ${name}.`, "reclaim")),
  };
  const offered = (item.actions ?? []).flatMap((action) => buttons[action] ?? []);
  return offered.length > 0 && h("div.tools", null, offered);
}
