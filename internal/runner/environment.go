package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// The folders within a run's own.
const (
	workFolder = "work"
	homeFolder = "home"
	tempFolder = "tmp"
)

// environment returns the process's whole environment, and the job's variables that it leaves out.
// It takes the driver's variables out of conf.
func (c Config) environment(job lifecycle.Job, conf map[string]string, folder string) (list, ignored []string) {
	env := map[string]string{}
	for name, value := range job.Env {
		// EMR writes these into a shell script, so its users quote them.
		if len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0] {
			value = value[1 : len(value)-1]
		}
		env[name] = value
	}
	for key, value := range conf {
		for _, prefix := range []string{"spark.yarn.appMasterEnv.", "spark.emr-serverless.driverEnv."} {
			if name, ok := strings.CutPrefix(key, prefix); ok {
				env[name] = value
				delete(conf, key)
			}
		}
	}
	for name := range env {
		if reserved(name) {
			delete(env, name)
			ignored = append(ignored, name)
		}
	}
	for _, name := range []string{
		"PATH", "LANG", "LC_ALL", "TZ", "JAVA_HOME", "PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON", "SPARK_CONF_DIR", "SPARK_DIST_CLASSPATH", "SPARK_LOCAL_IP",
	} {
		if _, own := env[name]; !own && os.Getenv(name) != "" {
			env[name] = os.Getenv(name)
		}
	}
	home, temp := filepath.Join(folder, homeFolder), filepath.Join(folder, tempFolder)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	maps.Copy(env, map[string]string{
		"SPARK_HOME": c.Home, "HOME": home, "TMPDIR": temp,
		// Java does not read HOME or TMPDIR.
		"SPARK_SUBMIT_OPTS": `"-Duser.home=` + quote(home) + `" "-Djava.io.tmpdir=` + quote(temp) + `"`,
		"AWS_ENDPOINT_URL":  c.endpoint(), "AWS_REGION": job.Region, "AWS_DEFAULT_REGION": job.Region,
		"AWS_ACCESS_KEY_ID": c.AccessKey, "AWS_SECRET_ACCESS_KEY": c.SecretKey, "AWS_EC2_METADATA_DISABLED": "true",
	})
	if c.onLoopback() {
		env["SPARK_LOCAL_IP"] = "127.0.0.1"
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list, ignored
}

// reserved reports whether a job may not set a variable, because it steers Spark's launch scripts,
// the loader, Java or the AWS SDKs, or names a path on EMR.
func reserved(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return name == "" || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789") != "" ||
		hasPrefix(name, "AWS_", "BOTO_", "SPARK_", "_SPARK_", "PYSPARK_", "HADOOP_", "YARN_", "JAVA_", "_JAVA_", "JDK_", "LD_", "DYLD_", "BASH") ||
		slices.Contains([]string{"PATH", "HOME", "TMPDIR", "IFS", "SHELLOPTS", "POSIXLY_CORRECT", "PS4", "CDPATH", "GLOBIGNORE", "CLASSPATH", "PYTHONHOME"}, name)
}
