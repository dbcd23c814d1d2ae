// What the browser tests and the benchmark share.

import { EMR } from "@aws-sdk/client-emr";
import { EMRServerless } from "@aws-sdk/client-emr-serverless";
import { chromium } from "playwright-core";

export const server = process.env.FAKE_EMR_URL;
export const role = "arn:aws:iam::123456789012:role/job";

export const openBrowser = () =>
  chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"] });

// account returns the clients of one account.
export function account(id, region = "us-east-1") {
  const config = { endpoint: server, region, maxAttempts: 1, credentials: { accessKeyId: id, secretAccessKey: "test" } };
  const emr = new EMR(config);
  const serverless = new EMRServerless(config);
  const control = async (method, path, body) => {
    const response = await fetch(`${server}/_fake/${path}?account=${id}`, { method, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  return {
    id, emr, serverless, control,
    url: (query = {}) => `${server}/_fake/?${new URLSearchParams({ account: id, ...query })}`,
    pause: () => control("POST", "clock/pause"),
    advance: (by) => control("POST", "clock/advance", { by }),
    rules: (...rules) => control("POST", "rules", { rules }),
    async launch(Name, more = {}) {
      const InstanceGroups = [
        { InstanceRole: "MASTER", InstanceType: "m5.xlarge", InstanceCount: 1 },
        { InstanceRole: "CORE", InstanceType: "m5.xlarge", InstanceCount: 2 },
        { InstanceRole: "TASK", InstanceType: "r5.2xlarge", InstanceCount: 2, Market: "SPOT" },
      ];
      const launched = await emr.runJobFlow({
        Name, ReleaseLabel: "emr-7.5.0", ServiceRole: "EMR_DefaultRole", JobFlowRole: "EMR_EC2_DefaultRole", Applications: [{ Name: "Spark" }],
        Instances: { InstanceGroups, KeepJobFlowAliveWhenNoSteps: true }, ...more,
      });
      return launched.JobFlowId;
    },
    application: async (name, more = {}) => (await serverless.createApplication({ name, type: "SPARK", releaseLabel: "emr-7.5.0", ...more })).applicationId,
    async jobRun(applicationId, name, more = {}) {
      const jobDriver = { sparkSubmit: { entryPoint: "s3://jobs/main.py", entryPointArguments: ["--day", "2027-01-01"] } };
      return (await serverless.startJobRun({ applicationId, name, executionRoleArn: role, jobDriver, ...more })).jobRunId;
    },
  };
}

export const step = (Name, ActionOnFailure = "CONTINUE", Args = ["spark-submit", "s3://jobs/main.py"]) =>
  ({ Name, ActionOnFailure, HadoopJarStep: { Jar: "command-runner.jar", Args } });
