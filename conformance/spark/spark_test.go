//go:build clients

package spark

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/emrtest"
)

// countStep runs count.py as an EMR user would write it, for a cluster far larger than this machine.
func (w *world) countStep() string {
	w.Configurations = []types.Configuration{
		{Classification: new("spark-defaults"), Properties: map[string]string{"spark.from.defaults": "cluster", "spark.eventLog.enabled": "true", "spark.eventLog.dir": "hdfs:///var/log/spark/apps"}},
		{Classification: new("spark-env"), Configurations: []types.Configuration{
			{Classification: new("export"), Properties: map[string]string{"STAGE": `"test"`, "PYSPARK_PYTHON": "/usr/bin/python3.4"}},
		}},
	}
	return w.Step("spark-submit", "--master", "yarn", "--deploy-mode", "cluster", "--executor-memory", "512g", "--executor-cores", "96", "--num-executors", "40",
		"--conf", "spark.quoted=a b", "--py-files", "s3://code/w*.py", "--files", "s3://code/text.txt#input.txt", "--archives", "s3://code/bundle.zip#bundle",
		"s3://code/count.py", "two words", "$(id)", "--master")
}

func (w *world) counted(id, defaults, master string) {
	w.Helper()
	w.Equal(w.uploaded(id, "stdout.gz"), "counts [('a', 1), ('b', 2)]\narchive unpacked\nargs ['two words', '$(id)', '--master']\n"+
		"conf "+defaults+" a b\nenv test\nmaster "+master+" 127.0.0.1 None\n")
	w.Contains(w.uploaded(id, "stderr.gz"), "Running Spark version")
}

func TestPySpark(t *testing.T) {
	t.Parallel()
	w := start(t)
	step := w.countStep()
	run := w.JobRun("s3://code/count.py", `--conf spark.executor.memory=100g --conf spark.executor.cores=16 --conf "spark.quoted=a b" `+
		`--conf spark.submit.pyFiles=s3://code/words.py --files 's3://code/text.txt#input.txt' --conf spark.archives=s3://code/bundle.zip#bundle `+
		`--conf spark.emr-serverless.driverEnv.STAGE=test --conf spark.emr-serverless.driverEnv.PYSPARK_PYTHON=./environment/bin/python`,
		nil, "two words", "$(id)", "--master")
	w.Expect(step, "COMPLETED")
	w.counted(step, "cluster", "local[*]")
	w.Contains(w.uploaded(step, "controller.gz"), "spark-submit --master yarn", "Step succeeded with exitCode 0")
	w.Expect(run, "SUCCESS")
	w.counted(run, "application", "local[*]")
}

func TestJar(t *testing.T) {
	t.Parallel()
	w, classes, jdk := start(t), t.TempDir(), filepath.Join(os.Getenv("JAVA_HOME"), "bin")
	for _, command := range [][]string{
		{"javac", "-proc:none", "-cp", filepath.Join(sparkHome(t), "jars", "*"), "-d", classes, filepath.Join("testdata", "Total.java")},
		{"jar", "cf", filepath.Join(w.buckets, "code", "total.jar"), "-C", classes, "."},
	} {
		if output, err := exec.CommandContext(t.Context(), filepath.Join(jdk, command[0]), command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command[0], err, output)
		}
	}
	step := w.Step("spark-submit", "--deploy-mode", "cluster", "--class", "Total", "s3://code/total.jar", "1", "2", "3")
	run := w.JobRun("s3://code/total.jar", "--class Total", nil, "40", "2")
	wrong := w.Step("spark-submit", "--class", "Missing", "s3://code/total.jar")
	w.Expect(step, "COMPLETED")
	w.Equal(w.uploaded(step, "stdout.gz"), "total 6\n")
	w.Expect(run, "SUCCESS")
	w.Equal(w.uploaded(run, "stdout.gz"), "total 42\n")
	w.Expect(wrong, "FAILED")
	w.Contains(w.Failure(wrong), "Failed to load class Missing")
}

func TestSparkSQL(t *testing.T) {
	t.Parallel()
	w := start(t)
	id := w.Step("spark-sql", "-f", "s3://code/query.sql", "--master", "yarn", "--hivevar", "n=7",
		"--conf", "spark.hadoop.hive.metastore.client.factory.class=com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory")
	w.Expect(id, "COMPLETED")
	w.Equal(w.uploaded(id, "stdout.gz"), "42\n")
}

func TestFailures(t *testing.T) {
	t.Parallel()
	w := start(t)
	step, run := w.Step("spark-submit", "s3://code/raises.py"), w.JobRun("s3://code/raises.py", "", nil)
	missing := w.Step("spark-submit", "s3://code/absent.py")
	w.Expect(step, "FAILED")
	w.Equal(w.Failure(step), "Unknown Error. BadInputError: row 7 has no price")
	w.Contains(w.uploaded(step, "stderr.gz"), "Command exiting with ret '1'")
	w.Expect(run, "FAILED")
	w.Equal(w.Failure(run), "Job failed, please check complete logs in configured logging destination. ExitCode: 1. Last few exceptions: BadInputError: row 7 has no price")
	w.Contains(w.uploaded(run, "stdout.gz"), "Traceback")
	w.Expect(missing, "FAILED")
	w.Contains(w.Failure(missing), "s3://code/absent.py: NoSuchKey")
}

func TestCancelLeavesNoProcess(t *testing.T) {
	t.Parallel()
	w := start(t)
	id := w.JobRun("s3://code/hangs.py", "", nil)
	pids := w.Pids(id)
	w.Cancel(id)
	w.Expect(id, "CANCELLED")
	w.Gone(pids)
	w.Contains(w.uploaded(id, "stdout.gz"), "pids")
}

func TestCrash(t *testing.T) {
	t.Parallel()
	w := start(t)
	id := w.Step("spark-submit", "s3://code/hangs.py")
	pids := w.Pids(id)
	before := w.Fake.Logs(id, emrtest.Stdout)
	w.Server.Kill()
	w.Gone(pids)
	w.Restart(w.flags...)
	w.Expect(id, "FAILED")
	w.Contains(w.Failure(id), "fake-emr stopped while this was running")
	w.Equal(w.uploaded(id, "stdout.gz"), before)
}

func TestStandaloneCluster(t *testing.T) {
	t.Parallel()
	class, loopback := filepath.Join(sparkHome(t), "bin", "spark-class"), []string{"--host", "127.0.0.1", "--port", "0", "--webui-port", "0"}
	master := daemon(t, `Starting Spark master at (spark://\S+)`, class, append([]string{"org.apache.spark.deploy.master.Master"}, loopback...)...)
	executors := t.TempDir()
	daemon(t, `Successfully registered with master (\S+)`, class,
		slices.Concat([]string{"org.apache.spark.deploy.worker.Worker"}, loopback, []string{"--cores", "1", "--memory", "1g", "--work-dir", executors, master})...)
	w := start(t, "--spark-master", master)
	id := w.countStep()
	w.Expect(id, "COMPLETED")
	w.counted(id, "cluster", master)
	if ran, _ := filepath.Glob(filepath.Join(executors, "app-*", "0", "stderr")); len(ran) != 1 {
		t.Errorf("the worker has the executor logs %v, want one", ran)
	}
}
