package io.coldgate.execution.page;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.filter.Filter;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.Narrowing;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.page.FirstRows;
import io.coldgate.plan.page.KeyRanges;
import io.coldgate.plan.page.PageKey;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Query.LimitClause;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Chooses the rows that one block gets in each round, and remembers those that its offset has skipped. */
final class BatchedBlock {
    private final FirstRows block;
    private final BatchFinder finder;
    private final StatementContext context;
    private final boolean inSnapshot;
    /** The rows that have not been skipped. */
    private Filter remaining = Filter.all();

    private @Nullable Object[] start = {};
    private long skipped;
    /** How many of the block's rows one row of the table gives, as far as is known. */
    private double fanOut = 1;

    /** @param inSnapshot whether all queries share one, so that the rows of a batch are known before the statement runs */
    BatchedBlock(FirstRows block, BatchFinder finder, StatementContext context, boolean inSnapshot) {
        this.inSnapshot = inSnapshot;
        this.block = block;
        this.finder = finder;
        this.context = context;
    }

    long skipped() {
        return skipped;
    }

    /** What is left of the block's offset. */
    long offset() {
        return block.limit().offset() - skipped;
    }

    void lowerOffset(Edits edits) {
        if (skipped > 0) {
            LimitClause limit = Objects.requireNonNull(block.block().select().limit());
            edits.replace(Objects.requireNonNull(limit.offset()), RawSql.format("%s", offset()));
        }
    }

    /**
     * Tries to skip the rows up to the offset by counting them. The counts and the statement must share a snapshot.
     *
     * @param counter gives how many rows the block makes of some rows of its tables, or null if it cannot tell
     */
    void skip(Function<Map<TableRef, Narrowing>, @Nullable Long> counter) {
        long rows = Math.max(1, (long) (offset() / fanOut));
        BatchFinder.Batch batch = finder.first(rows, remaining);
        @Nullable Object[] place = batch.last();
        if (place == null) {
            fanOut *= 2;
            return;
        }
        Long count =
                counter.apply(narrowings(KeyRanges.before(finder.keys(), place), place, batch.candidates(), List.of()));
        if (count == null) {
            return;
        }
        // Aiming a little short makes it likely that the next count fits.
        fanOut = Math.max(fanOut / 8, 1.02 * count / rows);
        if (count <= offset()) {
            skipped += count;
            remaining = Filter.and(List.of(remaining, KeyRanges.from(finder.keys(), place)));
            start = place;
        }
    }

    /** The rows for a round, which are this many times as many as the block would need if each gave it one. */
    Map<TableRef, Narrowing> nextBatch(long scale) {
        FirstRows rest = block.withLimit(new Limit(offset(), block.limit().count()));
        long needed = rest.limit().end();
        BatchFinder.Batch batch = finder.first((needed + needed / 4 + 8) * scale, remaining);
        @Nullable Object[] last = batch.last();
        if (last == null) {
            return narrowings(block.counted(), new Object[0], batch.candidates(), List.of());
        }
        // The batch of one extreme is joined by those of the others, whose rows must not pass for its own.
        RawSql own = block.kind() == FirstRows.Kind.EXTREME
                ? KeyRanges.sql(
                        Filter.and(List.of(KeyRanges.through(block.keys(), last), block.counted())),
                        block::nameOf,
                        context.state().zone())
                : RawSql.of("TRUE");
        List<Function<Edits, RawSql>> checks = List.of(edits -> rest.isFull(edits, own, false));
        if (block.keys().isEmpty()) {
            RowIdSet first = Objects.requireNonNull(batch.candidates()).rows();
            return Map.of(
                    block.table(),
                    new Narrowing(
                            Filter.all(), new Narrowing.Candidates(first, Long.MAX_VALUE), RawSql.of("FALSE"), checks));
        }
        return narrowings(
                Filter.and(List.of(KeyRanges.through(finder.keys(), last), block.counted())),
                last,
                batch.candidates(),
                checks);
    }

    /** The remaining rows within a range that ends at a place, and the followers' rows that belong to those. */
    private Map<TableRef, Narrowing> narrowings(
            Filter range,
            @Nullable Object[] end,
            Narrowing.@Nullable Candidates candidates,
            List<Function<Edits, RawSql>> checks) {
        Map<TableRef, Narrowing> narrowings = new LinkedHashMap<>();
        Filter rows = Filter.and(List.of(remaining, range));
        narrowings.put(block.table(), new Narrowing(rows, candidates, finder.hotCondition(rows), checks));
        block.followers().forEach((follower, link) -> {
            PageKey key = block.firstKeyOf(follower);
            Filter theirs = key != null
                    ? Filter.and(List.of(KeyRanges.from(List.of(key), start), KeyRanges.through(List.of(key), end)))
                    : inSnapshot ? finder.joinedTo(link, rows, candidates) : Filter.all();
            narrowings.put(
                    follower,
                    new Narrowing(theirs, null, context.dialect().encode(theirs.sql(ZoneOffset.UTC)), List.of()));
        });
        return narrowings;
    }
}
