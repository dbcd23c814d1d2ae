package conformance

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
)

const (
	jobRunTooLarge = "Job failed as application has exceeded maximumCapacity settings."
	jobRunNoRoom   = "Job failed due to Worker could not be allocated as the application has exceeded maximumCapacity."
)

func TestJobRunQueuesInOrder(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.jobRunsTake(10 * time.Minute)
		a := w.applicationNew(applicationQueue(1, 25))
		first, second, dropped, third, late := a.submit(), a.submit(), a.submit(), a.submit(), a.submit()
		first.is("RUNNING")
		second.is("QUEUED")
		w.ok(dropped.cancel(nil))
		w.restart()
		w.fake.Advance(15 * time.Minute)
		second.is("RUNNING")
		third.is("QUEUED")
		w.equal(*third.get().QueuedDurationMilliseconds, int64(15*60_000))
		w.fake.Advance(time.Hour)
		w.equal(third.history()[len(third.history())-4:], []string{"PENDING", "SCHEDULED", "RUNNING", "SUCCESS"})
		late.is("CANCELLED", "The job run was queued for longer than the queue timeout of 25 minutes.")
		for r, minutes := range map[serverlessRun]int64{first: 0, second: 10, third: 20, late: 25} {
			w.equal(*r.get().QueuedDurationMilliseconds, minutes*60_000)
		}
	})
}

func TestJobRunQueueMovesWhenTheLimitRises(t *testing.T) {
	run(t, func(w *world) {
		w.jobRunsTake(time.Hour)
		a := w.applicationNew(applicationQueue(1, 15))
		runs := []serverlessRun{a.submit(), a.submit(), a.submit(), a.submit()}
		w.ok(a.update(emrserverless.UpdateApplicationInput{SchedulerConfiguration: &types.SchedulerConfiguration{MaxConcurrentRuns: new(int32(3))}}))
		w.equal(runs[2].history(), []string{"SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING"})
		runs[3].is("QUEUED")
	})
}

func TestJobRunThatIsQueuedSucceedsOnTheFirstPoll(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew(applicationQueue(1, 15))
		runs := []serverlessRun{a.submit(), a.submit(), a.submit()}
		runs[2].is("SUCCESS")
		w.equal(runs[1].history(), []string{"SUBMITTED", "QUEUED", "PENDING", "SCHEDULED", "RUNNING", "SUCCESS"})
	})
}

func TestJobRunQueuesByDefaultOnNewReleases(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.jobRunsTake(10 * time.Hour)
		sixteenth := func(release string) (r serverlessRun) {
			a := w.applicationNew(applicationOn(release))
			for range 15 {
				r = a.submit()
			}
			r.is("RUNNING")
			return a.submit()
		}
		sixteenth("emr-7.2.0").is("RUNNING")
		r := sixteenth("emr-7.3.0")
		w.fake.Advance(359 * time.Minute)
		r.is("QUEUED")
		w.fake.Advance(time.Minute)
		r.is("CANCELLED")
	})
}

// A Spark worker has 4 vCPUs, 16 GB of memory and 20 GB of disk unless the job says otherwise.
func TestJobRunIsHeldToMaximumCapacity(t *testing.T) {
	run(t, func(w *world) {
		w.fake.Pause()
		w.jobRunsTake(time.Hour)
		w.applicationNew(applicationCapped("7 vCPU", "100 GB")).submit().is("FAILED", jobRunTooLarge)
		w.applicationNew(applicationCapped("100 vCPU", "31 GB")).submit().is("FAILED", jobRunTooLarge)
		w.applicationNew(applicationCapped("100", "100"), func(in *applicationInput) { in.MaximumCapacity.Disk = new("39 GB") }).submit().is("FAILED", jobRunTooLarge)

		older := w.applicationNew(applicationCapped("12 vCPU", "48 GB"), applicationOn("emr-7.0.0"))
		older.submit(jobRunWith("--num-executors 3")).is("FAILED", jobRunTooLarge)
		squeezed := older.submit() // it makes do with two executors
		w.restart()
		older.submit().is("FAILED", jobRunNoRoom)

		queueing := w.applicationNew(applicationCapped("8 vCPU", "32 GB"))
		queueing.submit().is("RUNNING")
		waiting := queueing.submit()
		waiting.is("QUEUED")
		w.fake.Advance(time.Hour)
		waiting.is("RUNNING")
		w.equal(*squeezed.get().TotalResourceUtilization.VCPUHour, 12.0)
		older.submit().is("RUNNING")
	})
}

func TestJobRunUsageFollowsItsWorkers(t *testing.T) {
	hive := func(in *jobRunInput) {
		in.JobDriver = &types.JobDriverMemberHive{Value: types.Hive{Query: new("s3://bucket/query.sql"), Parameters: new("--hiveconf hive.tez.cpu.vcores=4")}}
		in.ConfigurationOverrides = &types.ConfigurationOverrides{ApplicationConfiguration: []types.Configuration{
			{Classification: new("hive-site"), Properties: map[string]string{"hive.driver.memory": "4g", "hive.tez.container.size": "8192"}},
		}}
	}
	cases := []struct {
		kind          string
		job           func(*jobRunInput)
		takes         time.Duration
		total, billed [3]float64 // hours of vCPU, and of GB of memory and of disk
	}{
		// Four workers of 4 vCPUs, 14 GB and a tenth more rounded up to 16, and 20 GB of disk, which is free.
		{"SPARK", jobRunNamed("defaults"), 30 * time.Minute, [3]float64{8, 32, 40}, [3]float64{8, 32, 0}},
		// The same for 9 s, billed as a minute.
		{"SPARK", jobRunNamed("brief"), 9 * time.Second, [3]float64{0.04, 0.16, 0.2}, [3]float64{0.267, 1.067, 0}},
		// A driver of 1 vCPU and 2+1 GB; five executors of 2 vCPUs, 10+1 GB and 50 GB of disk.
		{"SPARK", jobRunWith("--driver-cores 1 --driver-memory=2048m --conf spark.executor.cores=2 --executor-memory 10G --num-executors 5 --conf spark.emr-serverless.executor.disk=50g"),
			time.Hour, [3]float64{11, 58, 270}, [3]float64{11, 58, 150}},
		// A driver of 14+2 GB, and one executor of 14 GB and half as much again.
		{"SPARK", jobRunWith("--conf spark.emr-serverless.memoryOverheadFactor=0.5 --conf spark.driver.memoryOverhead=2g --conf spark.dynamicAllocation.maxExecutors=1"),
			time.Hour, [3]float64{8, 37, 40}, [3]float64{8, 37, 0}},
		// A driver of 2 vCPUs and 4 GB, and a Tez task of 4 and 8.
		{"HIVE", hive, time.Hour, [3]float64{6, 12, 40}, [3]float64{6, 12, 0}},
	}
	run(t, func(w *world) {
		for _, c := range cases {
			w.fake.ClearRules()
			w.jobRunsTake(c.takes)
			r := w.applicationNew(func(in *applicationInput) { in.Type = &c.kind }).submit(c.job)
			w.fake.Advance(c.takes)
			got := r.get()
			total, billed := got.TotalResourceUtilization, got.BilledResourceUtilization
			w.equal([3]float64{*total.VCPUHour, *total.MemoryGBHour, *total.StorageGBHour}, c.total)
			w.equal([3]float64{*billed.VCPUHour, *billed.MemoryGBHour, *billed.StorageGBHour}, c.billed)
		}
	})
}

func TestJobRunReportsUsageEveryHalfHour(t *testing.T) {
	runPaused(t, func(w *world) {
		w.jobRunsTake(45 * time.Minute)
		r := w.applicationNew().submit()
		w.fake.Advance(time.Hour)
		got, events := r.get(), w.serverlessEvents(r.run, jobRunUsageEvent)
		hours := func(cpu, memory, disk float64) map[string]any {
			return map[string]any{"vCPUHour": cpu, "memoryGBHour": memory, "storageGBHour": disk}
		}
		w.equal(len(events), 2)
		w.equal([]any{events[0].Detail["resourceUtilizationFinal"], events[0].Detail["totalResourceUtilization"]}, []any{false, hours(8, 32, 40)})
		w.equal(events[1].Resources, []string{r.arn()})
		w.equal(events[1].Detail, map[string]any{
			"applicationId": r.id, "jobRunId": r.run, "attempt": 1.0, "mode": "BATCH", "createdAt": serverlessStamp(*got.CreatedAt), "startedAt": serverlessStamp(*got.StartedAt),
			"calculatedFrom": serverlessStamp(got.StartedAt.Add(30 * time.Minute)), "calculatedTo": serverlessStamp(*got.EndedAt), "resourceUtilizationFinal": true,
			"resourceUtilizationForInterval": hours(4, 16, 20), "billedResourceUtilizationForInterval": hours(4, 16, 0),
			"totalResourceUtilization": hours(12, 48, 60), "totalBilledResourceUtilization": hours(12, 48, 0),
		})
	})
}

// https://github.com/hashicorp/terraform-provider-aws/pull/44589
func TestApplicationSchedulerIsFilledInOrTurnedOff(t *testing.T) {
	run(t, func(w *world) {
		w.jobRunsTake(time.Hour)
		a := w.applicationNew(func(in *applicationInput) {
			in.SchedulerConfiguration = &types.SchedulerConfiguration{MaxConcurrentRuns: new(int32(1))}
		})
		w.equal(a.get().SchedulerConfiguration, applicationRequest(applicationQueue(1, 360)).SchedulerConfiguration)
		w.ok(a.update(emrserverless.UpdateApplicationInput{SchedulerConfiguration: &types.SchedulerConfiguration{QueueTimeoutMinutes: new(int32(20))}}))
		w.equal(a.get().SchedulerConfiguration, applicationRequest(applicationQueue(15, 20)).SchedulerConfiguration)

		w.ok(a.update(emrserverless.UpdateApplicationInput{SchedulerConfiguration: &types.SchedulerConfiguration{}}))
		w.restart()
		w.equal(a.get().SchedulerConfiguration, (*types.SchedulerConfiguration)(nil))
		for range 15 {
			a.submit()
		}
		a.submit().is("RUNNING")
	})
}
