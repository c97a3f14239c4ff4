package io.coldgate.execution.rehearsal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.execution.read.MeteredScanner;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.SimulatedPurge;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether rows that a rehearsed read reached have changed since they were copied. A real purge would leave
 * those in MySQL, so the difference that they make says nothing about the gateway.
 */
final class StaleCopyDetector {
    private static final int MAX_ROWS = 50_000;
    private static final int MAX_SUSPECTS = 100;

    private final MeteredScanner scanner;
    private final StatementContext context;
    private final ArchiveHandle archive;
    private final SimulatedPurge simulatedPurge;
    private final TableLayout layout;

    StaleCopyDetector(
            MeteredScanner scanner, StatementContext context, ArchiveHandle archive, SimulatedPurge simulatedPurge) {
        this.scanner = scanner;
        this.context = context;
        this.archive = archive;
        this.simulatedPurge = simulatedPurge;
        this.layout = archive.layout();
    }

    /** One side's rows: the hashes of the first by their keys, and a digest of all. */
    private final class Side {
        private final RowHasher hasher = layout.hasher();
        private final Map<Tuple, Long> hashes = new HashMap<>();
        private final RowSetDigest.Builder digest = new RowSetDigest.Builder();

        void add(@Nullable Object[] row) {
            long hash = hasher.hash(row);
            digest.add(hash);
            if (hashes.size() < MAX_ROWS) {
                hashes.put(new Tuple(layout.keyOf(row).toArray()), hash);
            }
        }
    }

    boolean anyMatch(Filter filter) {
        Side live = live(filter);
        Side stored = stored(filter);
        if (live.digest.build().equals(stored.digest.build())) {
            return false;
        }
        if (Math.max(live.hashes.size(), stored.hashes.size()) == MAX_ROWS) {
            return true;
        }
        // The two may only disagree on what the filter means, which is a finding. So the rows are fetched again, by
        // key.
        Filter suspects = Filter.or(Stream.concat(live.hashes.keySet().stream(), stored.hashes.keySet().stream())
                .filter(key -> !Objects.equals(live.hashes.get(key), stored.hashes.get(key)))
                .limit(MAX_SUSPECTS)
                .map(this::byKey)
                .toList());
        return !live(suspects).hashes.equals(stored(suspects).hashes);
    }

    private Filter byKey(Tuple key) {
        List<Filter> parts = new ArrayList<>();
        for (int i = 0; i < layout.key().size(); i++) {
            Column column = layout.key().get(i);
            ValueOrder order = archive.order(column);
            if (order != null) {
                parts.add(Filter.compare(column, order, Comparison.EQUAL, requireNonNull(key.values()[i])));
            }
        }
        return Filter.and(parts);
    }

    private Side live(Filter filter) {
        ZoneOffset zone = context.state().zone();
        Side side = new Side();
        context.stream(
                context.dialect()
                        .encode(layout.columns().stream()
                                        .map(Column::readExpression)
                                        .collect(joining(", ", "SELECT ", " FROM "))
                                + archive.name().sql() + " WHERE " + PurgeSimulator.sql(filter, zone) + " AND ("
                                + simulatedPurge.moved().apply(zone) + ")" + StatementContext.NO_LIMIT),
                cells -> side.add(Column.parseRow(layout.columns(), cells)));
        return side;
    }

    private Side stored(Filter filter) {
        Side side = new Side();
        ArchiveView view = new ArchiveView(
                simulatedPurge.state().files(), simulatedPurge.state().guard().purgedTo(), RowIdSet.EMPTY);
        scanner.scan(
                context,
                new ScanRequest(archive.table(), view, filter, layout.columns(), new ScanStats()),
                batch -> batch.forEachRow(layout.columns(), (row, rowId) -> {
                    side.add(row);
                    return true;
                }));
        return side;
    }
}
