package io.coldgate.planner.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.plan.Limit;
import io.coldgate.planner.plan.Plan;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.read.RowWindow;
import io.coldgate.planner.read.SortOrder;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.stage.Sieve;
import io.coldgate.planner.stage.Wanted;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.RowIds;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Tuple;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One search of the archive for wanted rows. It keeps each row's id and first key column, and no more. */
final class Candidates {
    private final Reading reading;
    private final Execution execution;
    private final Wanted wanted;
    private final RowSet taken;
    private final long most;
    private final int keyAt;
    private final NavigableMap<Long, Object> found = new TreeMap<>();
    private final Set<Tuple> values = new HashSet<>();
    private long counted;

    /**
     * Prepares a search.
     *
     * @param taken rows that some transaction has thawed and may yet give back. They are found, but not counted.
     * @param most the search ends once it has counted more rows than this
     */
    Candidates(Reading reading, Execution execution, Wanted wanted, RowSet taken, long most) {
        this.reading = reading;
        this.execution = execution;
        this.wanted = wanted;
        this.taken = taken;
        this.most = most;
        this.keyAt = wanted.columns().size();
    }

    /** The first key column by row id, or null if there are too many rows. */
    @Nullable
    NavigableMap<Long, Object> search(ArchiveView view) {
        Archive archive = wanted.archive();
        List<Column> columns = Stream.concat(
                        wanted.columns().stream(),
                        Stream.of(archive.layout().key().get(0)))
                .toList();
        List<Plan.Term> terms = Stream.concat(columns.stream(), Stream.of(RowIds.COLUMN))
                .map(Plan.Term::of)
                .toList();
        try (RowWindow window = new RowWindow(
                execution.allowance(),
                requireNonNull(SortOrder.of(wanted.order(), terms, archive)),
                new Limit(0, wanted.limit()),
                this::keep)) {
            Sieve sieve = new Sieve(execution, wanted, row -> offer(row, window), this::keep);
            if (window.wantsMore()) {
                reading.scan(
                        execution,
                        new Scan(archive.table(), view, wanted.filter(), columns, execution.stats()),
                        window.consumer(columns, (row, rowId) -> {
                            if (wanted.test().test(row)) {
                                @Nullable Object[] withId = Arrays.copyOf(row, keyAt + 2);
                                withId[keyAt + 1] = rowId;
                                sieve.add(withId);
                            }
                            return counted <= most && window.wantsMore();
                        }));
            }
            sieve.flush();
            window.finish();
        }
        return counted > most ? null : found;
    }

    private void offer(@Nullable Object[] row, RowWindow window) {
        if (taken.contains(idOf(row))) {
            keep(row);
        } else if (!wanted.oncePerValue() || values.add(new Tuple(Arrays.copyOf(row, keyAt)))) {
            window.add(row);
        }
    }

    private void keep(@Nullable Object[] row) {
        counted += taken.contains(idOf(row)) ? 0 : 1;
        if (counted <= most) {
            found.put(idOf(row), requireNonNull(row[keyAt]));
        }
    }

    private long idOf(@Nullable Object[] row) {
        return (Long) requireNonNull(row[keyAt + 1]);
    }
}
