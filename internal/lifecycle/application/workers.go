package application

import (
	"cmp"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless/types"
	"github.com/google/shlex"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	// freeDiskGB is a worker's least disk, which is not billed.
	freeDiskGB = 20
	// most bounds every quantity that a user writes, so that no sum or product overflows.
	most = 100_000_000
)

// Resources is an amount of vCPUs, and of memory and disk in GB.
type Resources struct{ CPU, Memory, Disk int }

// Plus returns r with other added so many times.
func (r Resources) Plus(other Resources, times int) Resources {
	return Resources{r.CPU + other.CPU*times, r.Memory + other.Memory*times, r.Disk + other.Disk*times}
}

// Within reports whether r is no more than the limit in every respect.
func (r Resources) Within(limit Resources) bool {
	return r.CPU <= limit.CPU && r.Memory <= limit.Memory && r.Disk <= limit.Disk
}

// Quantity reads the number in "4 vCPU" or "16GB".
func Quantity(text *string, absent int) int {
	if text == nil {
		return absent
	}
	n, _ := number(*text)
	return int(n)
}

func number(text string) (n float64, unit string) {
	text = strings.TrimSpace(text)
	unit = strings.TrimLeft(text, "0123456789.")
	n, _ = strconv.ParseFloat(text[:len(text)-len(unit)], 64) // what is not a number counts as not given
	return min(n, most), strings.ToLower(strings.TrimSpace(unit))
}

// Limit returns what a maximum capacity, which may be nil, allows.
func Limit(maximum *types.MaximumAllowedResources) Resources {
	const unlimited = math.MaxInt / 2
	maximum = cmp.Or(maximum, &types.MaximumAllowedResources{})
	return Resources{Quantity(maximum.Cpu, unlimited), Quantity(maximum.Memory, unlimited), Quantity(maximum.Disk, unlimited)}
}

// Size returns one worker's resources.
func Size(worker *types.WorkerResourceConfig) Resources {
	return Resources{Quantity(worker.Cpu, 0), Quantity(worker.Memory, 0), Quantity(worker.Disk, freeDiskGB)}
}

func (a *Application) maximum() Resources { return Limit(a.Spec.MaximumCapacity) }

func (a *Application) free() Resources { return a.maximum().Plus(a.used, -1) }

// Workers is a driver and its executors, or Tez tasks.
type Workers struct {
	Driver, Executor Resources
	// Executors is how many it has or would like, and Least how many it insists on.
	Executors, Least int
}

// Total is what all the workers hold.
func (w Workers) Total() Resources { return w.Driver.Plus(w.Executor, w.Executors) }

// Minimum is what the workers cannot do without.
func (w Workers) Minimum() Resources { return w.Driver.Plus(w.Executor, w.Least) }

// within returns the workers with as many executors as fit the limit, and whether enough do.
func (w Workers) within(limit Resources) (Workers, bool) {
	left := limit.Plus(w.Driver, -1)
	w.Executors = min(w.Executors, left.CPU/w.Executor.CPU, left.Memory/w.Executor.Memory, left.Disk/w.Executor.Disk)
	return w, w.Minimum().Within(limit)
}

// Words splits parameters as a shell would, as far as their quotes are balanced.
func Words(parameters string) []string {
	if parameters == "" {
		return nil
	}
	words, _ := shlex.Split(parameters) // the words before a stray quote are still returned
	return words
}

// properties gathers a job's settings. Its parameters win over its classifications.
func properties(configurations []types.Configuration, parameters string) map[string]string {
	all := map[string]string{}
	for _, config := range configurations {
		if name := *config.Classification; name == "spark-defaults" || name == "hive-site" {
			maps.Copy(all, config.Properties)
		}
	}
	words := Words(parameters)
	for i, word := range words {
		option, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		switch option {
		case "--conf", "-c", "--hiveconf":
			key, setting, _ := strings.Cut(value, "=")
			all[key] = setting
		case "--driver-cores", "--driver-memory", "--executor-cores", "--executor-memory":
			all["spark."+strings.ReplaceAll(option[2:], "-", ".")] = value
		case "--num-executors":
			all["spark.executor.instances"] = value
		}
	}
	return all
}

// workersFor sizes a job by its properties and the defaults in the EMR Serverless User Guide.
func workersFor(kind string, configurations []types.Configuration, parameters string) Workers {
	set := properties(configurations, parameters)
	count := func(key string, usual int) int {
		n, _ := number(set[key])
		return cmp.Or(int(n), usual)
	}
	gigabytes := func(key string, usual float64) float64 {
		n, unit := number(set[key])
		scale := map[string]float64{"k": 1.0 / (1 << 20), "g": 1, "t": 1 << 10}[unit[:min(len(unit), 1)]]
		return min(cmp.Or(n*cmp.Or(scale, 1.0/(1<<10)), usual), most) // with no unit, Spark and Tez mean MiB
	}
	worker := func(cores int, memory float64, diskKey string) Resources {
		return Resources{cores, int(math.Ceil(memory)), int(math.Ceil(gigabytes(diskKey, freeDiskGB)))}
	}
	if kind == Hive {
		return Workers{
			Driver:    worker(count("hive.driver.cores", 2), gigabytes("hive.driver.memory", 6), "hive.driver.disk"),
			Executor:  worker(count("hive.tez.cpu.vcores", 2), gigabytes("hive.tez.container.size", 6), "hive.tez.disk.size"),
			Executors: 1, Least: 1,
		}
	}
	spark := func(role string) Resources {
		heap := gigabytes("spark."+role+".memory", 14)
		factor, _ := number(cmp.Or(set["spark."+role+".memoryOverheadFactor"], set["spark.emr-serverless.memoryOverheadFactor"], "0.1"))
		// Spark counts whole MiB, which also keeps a rounding error from costing a further GB.
		overhead := gigabytes("spark."+role+".memoryOverhead", max(math.Floor(heap*1024*factor), 384)/1024)
		return worker(count("spark."+role+".cores", 4), heap+overhead, "spark.emr-serverless."+role+".disk")
	}
	// The three executors of a job that names no number are a wish: dynamic allocation makes do with fewer.
	least := max(count("spark.executor.instances", 1), count("spark.dynamicAllocation.minExecutors", 1), count("spark.dynamicAllocation.initialExecutors", 1))
	wish := min(count("spark.executor.instances", count("spark.dynamicAllocation.initialExecutors", 3)), count("spark.dynamicAllocation.maxExecutors", most))
	return Workers{Driver: spark("driver"), Executor: spark("executor"), Executors: max(wish, least), Least: least}
}

// Usage is resources multiplied by hours.
type Usage struct{ VCPU, Memory, Storage float64 }

// Seconds is how long work that ran counts as having run: never zero, as on AWS.
func Seconds(started, ended lifecycle.Time) int64 {
	if started == 0 {
		return 0
	}
	return max(int64(math.Ceil(ended.Sub(started).Seconds())), 1)
}

// Usage returns what the workers use in so many seconds, and what is billed for it: at least a
// minute for each worker, and only the disk beyond its first 20 GB.
func (w Workers) Usage(seconds int64) (total, billed Usage) {
	if seconds == 0 {
		return total, billed
	}
	over := func(r Resources, seconds int64) Usage {
		hours := func(amount int) float64 {
			return math.Round(float64(amount)*float64(seconds)/time.Hour.Seconds()*1000) / 1000
		}
		return Usage{hours(r.CPU), hours(r.Memory), hours(r.Disk)}
	}
	charged := w.Total()
	charged.Disk = max(w.Driver.Disk-freeDiskGB, 0) + max(w.Executor.Disk-freeDiskGB, 0)*w.Executors
	return over(w.Total(), seconds), over(charged, max(seconds, 60))
}
