// EMR and EMR Serverless, as the JavaScript SDK sees them.
import assert from "node:assert/strict";
import test from "node:test";

import { EMR, InvalidRequestException, waitUntilClusterRunning, waitUntilStepComplete } from "@aws-sdk/client-emr";
import { EMRServerless, ResourceNotFoundException, paginateListJobRuns } from "@aws-sdk/client-emr-serverless";

test("an application runs jobs and is deleted", async () => {
  const client = new EMRServerless();
  const { applicationId, arn } = await client.createApplication({ type: "SPARK", releaseLabel: "emr-7.9.0" });
  const jobDriver = { sparkSubmit: { entryPoint: "s3://bucket/job.py" } };
  const executionRoleArn = "arn:aws:iam::123456789012:role/job";
  for (const [tags, state] of [[{}, "SUCCESS"], [{ "fake-emr:outcome": "fail" }, "FAILED"]]) {
    const { jobRunId } = await client.startJobRun({ applicationId, executionRoleArn, jobDriver, tags });
    const { jobRun } = await client.getJobRun({ applicationId, jobRunId });
    assert.deepEqual([jobRun.state, jobRun.jobDriver, jobRun.executionRole], [state, jobDriver, executionRoleArn]);
    assert.ok(Math.abs(jobRun.endedAt.getTime() - Date.now()) < 3_600_000);
  }

  const pages = [];
  const filter = { applicationId, states: ["SUCCESS", "FAILED"], createdAtAfter: new Date(0) };
  for await (const page of paginateListJobRuns({ client, pageSize: 1 }, filter)) {
    pages.push(page.jobRuns.map((run) => run.state));
  }
  assert.deepEqual(pages, [["FAILED"], ["SUCCESS"]]);

  await client.tagResource({ resourceArn: arn, tags: { team: "data" } });
  assert.deepEqual((await client.listTagsForResource({ resourceArn: arn })).tags, { team: "data" });

  await assert.rejects(client.deleteApplication({ applicationId }), { name: "ValidationException", message: /status: STARTED$/ });
  await client.stopApplication({ applicationId });
  await client.deleteApplication({ applicationId });
  assert.equal((await client.getApplication({ applicationId })).application.state, "TERMINATED");
  await assert.rejects(client.getApplication({ applicationId: "00unknown" }), ResourceNotFoundException);
});

test("a cluster runs a step and ends", async () => {
  const client = new EMR();
  const { JobFlowId: ClusterId } = await client.runJobFlow({
    Name: "etl",
    ReleaseLabel: "emr-7.9.0",
    ServiceRole: "EMR_DefaultRole",
    JobFlowRole: "EMR_EC2_DefaultRole",
    Instances: { MasterInstanceType: "m5.xlarge", InstanceCount: 1, KeepJobFlowAliveWhenNoSteps: true },
  });
  const patience = { client, maxWaitTime: 31 }; // the waiters poll every 30 s
  await waitUntilClusterRunning(patience, { ClusterId });
  const { StepIds } = await client.addJobFlowSteps({ JobFlowId: ClusterId, Steps: [{ Name: "load", HadoopJarStep: { Jar: "load.jar" } }] });
  await waitUntilStepComplete(patience, { ClusterId, StepId: StepIds[0] });
  await client.terminateJobFlows({ JobFlowIds: [ClusterId] });
  assert.equal((await client.describeCluster({ ClusterId })).Cluster.Status.State, "TERMINATED");
  await assert.rejects(client.describeCluster({ ClusterId: "j-UNKNOWN" }), InvalidRequestException);
});
