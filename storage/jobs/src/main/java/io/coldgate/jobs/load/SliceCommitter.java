package io.coldgate.jobs.load;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.admission.AdmissionBatch;
import io.coldgate.jobs.admission.AdmissionTransaction;
import io.coldgate.jobs.admission.ArchivedKeyLookup;
import io.coldgate.jobs.admission.IncomingFile;
import io.coldgate.jobs.admission.KeyConstraint;
import io.coldgate.jobs.admission.KeyHashes;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.load.convert.FileRow;
import io.coldgate.jobs.load.convert.ServerConverter;
import io.coldgate.jobs.load.input.BadRow;
import io.coldgate.jobs.restore.Restorer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Commits converted slices, in their order.
 *
 * <p>A slice may insert its hot rows before its turn, and waits to commit them. If it shares a key with an earlier one,
 * one of the two fails on a duplicate or a lock. Then every slice that is ahead of its turn rolls back, and the rest of
 * the wave goes one slice at a time.
 */
final class SliceCommitter {
    /** Rolls a slice's transaction back, to be tried another way. */
    private static final class Retry extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Retry() {
            super(null, null, false, false);
        }
    }

    private final JobContext context;
    private final LoadPlan plan;
    private final LoadThreads threads;
    private final LoadLedger ledger;
    private final RejectFile rejects;
    private final Consumer<LoadJob.Counts> committed;
    private @Nullable AdmissionBatch batch;

    /** How many slices have committed. */
    private int turn;

    private boolean oneByOne;
    private boolean failed;

    SliceCommitter(
            JobContext context,
            LoadPlan plan,
            LoadThreads threads,
            LoadLedger ledger,
            RejectFile rejects,
            Consumer<LoadJob.Counts> committed) {
        this.context = context;
        this.plan = plan;
        this.threads = threads;
        this.ledger = ledger;
        this.rejects = rejects;
        this.committed = committed;
    }

    void commit(List<ConvertedSlice> slices) {
        List<IncomingFile> incoming = slices.stream()
                .flatMap(slice -> Stream.ofNullable(slice.history()))
                .map(ConvertedSlice.History::file)
                .toList();
        List<List<KeyHashes>> hotKeys = slices.stream()
                .map(ConvertedSlice::hotKeys)
                .filter(keys -> !keys.isEmpty())
                .toList();
        boolean checked =
                !incoming.isEmpty() || (!hotKeys.isEmpty() && plan.archived().isPresent());
        // A trigger can make one row depend on another that it shares no key with.
        oneByOne = Stream.of("INSERT", "UPDATE")
                .anyMatch(event ->
                        !Triggers.all(plan.db(), context.table(), event).isEmpty());
        try (AdmissionBatch opened =
                checked ? requireNonNull(plan.admission()).prepareBatch(incoming, hotKeys) : null) {
            batch = opened;
            Iterator<IncomingFile> registered = (opened == null ? incoming : opened.incomingFiles()).iterator();
            List<Commit> commits = new ArrayList<>();
            int lastFile = 0;
            for (ConvertedSlice slice : slices) {
                int place = commits.size();
                // Admitting a file reads MySQL's keys with locks, so it must not meet uncommitted rows of slices that
                // wait for it.
                commits.add(new Commit(
                        slice,
                        slice.history() == null ? null : registered.next(),
                        place,
                        conflictsWithArchive(slice) ? place : lastFile));
                lastFile = slice.history() == null ? lastFile : place + 1;
            }
            List<CompletableFuture<Boolean>> running = new ArrayList<>();
            try {
                commits.forEach(commit -> running.add(threads.start(commit::run)));
            } finally {
                running.forEach(one -> one.handle((done, failure) -> true).join());
            }
            running.forEach(Threads::await);
        }
    }

    /** Whether a hot row shares a key with a row that is archived, or is about to be. */
    private boolean conflictsWithArchive(ConvertedSlice slice) {
        for (int key = 0; batch != null && key < slice.hotKeys().size(); key++) {
            ArchivedKeyLookup holders = batch.holders().get(key);
            KeyHashes keyHashes = slice.hotKeys().get(key);
            if (holders.sharesValueWithEarlier(keyHashes, batch.incomingFiles().size())
                    || IntStream.of(holders.slots(keyHashes))
                            .anyMatch(slot -> holders.holder(slot) != ArchivedKeyLookup.NOBODY)) {
                return true;
            }
        }
        return false;
    }

    /** Waits until so many slices have committed. False if the wave has failed, or if it must not wait with rows locked. */
    private synchronized boolean await(int slices, boolean locking) {
        while (turn < slices && !failed && !(locking && oneByOne)) {
            try {
                wait();
            } catch (InterruptedException e) {
                throw Threads.interrupted(e);
            }
        }
        return turn >= slices && !failed;
    }

    private synchronized void signal(Runnable change) {
        change.run();
        notifyAll();
    }

    private synchronized boolean mayRunAhead() {
        return !oneByOne && !failed;
    }

    private final class Commit {
        private final ConvertedSlice slice;
        private final @Nullable IncomingFile incomingFile;
        private final int place;
        private final int earliest;

        /** The history entries that have to go by way of MySQL. */
        private final BitSet demoted = new BitSet();

        private List<BadRow> unconverted = List.of();
        private @Nullable AdmissionTransaction prepared;

        /** @param earliest how many slices must have committed before this one may insert */
        Commit(ConvertedSlice slice, @Nullable IncomingFile incomingFile, int place, int earliest) {
            this.slice = slice;
            this.incomingFile = incomingFile;
            this.place = place;
            this.earliest = earliest;
        }

        boolean run(ServerConverter bench) {
            boolean done = false;
            try (slice;
                    Throttle throttle = new Throttle(context.shard(), context.pace())) {
                bench.db().update("SET timestamp = DEFAULT");
                Backoff backoff = new Backoff(bench.db(), context, "load");
                LoadJob.Counts counts = await(earliest, false) ? store(bench, backoff, throttle) : null;
                if (counts != null) {
                    committed.accept(counts);

                    done = true;
                }
                return done;
            } finally {
                boolean succeeded = done;
                // A failure waits for its turn too, so that every slice before it is stored.
                await(place, false);
                signal(() -> {
                    turn += succeeded ? 1 : 0;
                    failed |= !succeeded;
                });
            }
        }

        private LoadJob.@Nullable Counts store(ServerConverter bench, Backoff backoff, Throttle throttle) {
            List<FileRow> hot = slice.hotRows();
            unconverted = slice.badRows();
            Column counted = plan.target().autoIncrementColumn();
            // MySQL gives out ids in the order in which rows reach it.
            boolean unnumbered =
                    counted != null && hot.stream().anyMatch(row -> row.values()[counted.position()] == null);
            if (!hot.isEmpty() && earliest < place && !unnumbered && mayRunAhead()) {
                try {
                    backoff.waitWhile(throttle::reasonToWait);
                    return bench.db().transaction(() -> {
                        if (!new HotRowWriter(bench, slice.slice().mapping(), hot).insert() || !await(place, true)) {
                            throw new Retry();
                        }
                        return finish(bench.db(), admissionTransaction(), hot.size(), new ArrayList<>(), 0);
                    });
                } catch (Retry | DatabaseException e) {
                    if (e instanceof DatabaseException refused && !refused.contended()) {
                        throw e;
                    }
                    signal(() -> oneByOne = true);
                }
            }
            return await(place, false) ? inTurn(bench, backoff, throttle, hot) : null;
        }

        /** Call this only in the slice's turn, when the batch knows the earlier files. */
        private @Nullable AdmissionTransaction admissionTransaction() {
            if (prepared == null && incomingFile != null) {
                prepared = new AdmissionTransaction(requireNonNull(batch), incomingFile);
            }
            return prepared;
        }

        private LoadJob.Counts inTurn(ServerConverter bench, Backoff backoff, Throttle throttle, List<FileRow> hot) {
            List<FileRow> history = List.of();
            boolean allNew = true;
            while (true) {
                history = demoted.isEmpty() || !history.isEmpty() ? history : slice.historyRows();
                List<FileRow> rows = Stream.concat(
                                hot.stream(), demoted.stream().mapToObj(history::get))
                        .sorted(Comparator.comparingInt(FileRow::record))
                        .toList();
                AdmissionTransaction change = admissionTransaction();
                HotRowWriter writer = new HotRowWriter(bench, slice.slice().mapping(), rows);
                boolean insertOnly = !thaw(rows) && allNew;
                if (!insertOnly) {
                    writer.stage();
                }
                Supplier<LoadJob.Counts> work = () -> {
                    try {
                        if (insertOnly && !writer.insert()) {
                            throw new Retry();
                        }
                        List<BadRow> bad = new ArrayList<>();
                        long older = insertOnly
                                ? 0
                                : writer.upsert(slice::withText, row -> {
                                    rejects.permit(List.of(row));
                                    bad.add(row);
                                });
                        return finish(bench.db(), change, rows.size() - bad.size(), bad, older);
                    } catch (Retry | DatabaseException e) {
                        signal(() -> oneByOne = true);
                        throw e;
                    }
                };
                try {
                    return change == null
                            ? backoff.throttled(throttle, work)
                            : backoff.yieldingToWrites(
                                    throttle,
                                    new GuardCatalog(
                                            bench.db(), requireNonNull(batch).table()),
                                    work);
                } catch (Retry e) {
                    allNew = false;
                }
            }
        }

        /**
         * Thaws the archived rows that share a key with these, so that MySQL can update them or report the duplicate.
         * Returns whether there may have been any.
         */
        private boolean thaw(List<FileRow> rows) {
            boolean any = false;
            for (int index = 0; batch != null && index < batch.holders().size(); index++) {
                ArchivedKeyLookup holders = batch.holders().get(index);
                List<@Nullable Object[]> meeting = rows.stream()
                        .<@Nullable Object[]>map(FileRow::values)
                        .filter(row -> holders.holder(holders.slot(row)) != ArchivedKeyLookup.NOBODY)
                        .toList();
                if (!meeting.isEmpty()) {
                    Set<Integer> slots = meeting.stream().map(holders::slot).collect(Collectors.toSet());
                    Restorer.thaw(
                            context,
                            batch.table(),
                            batch.constraints().unique().get(index).anyOf(meeting),
                            row -> slots.contains(holders.slot(row)));
                    any = true;
                }
            }
            return any;
        }

        /** The rest of the transaction, once the hot rows are in. */
        private LoadJob.Counts finish(
                DbConnection db, @Nullable AdmissionTransaction change, long hot, List<BadRow> bad, long olderHot) {
            bad.addAll(unconverted);
            long archived = 0;
            long older = olderHot;
            if (change != null) {
                ConvertedSlice.History history = requireNonNull(slice.history());
                Judge conflicts = new Judge(history, bad);
                archived = change.apply(db, conflicts).admitted();
                if (!conflicts.stale.isEmpty()) {
                    demoted.or(conflicts.stale);
                    throw new Retry();
                }
                older += IntStream.range(0, history.records().length)
                        .filter(entry ->
                                conflicts.wanted(entry) && history.older().get(history.records()[entry]))
                        .count();
            }
            ledger.record(db, slice.slice(), slice.numbered());
            rejects.write(bad);
            return new LoadJob.Counts(slice.read(), hot, archived, bad.size(), older);
        }

        /**
         * Admits a row only if the archive still holds for its key what it held when the slice was converted: the
         * same row, or none. Otherwise the row was merged with values that are out of date.
         */
        private final class Judge implements AdmissionTransaction.ConflictPolicy {
            private final ConvertedSlice.History history;
            private final List<BadRow> bad;
            private final BitSet stale = new BitSet();

            Judge(ConvertedSlice.History history, List<BadRow> bad) {
                this.history = history;
                this.bad = bad;
            }

            @Override
            public boolean wanted(int entry) {
                return !demoted.get(entry);
            }

            @Override
            public boolean replaces(int entry, long holder) {
                if (history.numbered().get(history.records()[entry])) {
                    breaks(entry, requireNonNull(batch).constraints().unique().get(0), true);
                    return false;
                }
                boolean current = history.bases().length == 0
                        || holder == history.bases()[entry]
                        || RowIds.file(holder)
                                == requireNonNull(incomingFile).file().id();
                stale.set(entry, !current);
                return current;
            }

            @Override
            public void noConflict(int entry) {
                stale.set(entry, history.bases().length > 0 && history.bases()[entry] != ArchivedKeyLookup.NOBODY);
            }

            @Override
            public void breaks(int entry, KeyConstraint key, boolean unique) {
                bad.add(slice.withText()
                        .bad(
                                history.records()[entry],
                                key.columns(),
                                unique
                                        ? "another row has it in unique key " + key.name()
                                        : "foreign key " + key.name() + " finds no parent row for it"));
            }
        }
    }
}
