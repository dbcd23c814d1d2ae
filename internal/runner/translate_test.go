//go:build unix

package runner

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

func step(line string) lifecycle.Job { return lifecycle.Job{Args: strings.Split(line, " ")} }

func jobRun(parameters string, args ...string) lifecycle.Job {
	return lifecycle.Job{Serverless: true, Parameters: parameters, Args: args}
}

// translated stages from an S3 in which each object holds its own path, and returns the run's folder too.
func translated(t *testing.T, master string, job lifecycle.Job) (*command, string, error) {
	t.Helper()
	s3 := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := r.URL.Path
		switch {
		case r.URL.Query().Has("list-type"):
			text = "<ListBucketResult><Contents><Key>lib/a.jar</Key></Contents><Contents><Key>lib/b.txt</Key></Contents><Contents><Key>lib/c.jar</Key></Contents></ListBucketResult>"
		case strings.HasSuffix(text, ".conf"):
			text = "# sizes\nspark.driver.host elsewhere\nspark.a = 1\\\n  2\nspark.b:x=y"
		}
		_, _ = io.WriteString(w, text)
	}))
	defer s3.Close()
	upstream, _ := url.Parse(s3.URL)
	config := Config{Home: t.TempDir(), Master: master, Upstream: upstream, AccessKey: "id", SecretKey: "secret"}
	dir := t.TempDir()
	folder, err := os.OpenRoot(dir)
	if err != nil || folder.Mkdir(workFolder, 0o700) != nil ||
		os.MkdirAll(filepath.Join(config.Home, "examples", "jars", "spark-examples_2.12-3.5.5.jar"), 0o700) != nil {
		t.Fatal("cannot make the folders", err)
	}
	defer folder.Close()
	job.Region = "eu-west-1"
	cmd, err := config.translate(job, &stage{ctx: t.Context(), bucket: newBucket(config), region: job.Region, home: config.Home, folder: folder})
	if err == nil {
		for i, arg := range cmd.args {
			cmd.args[i] = strings.NewReplacer(fileURI(dir), "file:RUN", dir, "RUN", fileURI(config.Home), "file:SPARK", s3.URL, "UPSTREAM").Replace(arg)
		}
	}
	return cmd, dir, err
}

// particular is a command's arguments without those that every command has.
func particular(cmd *command) string {
	own := Config{}.ownSettings("")
	var kept []string
	for i := 4; i < len(cmd.args); i++ {
		if cmd.args[i] == "--conf" {
			key, _, _ := strings.Cut(cmd.args[i+1], "=")
			if _, ok := own[key]; ok {
				i++
				continue
			}
		}
		kept = append(kept, cmd.args[i])
	}
	return strings.Join(kept, "|")
}

func TestTranslation(t *testing.T) {
	withDefaults := func(job lifecycle.Job) lifecycle.Job {
		job.Conf = map[string]string{"spark.a": "default", "spark.app.name": "default", "spark.c": "default"}
		return job
	}
	for name, c := range map[string]struct {
		job  lifecycle.Job
		want string
	}{
		"YARN and sizes go":             {step("spark-submit --master yarn --deploy-mode=cluster --queue q --driver-memory 90g -c spark.executor.memoryOverhead=9g --supervise a.py"), "a.py"},
		"options end at the job":        {step("/usr/bin/spark-submit --class C a.jar --master s3://b/in"), "--class|C|a.jar|--master|s3://b/in"},
		"option, conf, then defaults":   {withDefaults(step("spark-submit --name n --conf spark.app.name=c --conf spark.a=x=y a.py")), "--conf|spark.a=x=y|--conf|spark.app.name=n|--conf|spark.c=default|a.py"},
		"a properties file is filtered": {withDefaults(step("spark-submit --properties-file s3://b/my.conf a.py")), "--conf|spark.a=12|--conf|spark.b=x=y|a.py"},
		"quotes, and no expansion":      {jobRun(`--conf "spark.a=x y" --conf spark.b='$(id); *'`, "a.py", "p q"), "--conf|spark.a=x y|--conf|spark.b=$(id); *|a.py|p q"},
		"names are escaped":             {jobRun("", "s3a://b/x/my job,1.py"), "file:RUN/staged/1/my%20job%2C1.py"},
		"a key cannot climb":            {step("spark-submit s3://b/../../a.py"), "file:RUN/staged/1/a.py"},
		"globs":                         {step("spark-submit --jars s3://b/lib/*.jar,/opt/d.jar a.py"), "--conf|spark.jars=file:RUN/staged/1/a.jar,file:RUN/staged/2/c.jar,/opt/d.jar|a.py"},
		"aliases":                       {step("spark-submit --files s3://b/f#g --conf spark.yarn.dist.archives=s3://b/e.zip#env a.py"), "--conf|spark.archives=file:RUN/staged/2/e.zip#env|--conf|spark.files=file:RUN/staged/1/g|a.py"},
		"EMR's examples":                {jobRun("", "local:///usr/lib/spark/examples/jars/spark-examples.jar"), "file:SPARK/examples/jars/spark-examples_2.12-3.5.5.jar"},
		"spark-sql mixes its options":   {step("spark-sql -i s3://b/i.sql --master yarn -e s3://text --hivevar a=b"), "-i|RUN/staged/1/i.sql|-e|s3://text|--hivevar|a=b"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd, _, err := translated(t, "", c.job)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, particular(cmd)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for want, job := range map[string]lifecycle.Job{
		"needs a value":                  step("spark-submit --class"),
		"no option --kill":               step("spark-submit --kill 1"),
		"without '='":                    step("spark-submit --conf spark.a a.py"),
		`"../x" is not a plain file`:     step("spark-submit --files s3://b/f#../x a.py"),
		`".." is not a plain file`:       step("spark-submit --archives /opt/e.zip#.. a.py"),
		"s3://b/.. does not name a file": step("spark-submit s3://b/.."),
		"s3://b/x/ does not name a file": step("spark-submit s3://b/x/"),
		"no object fits":                 step("spark-submit --jars s3://b/*.zip a.py"),
		"closing quote":                  jobRun(`--conf "spark.a=1`, "a.py"),
		`"stray" is not an option`:       jobRun("--class C stray", "a.jar"),
		"is not a file":                  jobRun("", "--master", "elsewhere"),
	} {
		if _, _, err := translated(t, "", job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v %s: got %v, want %q", job.Args, job.Parameters, err, want)
		}
	}
}

func TestFilesAreInTheWorkingDirectory(t *testing.T) {
	_, dir, err := translated(t, "", step("spark-submit --files s3://b/x/settings.json a.py"))
	if text, _ := os.ReadFile(filepath.Join(dir, workFolder, "settings.json")); err != nil || string(text) != "/b/x/settings.json" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestJobCannotReplaceTheLaunchersSettings(t *testing.T) {
	job := step("spark-submit --master spark://theirs:7077 --remote sc://theirs --conf spark.driver.bindAddress=theirs --conf spark.ui.enabled=true " +
		"--conf spark.hadoop.fs.s3a.endpoint=theirs --conf spark.hadoop.fs.s3a.bucket.b.endpoint=theirs --conf spark.executorEnv.AWS_PROFILE=theirs " +
		"--conf spark.yarn.appMasterEnv.HOME=theirs --conf spark.yarn.appMasterEnv.B=2 a.py")
	job.Env = map[string]string{"A": `"1"`}
	for name := range strings.FieldsSeq("HOME PATH SPARK_LOCAL_IP SPARK_SUBMIT_OPTS SPARK_CONF_DIR AWS_ENDPOINT_URL_S3 BASH_ENV LD_PRELOAD JAVA_TOOL_OPTIONS HOME=x BASH_FUNC_ps%%") {
		job.Env[name] = "theirs"
	}
	cmd, dir, err := translated(t, "", job)
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(cmd.args, cmd.env)
	if text := strings.Join(all, "\n"); strings.Contains(text, "theirs") {
		t.Errorf("the job's values are in\n%s", text)
	}
	for _, want := range []string{
		"local[*]", "spark.driver.bindAddress=127.0.0.1", "spark.ui.enabled=false", "spark.hadoop.fs.s3a.endpoint=UPSTREAM", "spark.hadoop.fs.s3a.endpoint.region=eu-west-1",
		"SPARK_LOCAL_IP=127.0.0.1", "HOME=" + filepath.Join(dir, homeFolder), "AWS_SECRET_ACCESS_KEY=secret", "A=1", "B=2",
	} {
		if !slices.Contains(all, want) {
			t.Errorf("no %s in %q", want, all)
		}
	}
}

func TestOnlyARemoteMasterLeavesLoopback(t *testing.T) {
	for master, want := range map[string]bool{"local[2]": true, "spark://localhost:7077": true, "spark://127.0.0.1:7077": true, "spark://master:7077": false} {
		cmd, _, err := translated(t, master, step("spark-submit a.py"))
		if err != nil || cmd.args[1] != master || slices.Contains(cmd.args, "spark.driver.bindAddress=127.0.0.1") != want {
			t.Errorf("%s: got %v, %v", master, cmd, err)
		}
	}
}

func TestDiagnosis(t *testing.T) {
	for _, c := range []struct{ stdout, stderr, message, reason string }{
		{"Traceback (most recent call last):\n  File \"a.py\"\n    f()\napp.Stop: no rows\nbye\n", "25/01/01 INFO Done\n", "app.Stop: no rows", ""},
		{"", "Exception in thread \"main\" a.BException: x\n\tat a.B\nCaused by: java.io.IOException\nCaused by: java.io.IOException\n", "Exception in thread \"main\" a.BException: x\nCaused by: java.io.IOException", ""},
		{": a.FileAlreadyExistsException: out\n", "", "a.FileAlreadyExistsException: out", "Output directory already exists."},
		{"AError: 1\nBError: 2\nCError: 3\nDError: \xff\n", "", "BError: 2\nCError: 3\nDError: \uFFFD", ""},
		{"", "JAVA_HOME is not set\n", "JAVA_HOME is not set", ""},
		{"", "25/01/01 INFO Deleting directory\n", "", ""},
	} {
		if diff := cmp.Diff(lifecycle.Result{ExitCode: 2, Message: c.message, Reason: c.reason}, diagnose(2, c.stdout, c.stderr)); diff != "" {
			t.Error(diff)
		}
	}
}
