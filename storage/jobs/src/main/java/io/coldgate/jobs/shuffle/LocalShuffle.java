package io.coldgate.jobs.shuffle;

import io.coldgate.core.concurrent.Threads;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs a stage in this process: a merge sort through the temporary folder, in a heap that does not grow with the input. */
public final class LocalShuffle implements Shuffle {
    /** Enough for a buffer of records, or for the rows of one file while it is written. */
    private static final long WORKER_HEAP_BYTES = 224 << 20;

    private static final int WORKERS = (int) Math.max(
            1,
            Math.min(
                    Runtime.getRuntime().availableProcessors(),
                    Runtime.getRuntime().maxMemory() / WORKER_HEAP_BYTES));

    /** Shards that are worked on at once share the heap. */
    private static final Semaphore SLOTS = new Semaphore(WORKERS, true);

    private static final int BUFFER_BYTES = 32 << 20;
    private static final int FAN_IN = 256;

    private final int workers;
    private final int bufferBytes;
    private final int fanIn;

    /** Uses as many cores as the heap has room for. */
    public LocalShuffle() {
        this(WORKERS, BUFFER_BYTES, FAN_IN);
    }

    LocalShuffle(int workers, int bufferBytes, int fanIn) {
        this.workers = workers;
        this.bufferBytes = bufferBytes;
        this.fanIn = fanIn;
    }

    /** How many cores this process's heap has room to use. */
    public static int workers() {
        return WORKERS;
    }

    /** Works on the caller's thread alone, in little memory. */
    public static LocalShuffle modest() {
        return new LocalShuffle(1, BUFFER_BYTES / 2, FAN_IN);
    }

    @Override
    public long roundBytes() {
        return 1L << 30;
    }

    @Override
    public void run(ShuffleStage stage, SerializableStage plan, List<String> inputs, Consumer<String> results) {
        run(stage, inputs, results);
    }

    public void run(ShuffleStage stage, List<String> inputs, Consumer<String> results) {
        try (Sort sort = new Sort(stage, stage.boundaries(inputs, workers), results)) {
            sort.inParallel(inputs, sort::read);
            sort.inParallel(
                    IntStream.rangeClosed(0, sort.boundaries.size()).boxed().toList(), sort::reduce);
        }
    }

    private final class Sort implements AutoCloseable {
        private final ShuffleStage stage;
        private final List<byte[]> boundaries;
        private final Consumer<String> results;
        private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

        /** Each run, and how many times its records have been merged. */
        private final Map<SortedRun, Integer> runs = new ConcurrentHashMap<>();

        Sort(ShuffleStage stage, List<byte[]> boundaries, Consumer<String> results) {
            this.stage = stage;
            this.boundaries = boundaries;
            this.results = results;
        }

        private synchronized void report(String result) {
            results.accept(result);
        }

        /** Every worker has ended when this returns, so nothing reaches the store afterwards. */
        <T> void inParallel(List<T> tasks, Consumer<Queue<T>> worker) {
            Queue<T> queue = new java.util.concurrent.ConcurrentLinkedQueue<>(tasks);
            Runnable work = () -> {
                SLOTS.acquireUninterruptibly();
                try {
                    worker.accept(queue);
                } catch (RuntimeException | Error e) {
                    failure.compareAndSet(null, e);
                    queue.clear();
                } finally {
                    SLOTS.release();
                }
            };
            List<CompletableFuture<Void>> others = IntStream.range(1, Math.min(workers, tasks.size()))
                    .mapToObj(unused -> CompletableFuture.runAsync(
                            work,
                            task -> Threads.daemons("coldgate-sort")
                                    .newThread(task)
                                    .start()))
                    .toList();
            work.run();
            others.forEach(Threads::await);
            if (failure.get() instanceof Error error) {
                throw error;
            } else if (failure.get() instanceof RuntimeException exception) {
                throw exception;
            }
        }

        void read(Queue<String> inputs) {
            SortBuffer buffer = new SortBuffer(bufferBytes);
            Consumer<SortRecord> records = record -> {
                if (!buffer.fits(record)) {
                    addRun(buffer::drain, 0);
                }
                buffer.add(record);
            };
            for (String input = inputs.poll(); input != null; input = inputs.poll()) {
                stage.read(input, records, this::report);
            }
            if (!buffer.isEmpty()) {
                addRun(buffer::drain, 0);
            }
        }

        /** Merges runs whenever a level is full, which bounds the open files and their buffers. */
        private void addRun(Consumer<SortedRun> fill, int level) {
            SortedRun run = new SortedRun(boundaries);
            try {
                fill.accept(run);
                run.finish();
            } finally {
                runs.put(run, level);
            }
            List<SortedRun> full = takeIfFull(level);
            try {
                if (!full.isEmpty()) {
                    addRun(
                            merged -> IntStream.rangeClosed(0, boundaries.size())
                                    .forEach(part -> SortedRun.merge(
                                            full,
                                            part,
                                            record -> merged.add(
                                                    record.bytes(), 0, record.keyLength(), record.length()))),
                            level + 1);
                }
            } finally {
                full.forEach(SortedRun::close);
            }
        }

        private synchronized List<SortedRun> takeIfFull(int level) {
            List<SortedRun> same = runs.entrySet().stream()
                    .filter(run -> run.getValue() == level)
                    .map(Map.Entry::getKey)
                    .toList();
            if (same.size() < fanIn) {
                return List.of();
            }
            same.forEach(runs::remove);
            return same;
        }

        void reduce(Queue<Integer> parts) {
            for (Integer part = parts.poll(); part != null; part = parts.poll()) {
                ShuffleStage.Reducer reducer = stage.reducer(this::report);
                SortedRun.merge(List.copyOf(runs.keySet()), part, record -> {
                    if (failure.get() != null) {
                        throw new java.util.concurrent.CancellationException();
                    }
                    reducer.accept(record);
                });
                reducer.finish();
            }
        }

        @Override
        public void close() {
            runs.keySet().forEach(SortedRun::close);
        }
    }
}
