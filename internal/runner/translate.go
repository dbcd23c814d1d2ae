package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const maxPropertiesFile = 1 << 20

// command is what is really run.
type command struct {
	path      string
	args, env []string
	// ignored names the settings and variables that were left out.
	ignored []string
}

// translate turns what would run on EMR into what runs here, and stages the files that it names.
func (c Config) translate(job lifecycle.Job, files *stage) (*command, error) {
	s, err := parse(job)
	if err != nil {
		return nil, err
	}
	defaults := job.Conf
	if s.propertiesFile != "" { // as in Spark, it stands in for spark-defaults
		if defaults, err = readProperties(files, s.propertiesFile); err != nil {
			return nil, err
		}
	}
	conf := s.settings(defaults)
	if err := stageArguments(files, s); err != nil {
		return nil, err
	}
	if err := stageLists(files, conf); err != nil {
		return nil, err
	}
	cmd := &command{path: filepath.Join(c.Home, "bin", s.program)}
	cmd.env, cmd.ignored = c.environment(job, conf, files.folder.Name())
	for key := range conf {
		if foreign(key) {
			delete(conf, key)
			cmd.ignored = append(cmd.ignored, key)
		}
	}
	slices.Sort(cmd.ignored)
	maps.Copy(conf, c.ownSettings(job.Region))
	cmd.args = append([]string{"--master", c.master(), "--deploy-mode", "client"}, s.flags...)
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		cmd.args = append(cmd.args, "--conf", key+"="+conf[key])
	}
	cmd.args = append(cmd.args, s.args...)
	return cmd, nil
}

// foreign reports whether a setting is about the cluster that the job was written for: its
// manager, sizes, addresses, interpreters, credentials, and the services that only EMR has.
func foreign(key string) bool {
	if name, ok := strings.CutPrefix(key, "spark.executorEnv."); ok {
		return reserved(name)
	}
	key, ok := strings.CutPrefix(key, "spark.")
	return !ok || hasPrefix(key,
		"master", "remote", "submit.deployMode", "yarn.", "kubernetes.", "emr", "kerberos.", "dynamicAllocation.", "shuffle.service.",
		"driver.memory", "driver.cores", "driver.resource.", "executor.memory", "executor.cores", "executor.instances", "executor.resource.",
		"executor.pyspark.memory", "memory.offHeap.", "cores.max", "task.cpus", "task.resource.",
		"driver.host", "driver.bindAddress", "driver.port", "driver.blockManager.port", "blockManager.port", "ui.", "connect.grpc.",
		"local.dir", "eventLog.", "history.", "pyspark.python", "pyspark.driver.python",
		"hadoop.hive.metastore.client.factory.class", "hadoop.fs.defaultFS", "hadoop.fs.s3.", "hadoop.fs.s3n.", "hadoop.fs.s3a.bucket.",
		"hadoop.fs.s3a.endpoint", "hadoop.fs.s3a.access.key", "hadoop.fs.s3a.secret.key", "hadoop.fs.s3a.session.token",
		"hadoop.fs.s3a.aws.credentials.", "hadoop.fs.s3a.assumed.", "hadoop.fs.s3a.proxy.")
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// ownSettings win over the job's. Spark itself copies the keys from the environment into S3A's
// settings, which keeps them off the command line.
func (c Config) ownSettings(region string) map[string]string {
	const hadoop, s3a = "spark.hadoop.fs.", "org.apache.hadoop.fs.s3a."
	own := map[string]string{
		"spark.ui.enabled":                      "false",
		hadoop + "s3.impl":                      s3a + "S3AFileSystem",
		hadoop + "s3n.impl":                     s3a + "S3AFileSystem",
		hadoop + "AbstractFileSystem.s3.impl":   s3a + "S3A",
		hadoop + "s3a.aws.credentials.provider": s3a + "SimpleAWSCredentialsProvider",
		hadoop + "s3a.endpoint":                 c.endpoint(),
		hadoop + "s3a.endpoint.region":          region,
		hadoop + "s3a.path.style.access":        "true",
		hadoop + "s3a.connection.ssl.enabled":   strconv.FormatBool(strings.HasPrefix(c.endpoint(), "https:")),
	}
	if c.onLoopback() {
		own["spark.driver.host"], own["spark.driver.bindAddress"] = "127.0.0.1", "127.0.0.1"
	}
	return own
}

func (c Config) master() string { return cmp.Or(c.Master, "local[*]") }

// onLoopback reports whether no other machine needs to reach the driver.
func (c Config) onLoopback() bool {
	if strings.HasPrefix(c.master(), "local") {
		return true
	}
	u, err := url.Parse(c.Master)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func readProperties(files *stage, uri string) (map[string]string, error) {
	local, err := files.fetch(uri, "")
	if err != nil {
		return nil, err
	}
	file := append(local, uri)[0]
	if _, err := os.Stat(file); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = copyFile(&text, file, maxPropertiesFile)
	return parseProperties(text.String()), err
}

// stageArguments stages the application, or the scripts of spark-sql's -f and -i.
func stageArguments(files *stage, s *submission) error {
	for i, arg := range s.args {
		isScript := s.program == sparkSQL && i > 0 && (s.args[i-1] == "-f" || s.args[i-1] == "-i")
		if !isScript && (s.program == sparkSQL || i > 0) {
			continue
		}
		local, err := files.fetch(arg, "")
		switch {
		case err != nil:
			return err
		case len(local) > 0 && isScript:
			s.args[i] = local[0]
		case len(local) > 0:
			s.args[i] = fileURI(local[0])
		}
	}
	return nil
}

// stageLists stages the settings that list files, and folds YARN's twins into them.
func stageLists(files *stage, conf map[string]string) error {
	for _, key := range []string{"spark.jars", "spark.submit.pyFiles", "spark.files", "spark.archives"} {
		twin := "spark.yarn.dist" + key[strings.LastIndexByte(key, '.'):]
		var list []string
		for entry := range strings.SplitSeq(conf[key]+","+conf[twin], ",") {
			if entry = strings.TrimSpace(entry); entry == "" {
				continue
			}
			staged, err := stageEntry(files, key, entry)
			if err != nil {
				return err
			}
			list = append(list, staged...)
		}
		if delete(conf, twin); list != nil {
			conf[key] = strings.Join(list, ",")
		}
	}
	return nil
}

// stageEntry stages URI or URI#ALIAS. An archive's alias is the folder that Spark unpacks it into.
func stageEntry(files *stage, key, entry string) (uris []string, err error) {
	uri, alias, aliased := strings.Cut(entry, "#")
	if aliased && !plainName(alias) {
		return nil, fmt.Errorf("%s: %q is not a plain file name", uri, alias)
	}
	fragment := ""
	if key == "spark.archives" {
		fragment, alias = entry[len(uri):], ""
	}
	local, err := files.fetch(uri, alias)
	if len(local) == 0 {
		return []string{entry}, err
	}
	for _, file := range local {
		if uris = append(uris, fileURI(file)+fragment); key == "spark.files" {
			files.expose(file)
		}
	}
	return uris, nil
}
