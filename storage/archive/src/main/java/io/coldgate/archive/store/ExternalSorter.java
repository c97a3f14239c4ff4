package io.coldgate.archive.store;

import io.coldgate.core.value.Values;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts any number of rows by their keys. The caller says when the rows in memory become a sorted run on disk. */
public final class ExternalSorter implements AutoCloseable {
    private record Entry(@Nullable Object[] keys, @Nullable Object[] row) {}

    /**
     * A run's next keys. Only they are in memory, so that many runs of wide rows fit.
     *
     * @param rest gives their row, and then the keys and the row of each further entry
     */
    private record Head(@Nullable Object[] keys, Iterator<@Nullable Object[]> rest) {}

    private final Comparator<@Nullable Object[]> order;
    private final List<Entry> buffer = new ArrayList<>();
    private final List<ScratchFile> runs = new ArrayList<>();
    private long bufferedBytes;

    /** @param order compares keys */
    public ExternalSorter(Comparator<@Nullable Object[]> order) {
        this.order = order;
    }

    public void add(@Nullable Object[] keys, @Nullable Object[] row) {
        Entry entry = new Entry(keys, row);
        buffer.add(entry);
        bufferedBytes += heapBytes(entry);
    }

    private static long heapBytes(Entry entry) {
        return Values.heapBytes(entry.keys()) + Values.heapBytes(entry.row());
    }

    public int bufferedRows() {
        return buffer.size();
    }

    public long bufferedBytes() {
        return bufferedBytes;
    }

    /** Drops all but the first of the rows in memory, and returns the keys of the last that it keeps. */
    public @Nullable Object[] keepFirst(int rows) {
        sort();
        buffer.subList(rows, buffer.size()).clear();
        bufferedBytes = buffer.stream().mapToLong(ExternalSorter::heapBytes).sum();
        return buffer.get(rows - 1).keys();
    }

    /** Moves the rows in memory to disk. */
    public void spill() {
        sort();
        ScratchFile run = new ScratchFile();
        runs.add(run);
        for (Entry entry : buffer) {
            run.add(entry.keys());
            run.add(entry.row());
        }
        buffer.clear();
        bufferedBytes = 0;
    }

    private void sort() {
        buffer.sort(Comparator.comparing(Entry::keys, order));
    }

    /** Hands over the keys and the rows in order, until the sink returns false. It can be called once. */
    public void drain(BiPredicate<@Nullable Object[], @Nullable Object[]> sink) {
        sort();
        PriorityQueue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::keys, order));
        for (ScratchFile run : runs) {
            advance(Stream.generate(run::next).limit(run.remaining()).iterator(), heads);
        }
        advance(
                IntStream.range(0, 2 * buffer.size())
                        .mapToObj(i -> i % 2 == 0
                                ? buffer.get(i / 2).keys()
                                : buffer.get(i / 2).row())
                        .iterator(),
                heads);
        for (Head head = heads.poll();
                head != null && sink.test(head.keys(), head.rest().next());
                head = heads.poll()) {
            advance(head.rest(), heads);
        }
    }

    private static void advance(Iterator<@Nullable Object[]> run, PriorityQueue<Head> heads) {
        if (run.hasNext()) {
            heads.add(new Head(run.next(), run));
        }
    }

    @Override
    public void close() {
        runs.forEach(ScratchFile::close);
    }
}
