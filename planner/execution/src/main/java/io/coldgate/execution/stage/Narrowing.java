package io.coldgate.execution.stage;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.filter.Filter;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Edits;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Leaves some rows of both tiers out of one use of a table, beyond those that its filters do.
 *
 * @param range what an archived row must pass
 * @param candidates the only archived rows to take; null for all
 * @param hot what a hot row must pass, in SQL
 * @param checks each writes a condition that must hold for the rows to be enough, given the statement's edits
 */
public record Narrowing(
        Filter range, @Nullable Candidates candidates, RawSql hot, List<Function<Edits, RawSql>> checks) {
    static final Narrowing NONE = new Narrowing(Filter.all(), null, RawSql.of("TRUE"), List.of());

    /** Some archived rows, and all that have an id from {@code below} on, since those were not yet there to be tried. */
    public record Candidates(RowIdSet rows, long below) {
        public boolean includes(long rowId) {
            return rowId >= below || rows.contains(rowId);
        }

        /** Scans for these among the rows that have an id below {@code end}. */
        void scan(Consumer<ScanRequest.Consumer> scan, long end, ScanRequest.Consumer next) {
            long count = end <= below ? rows.stream().count() : Long.MAX_VALUE;
            if (count == 0) {
                return;
            }
            scan.accept(new ScanRequest.Consumer() {
                private long missing = count;

                @Override
                public boolean accept(RowBatch batch) {
                    BitSet matching = batch.rows();
                    for (int row = matching.nextSetBit(0); row >= 0; row = matching.nextSetBit(row + 1)) {
                        matching.set(row, includes(batch.rowId(row)));
                    }
                    missing -= matching.cardinality();
                    return (matching.isEmpty() || next.accept(batch)) && missing > 0;
                }

                @Override
                public Filter bound() {
                    return next.bound();
                }

                @Override
                public Comparator<ArchiveFile> fileOrder() {
                    return next.fileOrder();
                }
            });
        }
    }

    /** Whether it leaves out rows that meet the statement's own conditions. */
    boolean isPartial() {
        return !range.equals(Filter.all()) || !checks.isEmpty();
    }

    /** The rows that either takes. */
    public Narrowing or(Narrowing other) {
        return new Narrowing(
                Filter.or(List.of(range, other.range)),
                candidates == null || other.candidates == null
                        ? null
                        : new Candidates(
                                candidates.rows().plus(other.candidates.rows()),
                                Math.min(candidates.below(), other.candidates.below())),
                RawSql.format("(%s OR %s)", hot, other.hot),
                Stream.concat(checks.stream(), other.checks.stream()).toList());
    }
}
