import static java.util.Map.entry;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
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

  private static final Map<String, IntPredicate> CYCLES = new TreeMap<>(Map.<String, IntPredicate>ofEntries(
      entry("cycle", JdkPeer::cycle),
      entry("continuation", JdkPeer::continuation),
      entry("chain10", JdkPeer::chain),
      entry("failure_chain10", JdkPeer::failureDownChain),
      entry("compose", JdkPeer::compose),
      entry("combine", JdkPeer::combine),
      entry("handle", JdkPeer::handle),
      entry("dependents1000", JdkPeer::thousandDependents),
      entry("all16", n -> all(16, n)),
      entry("any16", n -> any(16, n)),
      entry("all10000", n -> all(10_000, n)),
      entry("any10000", n -> any(10_000, n)),
      entry("attach_contended", JdkPeer::contendToAttach),
      entry("attach_race", JdkPeer::attachAgainstComplete),
      entry("pool_hop", n -> pollThenJoin(CompletableFuture.supplyAsync(() -> n, Pool.ONE_WORKER)) == n),
      entry("pool_hop_one_cpu", n -> CompletableFuture.supplyAsync(() -> n, Pool.ONE_WORKER).join() == n),
      entry("async_chain10", JdkPeer::asyncChain),
      entry("blocked_worker", JdkPeer::blockedWorker),
      entry("timeout", JdkPeer::timeout),
      entry("timeout_fires", JdkPeer::firingTimeout),
      entry("skynet", n -> skynet(0, 1_000_000).join() == 499_999_500_000L),
      entry("fib30", n -> forkFib(30).join() == 832_040),
      entry("jobs", JdkPeer::jobs),
      entry("timers", JdkPeer::timers)));

  /** What is stored here escapes, so the compiler cannot remove it. */
  static Object escaped;
  static int seen;

  /** On two CPUs, CompletableFuture's default executor would start a thread for each task. */
  private static final class Pool {
    static final Executor ONE_WORKER = new ForkJoinPool(1);
    static final Executor TWO_WORKERS = new ForkJoinPool(2);
  }

  /** A polling thread that runs one order at a time, as in the C++ scenarios. */
  private static final class Partner {
    private static volatile Runnable order;

    static {
      Thread thread = new Thread(() -> {
        for (;;) {
          while (order == null) Thread.onSpinWait();
          order.run();
          order = null;
        }
      });
      thread.setDaemon(true);
      thread.start();
    }

    static void send(Runnable work) {
      order = work;
    }

    static void finish() {
      while (order != null) Thread.onSpinWait();
    }
  }

  /** Our get() polls before it sleeps, so the JDK's caller does too, and for longer. */
  private static <T> T pollThenJoin(CompletableFuture<T> future) {
    for (int look = 0; look < 10_000 && !future.isDone(); ++look) Thread.onSpinWait();
    return future.join();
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

  /** Made once and without a stack trace, as an error code is. Nor is it wrapped on its way. */
  private static final class Failed extends java.util.concurrent.CompletionException {
    static final Failed INSTANCE = new Failed();
  }

  private static boolean failureDownChain(int n) {
    CompletableFuture<Integer> head = pending();
    CompletableFuture<Integer> tail = head;
    for (int step = 0; step < 10; ++step) tail = tail.thenApply(value -> value + 1);
    head.completeExceptionally(Failed.INSTANCE);
    return tail.isCompletedExceptionally();
  }

  private static boolean compose(int n) {
    CompletableFuture<Integer> first = pending();
    CompletableFuture<Integer> second = pending();
    CompletableFuture<Integer> composed = first.thenCompose(value -> second);
    first.complete(0);
    second.complete(n);
    return composed.join() == n;
  }

  private static boolean combine(int n) {
    CompletableFuture<Integer> first = pending();
    CompletableFuture<Integer> second = pending();
    CompletableFuture<Integer> sum = first.thenCombine(second, Integer::sum);
    first.complete(n);
    second.complete(1);
    return sum.join() == n + 1;
  }

  private static boolean handle(int n) {
    CompletableFuture<Integer> input = pending();
    CompletableFuture<Integer> handled = input.handle((value, failure) -> failure == null ? value + 1 : -1);
    input.complete(n);
    return handled.join() == n + 1;
  }

  private static void attach(CompletableFuture<Integer> input, int dependents) {
    for (int i = 0; i < dependents; ++i) input.thenAccept(value -> seen += value);
  }

  private static boolean thousandDependents(int n) {
    CompletableFuture<Integer> input = pending();
    attach(input, 1000);
    seen = 0;
    input.complete(n);
    return seen == 1000 * n;
  }

  private static boolean contendToAttach(int n) {
    CompletableFuture<Integer> input = new CompletableFuture<>();
    Partner.send(() -> attach(input, 100));
    attach(input, 100);
    Partner.finish();
    seen = 0;
    input.complete(n);
    return seen == 200 * n;
  }

  private static boolean attachAgainstComplete(int n) {
    CompletableFuture<Integer> input = new CompletableFuture<>();
    int[] read = {-1};
    Partner.send(() -> input.complete(n));
    input.thenAccept(value -> read[0] = value);
    Partner.finish();
    return read[0] == n;
  }

  private static boolean asyncChain(int n) {
    CompletableFuture<Integer> head = pending();
    CompletableFuture<Integer> tail = head;
    for (int step = 0; step < 10; ++step) tail = tail.thenApplyAsync(value -> value + 1, Pool.ONE_WORKER);
    head.complete(n);
    return pollThenJoin(tail) == n + 10;
  }

  private static boolean blockedWorker(int n) {
    CompletableFuture<Integer> later = new CompletableFuture<>();
    CompletableFuture<Integer> blocked = CompletableFuture.supplyAsync(later::join, Pool.ONE_WORKER);
    CompletableFuture.runAsync(() -> later.complete(n), Pool.ONE_WORKER);
    return blocked.join() == n;
  }

  private static boolean firingTimeout(int n) {
    CompletableFuture<Integer> future = pending().orTimeout(0, TimeUnit.SECONDS);
    return pollThenJoin(future.handle((value, failure) -> failure instanceof TimeoutException));
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private static CompletableFuture<Long> skynet(long first, long count) {
    if (count == 1) return CompletableFuture.supplyAsync(() -> first, Pool.TWO_WORKERS);
    return CompletableFuture.completedFuture(null).thenComposeAsync(ignored -> {
      CompletableFuture<Long>[] children = new CompletableFuture[10];
      for (int i = 0; i < 10; ++i) children[i] = skynet(first + i * (count / 10), count / 10);
      return CompletableFuture.allOf(children).thenApply(done -> {
        long sum = 0;
        for (CompletableFuture<Long> child : children) sum += child.join();
        return sum;
      });
    }, Pool.TWO_WORKERS);
  }

  private static CompletableFuture<Long> forkFib(int n) {
    return CompletableFuture.completedFuture(n).thenComposeAsync(JdkPeer::fib, Pool.TWO_WORKERS);
  }

  private static CompletableFuture<Long> fib(int n) {
    if (n < 2) return CompletableFuture.completedFuture((long) n);
    return forkFib(n - 1).thenCombine(fib(n - 2), Long::sum);
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private static boolean jobs(int n) {
    CompletableFuture<Integer>[] batch = new CompletableFuture[1000];
    long sum = 0;
    for (int round = 0; round < 1000; ++round) {
      for (int i = 0; i < batch.length; ++i) {
        int given = i;
        batch[i] = CompletableFuture.supplyAsync(() -> given, Pool.TWO_WORKERS);
      }
      for (CompletableFuture<Integer> each : batch) sum += each.join();
    }
    return sum == 499_500_000;
  }

  private static boolean timers(int n) {
    CountDownLatch fired = new CountDownLatch(100_000);
    for (int i = 0; i < 100_000; ++i) {
      CompletableFuture.delayedExecutor(i * 7919L % 1000, TimeUnit.MICROSECONDS, Runnable::run)
          .execute(fired::countDown);
    }
    try {
      return fired.await(1, TimeUnit.MINUTES);
    } catch (InterruptedException interrupted) {
      return false;
    }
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

  private static long allocatedBytes(com.sun.management.ThreadMXBean threads) {
    return Arrays.stream(threads.getThreadAllocatedBytes(threads.getAllThreadIds())).sum();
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
      long bytes = allocatedBytes(thread);
      long cpu = thread.getCurrentThreadCpuTime();
      double real = run(cycle, count);
      cpu = thread.getCurrentThreadCpuTime() - cpu;
      bytes = allocatedBytes(thread) - bytes;
      rows.add(String.format(Locale.ROOT,
          "{\"name\":\"%1$s/jdk\",\"run_name\":\"%1$s/jdk\",\"run_type\":\"iteration\",\"iterations\":%2$d,"
              + "\"real_time\":%3$.3f,\"cpu_time\":%4$.3f,\"time_unit\":\"ns\",\"heap_bytes_per_cycle\":%5$.1f}",
          arguments[0], count, real / count, (double) cpu / count, (double) bytes / count));
    }
    System.out.printf("{\"context\":{\"executable\":\"JDK %s\"},\"benchmarks\":[%n%s]}%n", Runtime.version(), rows);
  }
}
