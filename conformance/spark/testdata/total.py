"""The smallest real job, for the benchmark."""

from pyspark import SparkContext

print("total", SparkContext().parallelize(range(1000), 2).sum())
