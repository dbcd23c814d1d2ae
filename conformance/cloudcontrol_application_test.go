package conformance

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
)

// cloudWhole is applicationWhole in the schema's terms, with its lists in no sorted order.
const cloudWhole = `{
	"Name": "whole", "ReleaseLabel": "emr-7.13.0", "Type": "Spark", "Architecture": "ARM64",
	"Tags": [{"Key": "empty", "Value": ""}, {"Key": "a:b", "Value": "c"}],
	"AutoStartConfiguration": {"Enabled": false}, "AutoStopConfiguration": {"Enabled": false, "IdleTimeoutMinutes": 7},
	"InitialCapacity": [
		{"Key": "EXECUTOR", "Value": {"WorkerCount": 2, "WorkerConfiguration": {"Cpu": "8 vCPU", "Memory": "60 GB", "Disk": "2000 GB", "DiskType": "SHUFFLE_OPTIMIZED"}}},
		{"Key": "Driver", "Value": {"WorkerCount": 1, "WorkerConfiguration": {"Cpu": "2vCPU", "Memory": "4GB"}}}],
	"MaximumCapacity": {"Cpu": "400 vCPU", "Memory": "3000 GB", "Disk": "20000 GB"},
	"ImageConfiguration": {"ImageUri": "` + applicationImage + `", "ApplicationLevelDigestResolution": true},
	"WorkerTypeSpecifications": {"Driver": {"ImageConfiguration": {"ImageUri": "` + applicationImage + `", "ApplicationLevelDigestResolution": true}}},
	"MonitoringConfiguration": {
		"S3MonitoringConfiguration": {"LogUri": "s3://logs/", "EncryptionKeyArn": "` + serverlessKey + `"},
		"ManagedPersistenceMonitoringConfiguration": {"Enabled": false, "EncryptionKeyArn": "` + serverlessKey + `"},
		"PrometheusMonitoringConfiguration": {"RemoteWriteUrl": "` + applicationMetrics + `"},
		"CloudWatchLoggingConfiguration": {"Enabled": true, "LogGroupName": "/emr", "LogStreamNamePrefix": "etl", "EncryptionKeyArn": "` + serverlessKey + `",
			"LogTypeMap": [{"Key": "SPARK_EXECUTOR", "Value": ["STDERR"]}, {"Key": "SPARK_DRIVER", "Value": ["STDOUT", "STDERR"]}]}},
	"RuntimeConfiguration": [
		{"Classification": "spark-defaults", "Properties": {"spark.executor.cores": "2"}},
		{"Classification": "spark-env", "Properties": {}, "Configurations": [{"Classification": "export", "Properties": {"A": "b"}}]}],
	"NetworkConfiguration": {"SubnetIds": ["subnet-2", "subnet-1"], "SecurityGroupIds": ["sg-1"]},
	"InteractiveConfiguration": {"LivyEndpointEnabled": true, "SessionEnabled": true, "StudioEnabled": false},
	"SchedulerConfiguration": {"MaxConcurrentRuns": 3, "QueueTimeoutMinutes": 30},
	"IdentityCenterConfiguration": {"IdentityCenterInstanceArn": "` + applicationInstance + `", "UserBackgroundSessionsEnabled": true}
}`

func cloudApplicationOf(id, properties string) map[string]any {
	object := cloudObject(properties)
	object["ApplicationId"], object["Arn"] = id, applicationARNs+id
	return object
}

// cloudPatch applies one operation to each of the properties, as Pulumi does.
func cloudPatch(op string, properties map[string]any, except ...string) string {
	for _, name := range except {
		delete(properties, name)
	}
	var patch []map[string]any
	for name, value := range properties {
		patch = append(patch, map[string]any{"op": op, "path": "/" + name, "value": value})
	}
	return string(must(json.Marshal(patch)))
}

func TestCloudControlApplicationReadsBackWholeThroughBothAPIs(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		created, native := apps.done(apps.create(cloudWhole)), w.applicationNew(applicationWhole)
		updated := apps.done(apps.create(`{"Name": "whole", "ReleaseLabel": "emr-7.0.0", "Type": "Spark"}`))
		apps.done(apps.update(updated, cloudPatch("add", cloudObject(cloudWhole))))
		inSchema := applicationRequest(applicationWhole)
		inSchema.DiskEncryptionConfiguration, inSchema.JobLevelCostAllocationConfiguration = nil, nil
		unordered := cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
		for range 2 {
			for _, id := range []string{created, updated} {
				w.equal(apps.get(id), cloudApplicationOf(id, cloudWhole))
				serverlessApp{w, id}.holds(inSchema)
			}
			w.equal(apps.get(native.id), cloudApplicationOf(native.id, cloudWhole), unordered)
			w.restart()
		}
		w.equal(apps.list(), []string{updated, native.id, created})
		w.equal(apps.get(`{"ApplicationId": "`+created+`"}`), apps.get(created))

		apps.done(apps.delete(native.id))
		native.is("TERMINATED")
		w.ok(serverlessApp{w, created}.delete())
		apps.gone(created)
		apps.failed(must(apps.delete(created)), "NotFound", "")
	})
}

func TestCloudControlRemovingAPropertyRestoresItsDefault(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		id := apps.done(apps.create(cloudWhole))
		apps.done(apps.update(id, cloudPatch("remove", cloudObject(cloudWhole), "Name", "Type", "ReleaseLabel", "MaximumCapacity")))
		w.equal(apps.get(id), cloudApplicationOf(id, `{
			"Name": "whole", "ReleaseLabel": "emr-7.13.0", "Type": "Spark", "Architecture": "X86_64",
			"MaximumCapacity": {"Cpu": "400 vCPU", "Memory": "3000 GB", "Disk": "20000 GB"},
			"AutoStartConfiguration": {"Enabled": true}, "AutoStopConfiguration": {"Enabled": true, "IdleTimeoutMinutes": 15},
			"MonitoringConfiguration": {"ManagedPersistenceMonitoringConfiguration": {"Enabled": true}}
		}`))
		apps.failed(must(apps.update(id, `[{"op": "remove", "path": "/MaximumCapacity"}]`)), "NotUpdatable", "MaximumCapacity can be changed but not removed")

		w.ok(serverlessApp{w, id}.start()) // what was removed is not sent again
		apps.done(apps.update(id, `[{"op": "add", "path": "/Tags", "value": [{"Key": "a", "Value": "b"}]}]`))
	})
}

// Terraform patches the properties as it sent them, by position.
func TestCloudControlDeepPatches(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		id := apps.done(apps.create(`{"ReleaseLabel": "emr-7.9.0", "Type": "SPARK", "Tags": [], "RuntimeConfiguration": [], "NetworkConfiguration": {}, "ImageConfiguration": {}}`))
		w.restart()
		apps.done(apps.update(id, `[
			{"op": "add", "path": "/Tags/0", "value": {"Key": "z", "Value": "1"}}, {"op": "add", "path": "/Tags/1", "value": {"Key": "a", "Value": "2"}},
			{"op": "add", "path": "/RuntimeConfiguration/0", "value": {"Classification": "spark"}},
			{"op": "add", "path": "/NetworkConfiguration/SubnetIds", "value": ["subnet-1"]},
			{"op": "add", "path": "/ImageConfiguration/ImageUri", "value": "`+applicationImage+`"}]`))
		apps.done(apps.update(id, `[{"op": "replace", "path": "/Tags/0/Value", "value": "3"}]`))
		got := serverlessApp{w, id}.get()
		w.equal([]any{got.Tags, *got.RuntimeConfiguration[0].Classification, got.NetworkConfiguration.SubnetIds}, []any{map[string]string{"z": "3", "a": "2"}, "spark", []string{"subnet-1"}})
		w.equal([]any{apps.get(id)["Type"], *got.Type}, []any{"SPARK", "Spark"})
	})
}

func TestCloudControlOnAStartedApplication(t *testing.T) {
	run(t, func(w *world) {
		apps := cloudType{w, cloudApplication}
		id := apps.done(apps.create(cloudWhole))
		w.ok(serverlessApp{w, id}.start())
		apps.done(apps.update(id, `[
			{"op": "remove", "path": "/Tags/0"}, {"op": "replace", "path": "/MaximumCapacity/Cpu", "value": "500 vCPU"},
			{"op": "replace", "path": "/SchedulerConfiguration/MaxConcurrentRuns", "value": 4}]`))
		before := apps.get(id)
		w.equal(before["SchedulerConfiguration"], cloudObject(`{"MaxConcurrentRuns": 4, "QueueTimeoutMinutes": 30}`))
		w.equal(w.serverlessTags(applicationARNs+id), map[string]string{"a:b": "c"})

		apps.failed(must(apps.update(id, `[{"op": "remove", "path": "/Tags"}, {"op": "replace", "path": "/ReleaseLabel", "value": "emr-7.12.0"}]`)), "InvalidRequest", applicationIsLive)
		apps.failed(must(apps.update(id, `[{"op": "remove", "path": "/SchedulerConfiguration"}]`)), "InvalidRequest", applicationIsLive)
		apps.failed(must(apps.update(id, `[{"op": "remove", "path": "/SchedulerConfiguration/QueueTimeoutMinutes"}]`)), "InvalidRequest", applicationIsLive)
		apps.failed(must(apps.delete(id)), "InvalidRequest", "Application "+id+" must be in of the following statuses")
		w.equal(apps.get(id), before)
	})
}
