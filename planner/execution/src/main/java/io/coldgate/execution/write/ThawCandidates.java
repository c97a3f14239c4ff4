package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Tuple;
import io.coldgate.execution.read.MeteredScanner;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.ResidualFilter;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.prune.ReadSet;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One search of the archive for wanted rows. It keeps each row's id and first key column, and no more. */
final class ThawCandidates {
    private final MeteredScanner scanner;
    private final StatementContext context;
    private final ReadSet wanted;
    private final RowIdSet taken;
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
    ThawCandidates(MeteredScanner scanner, StatementContext context, ReadSet wanted, RowIdSet taken, long most) {
        this.scanner = scanner;
        this.context = context;
        this.wanted = wanted;
        this.taken = taken;
        this.most = most;
        this.keyAt = wanted.columns().size();
    }

    /** The first key column by row id, or null if there are too many rows. */
    @Nullable
    NavigableMap<Long, Object> search(ArchiveHandle archive, ArchiveView view) {
        List<Column> columns = Stream.concat(
                        wanted.columns().stream(),
                        Stream.of(archive.layout().key().get(0)))
                .toList();
        List<TablePlan.Term> terms = Stream.concat(columns.stream(), Stream.of(RowIds.COLUMN))
                .map(TablePlan.Term::of)
                .toList();
        try (TopNSorter sorter = new TopNSorter(
                context.memory(),
                requireNonNull(SortOrder.of(wanted.order(), terms, archive)),
                new Limit(0, wanted.limit()),
                this::keep)) {
            ResidualFilter residual =
                    new ResidualFilter(context::nested, wanted, row -> offer(row, sorter), this::keep);
            if (sorter.wantsMore()) {
                scanner.scan(
                        context,
                        new ScanRequest(archive.table(), view, wanted.filter(), columns, context.stats()),
                        sorter.consumer(columns, (row, rowId) -> {
                            if (wanted.test().test(row)) {
                                @Nullable Object[] withId = Arrays.copyOf(row, keyAt + 2);
                                withId[keyAt + 1] = rowId;
                                residual.add(withId);
                            }
                            return counted <= most && sorter.wantsMore();
                        }));
            }
            residual.flush();
            sorter.finish();
        }
        return counted > most ? null : found;
    }

    private void offer(@Nullable Object[] row, TopNSorter sorter) {
        if (taken.contains(idOf(row))) {
            keep(row);
        } else if (!wanted.oncePerValue() || values.add(new Tuple(Arrays.copyOf(row, keyAt)))) {
            sorter.add(row);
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
