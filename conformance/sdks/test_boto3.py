"""EMR, EMR Serverless and Cloud Control, as boto3 sees them."""

import datetime
import json

import boto3
import pytest
from botocore.exceptions import ClientError, WaiterError

ROLE = "arn:aws:iam::123456789012:role/job"
DRIVER = {"sparkSubmit": {"entryPoint": "s3://bucket/job.py"}}
FIRST_POLL = {"MaxAttempts": 1}


def step(name, *args):
    return {
        "Name": name,
        "ActionOnFailure": "CONTINUE",
        "HadoopJarStep": {"Jar": "command-runner.jar", "Args": list(args)},
    }


def test_cluster_runs_steps_and_ends():
    emr = boto3.client("emr")
    cluster = emr.run_job_flow(
        Name="etl",
        ReleaseLabel="emr-7.9.0",
        ServiceRole="EMR_DefaultRole",
        JobFlowRole="EMR_EC2_DefaultRole",
        Instances={
            "MasterInstanceType": "m5.xlarge",
            "SlaveInstanceType": "m5.xlarge",
            "InstanceCount": 3,
            "KeepJobFlowAliveWhenNoSteps": True,
        },
    )["JobFlowId"]
    poll = {"ClusterId": cluster, "WaiterConfig": FIRST_POLL}
    emr.get_waiter("cluster_running").wait(**poll)
    assert len(emr.list_instances(ClusterId=cluster)["Instances"]) == 3

    steps = [step(str(n), "true") for n in range(60)] + [step("bad", "false")]
    ids = emr.add_job_flow_steps(JobFlowId=cluster, Steps=steps)["StepIds"]
    emr.get_waiter("step_complete").wait(StepId=ids[-2], **poll)
    with pytest.raises(WaiterError, match="terminal failure state"):
        emr.get_waiter("step_complete").wait(StepId=ids[-1], **poll)
    pages = emr.get_paginator("list_steps").paginate(ClusterId=cluster)
    assert list(pages.search("Steps[].Id")) == ids[::-1]

    emr.terminate_job_flows(JobFlowIds=[cluster])
    emr.get_waiter("cluster_terminated").wait(**poll)
    status = emr.describe_cluster(ClusterId=cluster)["Cluster"]["Status"]
    assert status["StateChangeReason"]["Code"] == "USER_REQUEST"
    age = datetime.datetime.now(datetime.UTC) - status["Timeline"]["EndDateTime"]
    assert abs(age) < datetime.timedelta(hours=1)


def test_emr_errors_have_their_types():
    emr = boto3.client("emr")
    with pytest.raises(emr.exceptions.InvalidRequestException, match="is not valid"):
        emr.describe_cluster(ClusterId="j-UNKNOWN")
    with pytest.raises(ClientError) as raised:
        emr.terminate_job_flows(JobFlowIds=["j-UNKNOWN"])
    assert raised.value.response["Error"] == {
        "Code": "ValidationException",
        "Message": "Specified job flow ID not valid.",
    }


def test_application_runs_jobs_and_is_deleted():
    api = boto3.client("emr-serverless")
    created = api.create_application(type="SPARK", releaseLabel="emr-7.9.0")
    app = {"applicationId": created["applicationId"]}
    runs = []
    for tags, state in [({}, "SUCCESS"), ({"fake-emr:outcome": "fail"}, "FAILED")]:
        started = api.start_job_run(
            **app, executionRoleArn=ROLE, jobDriver=DRIVER, tags=tags
        )
        runs.append(api.get_job_run(**app, jobRunId=started["jobRunId"])["jobRun"])
        assert (runs[-1]["state"], runs[-1]["jobDriver"]) == (state, DRIVER)

    pages = api.get_paginator("list_job_runs").paginate(
        **app,
        states=["SUCCESS", "FAILED"],
        createdAtAfter=runs[0]["createdAt"] - datetime.timedelta(seconds=1),
        PaginationConfig={"PageSize": 1},
    )
    assert list(pages.search("jobRuns[].state")) == ["FAILED", "SUCCESS"]

    api.tag_resource(resourceArn=created["arn"], tags={"a b": "1", "c": "2"})
    api.untag_resource(resourceArn=created["arn"], tagKeys=["a b"])
    assert api.list_tags_for_resource(resourceArn=created["arn"])["tags"] == {"c": "2"}

    with pytest.raises(api.exceptions.ValidationException, match="status: STARTED"):
        api.delete_application(**app)
    api.stop_application(**app)
    api.delete_application(**app)
    assert api.get_application(**app)["application"]["state"] == "TERMINATED"
    with pytest.raises(api.exceptions.ResourceNotFoundException):
        api.get_application(applicationId="00unknown")


def test_cloud_control_makes_an_application():
    kind = "AWS::EMRServerless::Application"
    described = boto3.client("cloudformation").describe_type(
        Type="RESOURCE", TypeName=kind
    )
    assert sorted(json.loads(described["Schema"])["required"]) == [
        "ReleaseLabel",
        "Type",
    ]
    cloud = boto3.client("cloudcontrol")
    desired = json.dumps({"Type": "Hive", "ReleaseLabel": "emr-7.9.0"})
    event = cloud.create_resource(TypeName=kind, DesiredState=desired)["ProgressEvent"]
    cloud.get_waiter("resource_request_success").wait(
        RequestToken=event["RequestToken"], WaiterConfig=FIRST_POLL
    )
    api = boto3.client("emr-serverless")
    found = api.get_application(applicationId=event["Identifier"])
    assert found["application"]["type"] == "Hive"
