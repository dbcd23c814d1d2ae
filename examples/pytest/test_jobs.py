"""Tests of EMR Serverless jobs. Run them with: fake-emr exec -- pytest"""

import json
import os
import urllib.request

import boto3
import pytest


def control(path, body=None):
    """Call the control API of the server that fake-emr exec started."""
    url = f"{os.environ['FAKE_EMR_URL']}/_fake/{path}"
    data = json.dumps(body or {}).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    urllib.request.urlopen(request).close()


@pytest.fixture
def client():
    control("reset")  # without fake-emr this fails, before anything can reach AWS
    return boto3.client("emr-serverless")


def submit(client, name, **options):
    application = client.create_application(type="SPARK", releaseLabel="emr-7.9.0")
    run = client.start_job_run(
        applicationId=application["applicationId"],
        name=name,
        executionRoleArn="arn:aws:iam::123456789012:role/job",
        jobDriver={"sparkSubmit": {"entryPoint": "s3://bucket/job.py"}},
        **options,
    )
    return {"applicationId": run["applicationId"], "jobRunId": run["jobRunId"]}


def test_a_job_succeeds(client):
    run = submit(client, "load-orders")
    assert client.get_job_run(**run)["jobRun"]["state"] == "SUCCESS"


def test_a_job_fails(client):
    rule = {"match": {"name": "load-*"}, "fail": {"message": "ValueError: no rows"}}
    control("rules", {"rules": [rule]})

    job = client.get_job_run(**submit(client, "load-orders"))["jobRun"]
    assert job["state"] == "FAILED"
    assert job["stateDetails"].endswith("ValueError: no rows")


def test_a_slow_job_times_out(client):
    control("rules", {"rules": [{"duration": "3h"}]})
    run = submit(client, "backfill", executionTimeoutMinutes=60)

    control("clock/advance", {"by": "50m"})
    assert client.get_job_run(**run)["jobRun"]["state"] == "RUNNING"
    control("clock/advance", {"by": "10m"})
    assert client.get_job_run(**run)["jobRun"]["state"] == "CANCELLED"
