import java.util.Arrays;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Adds up its arguments on Spark. */
public final class Total {
  public static void main(String[] args) {
    try (JavaSparkContext context = new JavaSparkContext(new SparkConf().setAppName("total"))) {
      int total = context.parallelize(Arrays.asList(args)).map(Integer::parseInt).reduce(Integer::sum);
      System.out.println("total " + total);
    }
  }
}
