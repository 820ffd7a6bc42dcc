import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;

final class Threads {
  static final int COUNT = 4;

  interface Work {
    long run(int thread, SplittableRandom random) throws Exception;
  }

  private Threads() {}

  /** Runs the work on each thread, and adds up the results. */
  static long sum(Work work) throws Exception {
    List<FutureTask<Long>> tasks = new ArrayList<>();
    for (int i = 0; i < COUNT; i++) {
      int thread = i;
      tasks.add(new FutureTask<>(() -> work.run(thread, new SplittableRandom(thread))));
      new Thread(tasks.get(i)).start();
    }
    long sum = 0;
    for (FutureTask<Long> task : tasks) sum += task.get();
    return sum;
  }
}
