// Run by console_test.go, against a server with realistic timing. Each test has an account of its own, with the clock paused.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { account, openBrowser, role, server, step } from "./support.js";

const browser = await openBrowser();
after(() => browser.close());
let accounts = 0;

// scenario also fails on a script error, a breach of the policy, or a request to another host.
function scenario(name, body) {
  test(name, async (t) => {
    const aws = account(String(++accounts).padStart(12, "0"));
    await aws.pause();
    const context = await browser.newContext();
    t.after(() => context.close());
    const faults = [];
    context.on("weberror", (failure) => faults.push(failure.error().message));
    context.on("console", (message) => message.type() === "error" && !message.text().startsWith("Failed to load resource") && faults.push(message.text()));
    context.on("request", (request) => request.url().startsWith(server) || request.isNavigationRequest() || faults.push(request.url()));
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const region = (label) => page.getByRole("region", { name: label, exact: true });
    await body({
      aws, page, context, faults, region,
      shows: (label, text) => region(label).filter({ hasText: text }).waitFor(),
      press: (label, within = page) => within.getByRole("button", { name: label, exact: true }).click(),
      follow: (label, within = page) => within.getByRole("link", { name: label }).click(),
      names: (...wanted) => page.waitForFunction((want) => [...document.querySelectorAll("tbody .name")].map((a) => a.textContent).join() === want, wanted.join()),
    });
    assert.deepEqual(faults, []);
  });
}

// Without its two-second heartbeat, only the event stream can update a page.
const stopHeartbeat = (context) => context.addInitScript(() => {
  const later = setTimeout;
  window.setTimeout = (fn, millis) => (millis === 2000 ? 0 : later(fn, millis));
});

scenario("follows a cluster live from launch to a failed step", async ({ aws, page, context, region, shows, follow }) => {
  await stopHeartbeat(context);
  await aws.rules({ name: "out of memory", match: { kind: "step", name: "load" }, fail: { exitCode: 137, message: "Java heap space" } });
  await page.goto(aws.url());
  await page.getByText(`AWS_ENDPOINT_URL=${server}`).waitFor();

  await aws.launch("etl", { Steps: [step("extract"), step("load", "TERMINATE_CLUSTER")] });
  await follow("etl");
  await shows("Why", "STARTING");
  await shows("Steps", "Waiting for the cluster, which is STARTING.");
  await aws.advance("6m");
  await shows("Steps", /extract.*RUNNING/);
  await shows("Instance groups", /CORE.*RUNNING.*2 of 2/);
  await shows("Capacity", "Capacity 4");
  await aws.advance("10m");
  await shows("Why", /TERMINATED_WITH_ERRORS.*STEP_FAILURE.*out of memory.*Step load failed. Exit code 137. Java heap space/);
  await shows("History", /TERMINATING.*Shut down as step failed.*out of memory.*STARTING/);
  await region("Timeline").getByRole("img", { name: "FAILED: 1m", exact: true }).waitFor();

  await follow("load", region("Why"));
  await shows("Command", "spark-submit s3://jobs/main.py");
  await shows("Logs", "Java heap space");
  await page.goBack();
  await shows("Why", "TERMINATED_WITH_ERRORS");
});

scenario("controls the clock and the rules, and resets", async ({ aws, page, shows, press, follow }) => {
  await page.goto(aws.url({ view: "rules" }));
  await page.getByLabel("Rules, in YAML").fill("rules: [{hold: ASLEEP}]");
  await press("Add");
  await page.getByRole("status").getByText("hold").waitFor();
  const examples = ["Fail a step", "Hold a launch", "No Spot capacity", "Throttle"];
  for (const [i, example] of examples.entries()) {
    await press(example);
    await press("Add");
    await page.locator("tbody tr").nth(i).waitFor();
  }
  await shows("Rules in force", /slow launch.*hold: BOOTSTRAPPING/);
  await press("Clear all…");
  await press("Clear");
  await shows("Rules in force", "No rules.");

  const id = await aws.launch("etl");
  await page.goto(aws.url({ id }));
  const before = Date.parse((await aws.control("GET", "clock")).now);
  await page.getByLabel("How far to advance").fill("90s");
  await press("Advance");
  await shows("Why", "1m 30s ago");
  assert.equal(Date.parse((await aws.control("GET", "clock")).now) - before, 90_000);
  await press("Next event");
  await shows("Instance groups", "BOOTSTRAPPING");
  await press("Resume");
  await page.getByText("PAUSED", { exact: true }).waitFor({ state: "detached" });
  assert.equal((await aws.control("GET", "clock")).paused, false);
  await press("Pause");
  await shows("Clock", "PAUSED");

  await press("Reset…");
  await press("Cancel");
  assert.equal((await aws.emr.listClusters({})).Clusters.length, 1);
  await press("Reset…");
  await press("Reset");
  await page.getByText("No clusters in us-east-1 yet").waitFor();
  await follow("Calls");
  await shows("Calls", "No calls yet.");
});

scenario("releases a hold, ends steps, takes instances and sets demand", async ({ aws, page, region, shows, press }) => {
  const id = await aws.launch("etl", { Tags: [{ Key: "fake-emr:hold", Value: "BOOTSTRAPPING" }], Steps: [step("one"), step("two")] });
  await aws.advance("10m");
  await page.goto(aws.url({ id }));
  await shows("Why", /Held in BOOTSTRAPPING.*tag fake-emr:hold/);
  await press("Release");
  await shows("Why", "Running step");
  await aws.advance("5s");
  const row = (name) => region("Steps").getByRole("row", { name });
  await press("Finish", row("one"));
  await shows("Steps", /one.*COMPLETED/);
  await aws.advance("5s");
  await press("Fail…", row("two"));
  await page.getByLabel("Exit code").fill("3");
  await page.getByLabel("Message").fill("disk full");
  await press("Fail");
  await shows("Steps", /FAILED.*Exit code 3. disk full.*control API/);

  await press("Reclaim", region("Instances").getByRole("row", { name: "TASK" }).first());
  await shows("Instance groups", /TASK.*1 of 2/);
  await press("Reclaim Spot");
  await shows("Instance groups", /TASK.*0 of 2/);
  await press("Kill", region("Instances").getByRole("row", { name: "CORE" }).first());
  await shows("Instance groups", /CORE.*1 of 2.*TASK/);

  await aws.emr.putManagedScalingPolicy({ ClusterId: id, ManagedScalingPolicy: { ComputeLimits: { UnitType: "Instances", MinimumCapacityUnits: 2, MaximumCapacityUnits: 8 } } });
  await page.getByLabel("Demand").fill("20");
  await press("Set demand");
  await shows("Capacity", /Demand 20.*Limits 2–8/);
  await aws.advance("30m");
  await shows("Capacity", "Capacity 8");
  await press("Clear demand");
  await shows("Capacity", "Demand 0");
});

scenario("shows a job run's attempts and their logs", async ({ aws, page, region, shows, follow }) => {
  await aws.rules({ name: "flaky", match: { kind: "jobRun" }, fail: { attempts: 1, message: "connection reset" } });
  await aws.jobRun(await aws.application("clicks"), "rollup", { retryPolicy: { maxAttempts: 2 } });
  await aws.advance("5m");
  await page.goto(aws.url());
  await follow("clicks");
  await follow("rollup", region("Job runs"));
  await shows("Attempts", /Attempt 1FAILED.*connection reset.*flaky.*Attempt 2SUCCESS/);
  await follow("Attempt 1");
  await region("Attempts").locator("[aria-current]", { hasText: "Attempt 1" }).waitFor();
  await follow("stderr");
  await shows("Logs", "connection reset");
  await follow("Attempt 2");
  await region("Logs").filter({ hasNotText: "connection reset" }).waitFor();
});

scenario("keeps filters, search and pages in the address", async ({ aws, page, names, follow }) => {
  await aws.launch("oldest");
  await aws.advance("10m");
  const newer = Array.from({ length: 50 }, (_, i) => `etl-${i}`);
  for (const name of newer) await aws.launch(name);
  newer.reverse();
  await account(aws.id, "eu-west-1").launch("abroad");
  await page.goto(aws.url());
  await names(...newer);
  await follow("Older");
  await names("oldest");
  await follow("STARTING 50");
  await page.getByRole("searchbox").fill("ETL-49");
  await names("etl-49");
  await page.reload();
  await names("etl-49");
  await page.goBack();
  await names(...newer);
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
  await follow("WAITING 1");
  await names("oldest");
  await page.getByLabel("Region").selectOption("eu-west-1");
  await names("abroad");
  const other = account("999999999999");
  await other.launch("theirs");
  await page.getByLabel("Account").selectOption(other.id);
  await names("theirs");
});

scenario("finds errors in the call log, and masks secrets", async ({ aws, page, region, shows, follow }) => {
  await aws.launch("etl", { Steps: [step("load", "CONTINUE", ["sqoop", "--password", "hunter2"])] });
  await assert.rejects(aws.emr.describeCluster({ ClusterId: "j-MISSING" }));
  await page.goto(aws.url());
  await follow("Calls 1 failed");
  await page.getByText("RunJobFlow").click();
  await page.getByText('"********"').waitFor();
  for (let i = 0; i < 101; i++) await aws.emr.listClusters({});
  await page.getByRole("link", { name: "All 103" }).waitFor();
  assert.ok(await page.getByText('"********"').isVisible(), "an open call stays while newer ones arrive");
  await follow("Errors 1");
  await shows("Calls", /DescribeCluster.*InvalidRequestException/);
  assert.equal(await region("Calls").locator("details").count(), 1);
  await page.goto(aws.url({ view: "calls", search: "hunter2" }));
  await shows("Calls", "Nothing fits.");
});

scenario("leaves focus, scroll, open details and typing alone as it updates", async ({ aws, page, region, shows }) => {
  const id = await aws.launch("etl", { Steps: [step("one")] });
  await page.goto(aws.url({ id }));
  await page.getByText("Configuration").click();
  const configuration = page.locator("details pre");
  await configuration.evaluate((pre) => (pre.scrollTop = 40));
  await page.getByLabel("Demand").pressSequentially("12");
  await aws.advance("6m");
  await shows("Steps", "RUNNING");
  await page.keyboard.type("3");
  assert.equal(await page.getByLabel("Demand").inputValue(), "123");
  assert.equal(await configuration.evaluate((pre) => pre.checkVisibility() && pre.scrollTop), 40);

  const name = region("Steps").getByRole("link", { name: "one" });
  await name.focus();
  await page.evaluate(() => scrollTo(0, 60));
  await aws.emr.addJobFlowSteps({ JobFlowId: id, Steps: [step("two")] });
  await shows("Steps", "two");
  assert.deepEqual(await name.evaluate((a) => [a === document.activeElement, scrollY]), [true, 60]);
});

scenario("keeps markup as text", async ({ aws, page, region, shows }) => {
  const markup = '<img src=x onerror="window.ran=1"><b id=planted>';
  await aws.rules({ name: markup, match: { kind: "step" }, fail: { message: markup } }, { match: { kind: "jobRun" }, fail: { message: markup } });
  const id = await aws.launch(markup, { Tags: [{ Key: markup, Value: markup }], Steps: [step(markup, "CONTINUE", [markup])] });
  const run = await aws.jobRun(await aws.application("app"), markup);
  await aws.advance("10m");
  const stepID = (await aws.emr.listSteps({ ClusterId: id })).Steps[0].Id;
  for (const [query, labels] of [
    [{}, ["Clusters"]], [{ id }, ["Why", "Tags", "Steps", "Timeline"]], [{ id: stepID }, ["Why", "Command", "Logs", "History"]],
    [{ id: run }, ["Why", "Attempts", "Logs"]], [{ view: "rules" }, ["Rules in force"]], [{ view: "calls" }, ["Calls"]], [{ region: markup }, []], [{ id: markup }, []],
  ]) {
    await page.goto(aws.url(query));
    await page.locator("main", { hasText: "<img src=x" }).waitFor();
    for (const label of labels) await shows(label, markup);
    assert.deepEqual(await page.evaluate(() => [document.querySelectorAll("#planted, main img").length, window.ran]), [0, undefined]);
  }
  assert.equal(await region("Why").count(), 0);
});

scenario("has a policy that refuses inline script and style, and markup from strings", async ({ aws, page, faults }) => {
  const policy = (await page.goto(aws.url())).headers()["content-security-policy"];
  assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|data:/);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>")), /TrustedHTML/);
  const breaches = await page.evaluate(() => new Promise((resolve) => {
    const seen = new Set();
    document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
      seen.add(effectiveDirective);
      if (effectiveDirective === "style-src-attr") resolve([...seen]);
    });
    const script = document.createElement("script");
    script.append("window.ran = 1");
    document.head.append(script);
    document.body.setAttribute("style", "display: none");
  }));
  assert.ok(breaches.includes("require-trusted-types-for"));
  assert.deepEqual(await page.evaluate(() => [window.ran, getComputedStyle(document.body).display]), [undefined, "block"]);
  await page.close();
  faults.length = 0;
});

scenario("works by keyboard", async ({ aws, page, shows, names }) => {
  await aws.launch("etl", { Steps: [step("load")] });
  await aws.launch("other");
  await aws.advance("6m");
  await page.goto(aws.url());
  await names("other", "etl");
  const activate = async (text) => {
    for (let i = 0; (await page.evaluate(() => document.activeElement.textContent)) !== text; i++) {
      assert.ok(i < 30, `Tab does not reach ${text}`);
      await page.keyboard.press("Tab");
    }
    assert.equal(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle), "solid");
    await page.keyboard.press("Enter");
  };
  await activate("Skip to content");
  await page.keyboard.type("/etl");
  await names("etl");
  await activate("etl");
  await shows("Why", "RUNNING");
  await activate("Fail…");
  await page.keyboard.press("Escape");
  await activate("Fail…");
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.type("7\n");
  await shows("Steps", "Exit code 7.");
});

scenario("fits a narrow window, in light and dark", async ({ aws, page }) => {
  const long = "x".repeat(200);
  await aws.rules({ name: long, match: { kind: "step" }, fail: { message: long } });
  const id = await aws.launch(long, { Tags: [{ Key: long.slice(100), Value: long }], Steps: [step(long, "TERMINATE_CLUSTER", [long])] });
  const app = await aws.application(long.slice(140));
  const run = await aws.jobRun(app, long);
  await aws.advance("10m");
  await page.setViewportSize({ width: 320, height: 640 });
  for (const query of [{}, { id }, { id: app }, { id: run }, { view: "calls" }, { view: "rules" }, { view: "studios" }]) {
    await page.goto(aws.url(query));
    await page.locator(".card").first().waitFor();
    const wide = await page.evaluate(() => [...document.querySelectorAll("html, .card")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.ariaLabel ?? e.tagName));
    assert.deepEqual(wide, [], JSON.stringify(query));
  }
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  };
  assert.ok((await brightness("light")) > 200 && (await brightness("dark")) < 50);
});

scenario("opens the URLs that the APIs return, and a link from another site", async ({ aws, page, shows }) => {
  const { emr, serverless } = aws;
  const ClusterId = await aws.launch("etl", { ReleaseLabel: "emr-spark-8.0.0", SessionEnabled: true });
  const applicationId = await aws.application("app", { releaseLabel: "emr-7.13.0", interactiveConfiguration: { sessionEnabled: true } });
  const jobRunId = await aws.jobRun(applicationId, "rollup");
  await aws.advance("6m");
  const SessionId = (await emr.startSession({ ClusterId, Name: "on cluster" })).Id;
  const { sessionId } = await serverless.startSession({ applicationId, executionRoleArn: role, name: "serverless" });
  const { PersistentAppUIId } = await emr.createPersistentAppUI({ TargetResourceArn: (await emr.describeCluster({ ClusterId })).Cluster.ClusterArn });
  const notebook = await emr.startNotebookExecution({ EditorId: "e-1", RelativePath: "a.ipynb", ServiceRole: role, ExecutionEngine: { Id: ClusterId }, NotebookExecutionName: "weekly" });
  const studio = await emr.createStudio({
    Name: "analysts", AuthMode: "IAM", VpcId: "vpc-1", SubnetIds: ["subnet-1"], ServiceRole: role,
    WorkspaceSecurityGroupId: "sg-1", EngineSecurityGroupId: "sg-2", DefaultS3Location: "s3://studio/",
  });
  await aws.advance("2m");
  for (const [url, heading] of [
    [(await emr.getOnClusterAppUIPresignedURL({ ClusterId })).PresignedURL, "etl"],
    [(await emr.getPersistentAppUIPresignedURL({ PersistentAppUIId, PersistentAppUIType: "SHS" })).PresignedURL, "etl"],
    [(await emr.getSessionEndpoint({ ClusterId, SessionId })).Endpoint, "on cluster"],
    [(await serverless.getDashboardForJobRun({ applicationId, jobRunId })).url, "rollup"],
    [(await serverless.getSessionEndpoint({ applicationId, sessionId })).endpoint, "serverless"],
    [studio.Url, "analysts"],
    [aws.url({ id: notebook.NotebookExecutionId }), "weekly"],
  ]) {
    await page.goto(url);
    await page.getByRole("heading", { level: 1, name: heading, exact: true }).waitFor();
    assert.doesNotMatch(page.url(), /authToken/);
  }

  const links = `<a href="${aws.url({ id: ClusterId })}">page</a> <a href="${server}/_fake/resources/${ClusterId}?account=${aws.id}">view</a>`;
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(links)).listen(0, "127.0.0.1").unref();
  await once(site, "listening");
  await page.goto(`http://localhost:${site.address().port}/`);
  await page.getByText("view").click();
  await page.getByText("refuses cross-origin requests").waitFor();
  await page.goBack();
  await page.getByText("page").click();
  await shows("Why", "WAITING");
});

scenario("leaves connections free with many tabs open", async ({ aws, context }) => {
  await stopHeartbeat(context); // so that a stream, once open, stays open
  await aws.launch("etl");
  for (let i = 0; i < 8; i++) {
    const tab = await context.newPage();
    await tab.goto(aws.url());
    await tab.getByRole("link", { name: "etl" }).waitFor();
  }
});

scenario("says when the server is away, and catches up", async ({ aws, page, context, names }) => {
  await page.goto(aws.url());
  await page.getByText("No clusters").waitFor();
  await context.setOffline(true);
  await page.getByRole("alert").waitFor();
  await aws.launch("etl");
  await context.setOffline(false);
  await names("etl");
  assert.equal(await page.getByRole("alert").count(), 0);
});
