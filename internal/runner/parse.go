package runner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	sparkSubmit = "spark-submit"
	sparkSQL    = "spark-sql"
)

// submission is a call of spark-submit or spark-sql, taken apart.
type submission struct {
	program string
	// conf is from --conf, and options from the options that stand for a setting, which win.
	conf, options  map[string]string
	propertiesFile string
	// flags are the options that stand for no setting.
	flags []string
	// args are the application and its arguments, or what is spark-sql's own.
	args []string
}

// settingOf returns the setting that an option of spark-submit stands for.
func settingOf(option string) string {
	switch option {
	case "--master", "--remote", "--jars", "--files", "--archives":
		return "spark." + option[2:]
	case "--driver-memory", "--driver-cores", "--executor-memory", "--executor-cores":
		return "spark." + strings.ReplaceAll(option[2:], "-", ".")
	}
	return map[string]string{
		"--deploy-mode": "spark.submit.deployMode", "--py-files": "spark.submit.pyFiles", "--name": "spark.app.name",
		"--packages": "spark.jars.packages", "--exclude-packages": "spark.jars.excludes", "--repositories": "spark.jars.repositories",
		"--driver-class-path": "spark.driver.extraClassPath", "--driver-java-options": "spark.driver.extraJavaOptions",
		"--driver-library-path": "spark.driver.extraLibraryPath", "--num-executors": "spark.executor.instances",
		"--total-executor-cores": "spark.cores.max", "--queue": "spark.yarn.queue",
		"--principal": "spark.kerberos.principal", "--keytab": "spark.kerberos.keytab",
	}[option]
}

func parse(job lifecycle.Job) (*submission, error) {
	s := &submission{program: sparkSubmit, conf: map[string]string{}, options: map[string]string{}}
	if !job.Serverless {
		s.program = path.Base(job.Args[0])
		return s, s.read(job.Args[1:])
	}
	words, err := shlex.Split(job.Parameters)
	if err == nil {
		err = s.read(words)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("sparkSubmitParameters: %w", err)
	case len(s.args) > 0:
		return nil, fmt.Errorf("sparkSubmitParameters: %q is not an option of spark-submit; the script's own go in entryPointArguments", s.args[0])
	case strings.HasPrefix(job.Args[0], "-"):
		return nil, fmt.Errorf("the entry point %q is not a file", job.Args[0])
	}
	s.args = slices.Clone(job.Args)
	return s, nil
}

// read follows Spark's own parser: spark-submit's options end at the application, and spark-sql's may stand anywhere.
func (s *submission) read(words []string) error {
	for i := 0; i < len(words); i++ {
		option, value, joined := words[i], "", false
		if strings.HasPrefix(option, "--") {
			option, value, joined = strings.Cut(option, "=")
		}
		switch {
		case settingOf(option) != "" || slices.Contains([]string{"--conf", "-c", "--class", "--proxy-user", "--properties-file"}, option):
			if !joined {
				if i++; i == len(words) {
					return fmt.Errorf("the option %s needs a value", option)
				}
				value = words[i]
			}
			if err := s.set(option, value); err != nil {
				return err
			}
		case slices.Contains([]string{"--verbose", "-v", "--version", "--help", "-h"}, option):
			s.flags = append(s.flags, option)
		case option == "--supervise" || option == "--load-spark-defaults":
		case s.program == sparkSQL:
			s.args = append(s.args, words[i])
		case strings.HasPrefix(option, "-"):
			return fmt.Errorf("spark-submit has no option %s for running a job", option)
		default:
			s.args = slices.Clone(words[i:])
			return nil
		}
	}
	return nil
}

func (s *submission) set(option, value string) error {
	switch option {
	case "--conf", "-c":
		key, setting, ok := strings.Cut(value, "=")
		if !ok {
			return fmt.Errorf("%s %s is a setting without '='", option, value)
		}
		s.conf[key] = setting
	case "--properties-file":
		s.propertiesFile = value
	case "--class", "--proxy-user":
		s.flags = append(s.flags, option, value)
	default:
		s.options[settingOf(option)] = value
	}
	return nil
}

// settings layers the submission's settings over the defaults.
func (s *submission) settings(defaults map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range []map[string]string{defaults, s.conf, s.options} {
		maps.Copy(all, layer)
	}
	return all
}

// parseProperties reads a file in the form of spark-defaults.conf.
func parseProperties(text string) map[string]string {
	all, pending := map[string]string{}, ""
	unescape := strings.NewReplacer(`\\`, `\`, `\:`, ":", `\=`, "=", `\ `, " ", `\t`, "\t", `\n`, "\n")
	for line := range strings.Lines(text + "\n") {
		if line = pending + strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		if pending = ""; (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
			pending = line[:len(line)-1]
			continue
		}
		end := strings.IndexAny(line+" ", "=: \t")
		value := strings.TrimSpace(line[end:])
		if value != "" && (value[0] == '=' || value[0] == ':') {
			value = strings.TrimSpace(value[1:])
		}
		all[line[:end]] = unescape.Replace(value)
	}
	return all
}
