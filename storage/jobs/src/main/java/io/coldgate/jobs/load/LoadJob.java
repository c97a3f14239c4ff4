package io.coldgate.jobs.load;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.load.convert.FieldMapping;
import io.coldgate.jobs.load.convert.FileSlice;
import io.coldgate.jobs.load.convert.FileSlicer;
import io.coldgate.jobs.load.input.InputFile;
import io.coldgate.jobs.load.input.LoadOptions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Loads files into both tiers of a table.
 *
 * <p>Files are cut into slices, which threads convert: history rows become an archive file, and the rest wait on disk.
 * Slices are taken a batch at a time, called a wave, and the archive is read once for the keys of a whole wave. Then
 * the slices commit in the order of the files, each whole and with its position in the {@link LoadLedger}, so the
 * outcome does not depend on which thread was faster.
 */
public final class LoadJob {
    /** What a thread needs for a slice's text, its rows and the file that they become. */
    private static final long THREAD_HEAP_BYTES = 160 << 20;

    /** Bounds the temporary disk space, and the work that a kill wastes. */
    private static final long WAVE_BYTES = 1L << 30;

    private static final int WAVE_SLICES = 200;

    /** {@code archive_when} as a filter, or why there is none. */
    public record CompiledCondition(@Nullable Filter filter, String obstacle) {}

    /** Evaluates {@code archive_when} outside MySQL. */
    public interface Evaluator {
        CompiledCondition of(Shard shard, TableLayout layout, String condition, JobRecord.Cutoff cutoff);
    }

    /**
     * Where rows went. Each is counted once, even if a later one replaced it.
     *
     * @param older those among the hot and archived that left a newer stored row as it was
     */
    public record Counts(long read, long hot, long archived, long rejected, long older) {
        public static final Counts NONE = new Counts(0, 0, 0, 0, 0);

        public Counts plus(Counts other) {
            return new Counts(
                    read + other.read,
                    hot + other.hot,
                    archived + other.archived,
                    rejected + other.rejected,
                    older + other.older);
        }
    }

    /**
     * What to load.
     *
     * @param again whether to load files that are loaded already
     * @param threads 0 for as many as there are cores and heap for
     */
    public record Request(
            List<InputFile> inputs, LoadOptions options, RejectFile rejects, boolean again, int threads) {}

    private final JobContext context;
    private final Request request;
    private final LoadPlan plan;
    private final LoadThreads threads;
    private final LoadLedger ledger;
    private final Consumer<Counts> committed;
    private final Deque<FieldMapping> files = new ArrayDeque<>();

    /** Slices that have to be converted again, and come before the files' further ones. */
    private final Deque<ConvertedSlice> redo = new ArrayDeque<>();

    private @Nullable FileSlicer slicer;
    private @Nullable RuntimeException unreadable;
    private int waveSlices = WAVE_SLICES;
    private boolean begun;

    private LoadJob(
            JobContext context, Request request, LoadPlan plan, LoadThreads threads, Consumer<Counts> committed) {
        this.context = context;
        this.request = request;
        this.plan = plan;
        this.threads = threads;
        this.committed = committed;
        List<TableDependents.WritePath> paths = plan.pathsToArchives(context.shard());
        for (InputFile input : request.inputs()) {
            files.add(new FieldMapping(plan.target(), request.options(), input));
            plan.requireSafe(files.getLast(), paths);
        }
        LoadLedger.requireDistinct(files);
        this.ledger = new LoadLedger(plan.db(), plan.target(), request.again());
    }

    /** Loads the files. {@code committed} is called for each slice once it is stored, by one thread at a time. */
    public static void run(JobContext context, Request request, Evaluator evaluator, Consumer<Counts> committed) {
        Runtime runtime = Runtime.getRuntime();
        int affordable = (int) Math.max(1, Math.min(32, runtime.maxMemory() / THREAD_HEAP_BYTES));
        int count = Math.min(
                affordable, request.threads() > 0 ? request.threads() : Math.max(2, runtime.availableProcessors()));
        if (count < request.threads()) {
            context.progress().note("the heap has room for " + count + " threads; each takes 160 MB of JAVA_OPTS=-Xmx");
        }
        try (LoadPlan plan = LoadPlan.of(context, request.options(), evaluator);
                LoadThreads threads = new LoadThreads(plan, count)) {
            new LoadJob(context, request, plan, threads, committed).run();
        }
    }

    private void run() {
        List<FieldMapping> all = List.copyOf(files);
        if (plan.tableIsEmpty()) {
            ledger.forgetAll(plan.db());
        } else if (request.again()) {
            ledger.repeat(plan.db(), all);
        }
        try {
            while (!redo.isEmpty() || (unreadable == null && (slicer != null || !files.isEmpty()))) {
                wave();
            }
        } finally {
            redo.forEach(ConvertedSlice::close);
            closeFile();
        }
        context.progress().end();
        if (unreadable != null) {
            throw unreadable;
        }
        ledger.finish(plan.db(), all);
    }

    private void wave() {
        List<ConvertedSlice> wave = new ArrayList<>();
        try {
            RuntimeException failure = convert(wave);
            int independent = plan.admission() == null
                    ? wave.size()
                    : ConvertedSlice.independent(wave, plan.admission().constraints());
            waveSlices = independent < wave.size() ? independent : Math.min(WAVE_SLICES, waveSlices * 2);
            new SliceCommitter(context, plan, threads, ledger, request.rejects(), committed)
                    .commit(wave.subList(0, independent));
            if (failure != null && independent == wave.size()) {
                throw failure;
            }
            if (failure != null) {
                // The slice that failed is gone, so nothing after these may be loaded.
                redo.forEach(ConvertedSlice::close);
                redo.clear();
                unreadable = failure;
            }
            while (wave.size() > independent) {
                redo.addFirst(wave.remove(wave.size() - 1));
            }
        } finally {
            wave.forEach(ConvertedSlice::close);
        }
    }

    /** Converts slices until the wave is full. Returns the failure of the slice after them, if there was one. */
    private @Nullable RuntimeException convert(List<ConvertedSlice> wave) {
        Deque<CompletableFuture<ConvertedSlice>> running = new ArrayDeque<>();
        RuntimeException failure = null;
        Admission admission = plan.admission();
        try (SliceConverter converter = new SliceConverter(context.shard(), plan, request.rejects())) {
            long rows = 0;
            long bytes = 0;
            for (int slices = 0;
                    failure == null
                            && slices < waveSlices
                            && bytes < WAVE_BYTES
                            && (admission == null || !admission.fillsBatch(rows, slices));
                    slices++) {
                FileSlice slice = nextSlice();
                if (slice == null) {
                    break;
                }
                rows += slice.size();
                bytes += slice.text().length;
                running.add(threads.start(converter.task(slice)));
                context.progress().advance(slice.size());
                while (failure == null
                        && !running.isEmpty()
                        && running.getFirst().isDone()) {
                    failure = collect(running.remove(), wave);
                }
            }
            while (!running.isEmpty()) {
                List<ConvertedSlice> unwanted = new ArrayList<>();
                RuntimeException next = collect(running.remove(), failure == null ? wave : unwanted);
                failure = failure == null ? next : failure;
                unwanted.forEach(ConvertedSlice::close);
            }
        }
        return failure;
    }

    private static @Nullable RuntimeException collect(
            CompletableFuture<ConvertedSlice> slice, List<ConvertedSlice> into) {
        try {
            into.add(Threads.await(slice));
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }

    /** Null at the end, or where a file cannot be read any further, which is reported once what came before is stored. */
    private @Nullable FileSlice nextSlice() {
        try {
            if (!redo.isEmpty()) {
                try (ConvertedSlice stale = redo.remove()) {
                    return stale.withText();
                }
            }
            while (unreadable == null && (slicer == null || slicer.atEnd())) {
                closeFile();
                if (files.isEmpty()) {
                    return null;
                }
                FieldMapping file = files.remove();
                file.notes().forEach(context.progress()::note);
                slicer = ledger.open(plan.db(), file, files, context.fileRows(), context.progress()::note);
            }
            FileSlice slice = unreadable == null ? requireNonNull(slicer).next() : null;
            if (slice != null && !begun) {
                begun = true;
                context.progress()
                        .phase(
                                "load",
                                request.inputs().stream()
                                                .mapToLong(InputFile::bytes)
                                                .sum()
                                        * slice.size()
                                        / slice.text().length);
            }
            return slice;
        } catch (ColdgateException e) {
            redo.forEach(ConvertedSlice::close);
            redo.clear();
            unreadable = e;
            return null;
        }
    }

    private void closeFile() {
        if (slicer != null) {
            slicer.close();
            slicer = null;
        }
    }
}
