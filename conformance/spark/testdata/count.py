"""Counts words with a staged module, file and archive, and prints what it was given."""

import os
import sys
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import SparkSession
from words import split

spark = SparkSession.builder.getOrCreate()
context = spark.sparkContext
lines = Path("input.txt").read_text().splitlines()
print(
    "counts",
    sorted(context.parallelize(lines, 1).flatMap(split).countByValue().items()),
)
print("archive", Path(SparkFiles.get("bundle"), "inside.txt").read_text())
print("args", sys.argv[1:])
print("conf", spark.conf.get("spark.from.defaults"), spark.conf.get("spark.quoted"))
print("env", os.environ["STAGE"])
print(
    "master",
    context.master,
    context.getConf().get("spark.driver.host"),
    context.uiWebUrl,
)
