package emr

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// families holds the first word of every classification in the Release Guide. The full names
// differ by release, and refusing a real one would block work, so only this much is checked.
const families = " aws beeline capacity cloudwatch container core delta docker emr emrfs fair flink ganglia hadoop hbase hcatalog hdfs hive" +
	" hiveserver2 httpfs hudi hue iceberg instance jupyter jupyterhub kms livy llap mahout mapred mxnet oozie parquet phoenix pig presto" +
	" prestosql ranger recordserver s3 secret spark sqoop ssl tensorflow tez trino webhcat yarn zeppelin zookeeper "

// maxConfigurations is ours, and bounds the cost of a merge.
const maxConfigurations = 1000

func countConfigurations(configurations []types.Configuration) int {
	n := len(configurations)
	for _, config := range configurations {
		n += countConfigurations(config.Configurations)
	}
	return n
}

func checkConfigurations(configurations []types.Configuration) error {
	if countConfigurations(configurations) > maxConfigurations {
		return apierr.Validation("fake-emr: at most %d configurations can be given, nested ones included.", maxConfigurations)
	}
	for _, config := range configurations {
		name := aws.ToString(config.Classification)
		family, _, _ := strings.Cut(name, "-")
		if name != "" && (strings.Contains(family, " ") || !strings.Contains(families, " "+family+" ")) {
			return apierr.Validation("Classification '%.256s' is not valid for parent classification 'null'.", name)
		}
	}
	return nil
}
