import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;

/**
 * The same questions for the JDK's CompletableFuture. With no argument it lists the groups. With one, it
 * measures that group and prints Google Benchmark's JSON. Each group gets a JVM of its own, so that none is
 * compiled with another's type profile.
 */
public final class JdkPeer {
  private static final long WARM_UP_NANOS = 1_000_000_000L;
  private static final long REPETITION_NANOS = 20_000_000L;
  private static final int REPETITIONS = 21;

  private static final Map<String, IntPredicate> CYCLES = new TreeMap<>(Map.of(
      "cycle", JdkPeer::cycle,
      "continuation", JdkPeer::continuation,
      "chain10", JdkPeer::chain,
      "all16", n -> all(16, n),
      "any16", n -> any(16, n),
      "all10000", n -> all(10_000, n),
      "any10000", n -> any(10_000, n),
      "pool_hop", n -> CompletableFuture.supplyAsync(() -> n, Pool.ONE_WORKER).join() == n,
      "timeout", JdkPeer::timeout));

  /** What is stored here escapes, so the compiler cannot remove it. */
  static Object escaped;
  static int seen;

  /** On two CPUs, CompletableFuture's default executor would start a thread for each task. */
  private static final class Pool {
    static final java.util.concurrent.Executor ONE_WORKER = new java.util.concurrent.ForkJoinPool(1);
  }

  private static CompletableFuture<Integer> pending() {
    CompletableFuture<Integer> future = new CompletableFuture<>();
    escaped = future;
    return future;
  }

  private static boolean cycle(int n) {
    CompletableFuture<Integer> future = pending();
    future.complete(n);
    return future.join() == n;
  }

  private static boolean continuation(int n) {
    CompletableFuture<Integer> future = pending();
    future.thenAccept(value -> seen = value);
    future.complete(n);
    return seen == n;
  }

  private static boolean chain(int n) {
    CompletableFuture<Integer> head = pending();
    CompletableFuture<Integer> tail = head;
    for (int step = 0; step < 10; ++step) tail = tail.thenApply(value -> value + 1);
    head.complete(n);
    return tail.join() == n + 10;
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private static CompletableFuture<Integer>[] inputs(int count) {
    CompletableFuture<Integer>[] inputs = new CompletableFuture[count];
    for (int i = 0; i < count; ++i) inputs[i] = new CompletableFuture<>();
    escaped = inputs;
    return inputs;
  }

  private static boolean all(int count, int n) {
    CompletableFuture<Integer>[] inputs = inputs(count);
    CompletableFuture<Void> joined = CompletableFuture.allOf(inputs);
    for (CompletableFuture<Integer> input : inputs) input.complete(n);
    joined.join();
    int sum = 0;
    for (CompletableFuture<Integer> input : inputs) sum += input.join();
    return sum == count * n;
  }

  private static boolean any(int count, int n) {
    CompletableFuture<Integer>[] inputs = inputs(count);
    CompletableFuture<Object> first = CompletableFuture.anyOf(inputs);
    for (int i = 0; i < count; ++i) inputs[i].complete(n + i);
    return (Integer) first.join() == n;
  }

  private static boolean timeout(int n) {
    CompletableFuture<Integer> future = pending().orTimeout(12, TimeUnit.HOURS);
    future.complete(n);
    return future.join() == n;
  }

  /** Returns the nanoseconds that the cycles took. */
  private static long run(IntPredicate cycle, int count) {
    long start = System.nanoTime();
    for (int i = 1; i <= count; ++i) {
      if (!cycle.test(i & 0xffff)) throw new AssertionError("a cycle read the wrong result");
    }
    return System.nanoTime() - start;
  }

  /** Runs until the compiler has settled, and returns how many cycles make one repetition. */
  private static int warmUp(IntPredicate cycle) {
    int count = 1;
    for (long spent = 0; spent < WARM_UP_NANOS; ) {
      long took = run(cycle, count);
      spent += took;
      if (took < REPETITION_NANOS / 2) count *= 2;
    }
    return count;
  }

  public static void main(String[] arguments) {
    if (arguments.length == 0) {
      CYCLES.keySet().forEach(System.out::println);
      return;
    }
    IntPredicate cycle = CYCLES.get(arguments[0]);
    if (cycle == null) throw new IllegalArgumentException("the groups are " + CYCLES.keySet());
    var thread = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    int count = warmUp(cycle);
    StringJoiner rows = new StringJoiner(",\n");
    for (int repetition = 0; repetition < REPETITIONS; ++repetition) {
      long bytes = thread.getCurrentThreadAllocatedBytes();
      long cpu = thread.getCurrentThreadCpuTime();
      double real = run(cycle, count);
      cpu = thread.getCurrentThreadCpuTime() - cpu;
      bytes = thread.getCurrentThreadAllocatedBytes() - bytes;
      rows.add(String.format(Locale.ROOT,
          "{\"name\":\"%1$s/jdk\",\"run_name\":\"%1$s/jdk\",\"run_type\":\"iteration\",\"iterations\":%2$d,"
              + "\"real_time\":%3$.3f,\"cpu_time\":%4$.3f,\"time_unit\":\"ns\",\"heap_bytes_per_cycle\":%5$.1f}",
          arguments[0], count, real / count, (double) cpu / count, (double) bytes / count));
    }
    System.out.printf("{\"context\":{\"executable\":\"JDK %s\"},\"benchmarks\":[%n%s]}%n", Runtime.version(), rows);
  }
}
