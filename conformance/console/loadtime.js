// Reads addresses, one a line, and prints for each the milliseconds from navigation until its list is painted.

import { createInterface } from "node:readline";
import { openBrowser } from "./support.js";

const browser = await openBrowser();
const page = await browser.newPage();
await page.addInitScript(() => {
  window.painted = new Promise((resolve) => {
    new MutationObserver(() => {
      if (document.querySelector("tbody tr")) requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }).observe(document, { childList: true, subtree: true });
  });
});
for await (const address of createInterface({ input: process.stdin })) {
  await page.goto(address);
  await page.waitForSelector("tbody tr");
  console.log(await page.evaluate(() => window.painted));
}
await browser.close();
