package io.coldgate.execution.page;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.page.FirstRows;
import io.coldgate.plan.page.KeyRanges;
import io.coldgate.plan.page.PageKey;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets MySQL answer a statement from its own rows, in one command, on condition that enough of them sort before every
 * archived row. The condition is part of the statement, so it holds in that statement's snapshot, and needs no fence.
 */
final class HotFirstRead {
    /** A longer page is not held back to be counted. The server counts its rows instead, which reads them twice. */
    private static final long MAX_HELD_ROWS = 500;

    private static final long MAX_HELD_BYTES = 1 << 20;

    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final QueryContext query;
    private final List<FirstRows> blocks;

    HotFirstRead(StatementContext context, CatalogSnapshot catalog, QueryContext query, List<FirstRows> blocks) {
        this.context = context;
        this.catalog = catalog;
        this.query = query;
        this.blocks = blocks;
    }

    /** Returns false, having sent nothing, unless the hot rows alone give the answer. */
    boolean run(Supplier<ResultSink> sink) {
        QueryBlock root = query.structure().root().only();
        if (root == null || !root.select().tail().isPlain() || !coversEveryArchive()) {
            return false;
        }
        List<RawSql> conditions = new ArrayList<>();
        for (FirstRows block : blocks) {
            RawSql condition = aheadOfArchive(block);
            if (condition == null) {
                return false;
            }
            conditions.add(condition);
        }
        query.archives().keySet().forEach(table -> new GuardReader(context, handleOf(table)).shieldFromDirtyReads());
        ResultSink client = sink.get();
        FirstRows page = blocks.get(0);
        if (blocks.size() == 1
                && page.block().equals(root)
                && page.kind() != FirstRows.Kind.EXTREME
                && page.limit().count() <= MAX_HELD_ROWS) {
            Edits edits = new Edits(query.sql());
            root.restrict(edits, conditions.get(0));
            Attempt attempt = attempt(edits.render(), page.limit().count(), client);
            if (attempt != Attempt.TOO_LARGE) {
                return attempt == Attempt.SENT;
            }
        }
        // The statement gives no row unless all its blocks are full. An empty result thus proves nothing.
        Edits edits = new Edits(query.sql());
        root.restrictResult(
                edits,
                IntStream.range(0, blocks.size())
                        .mapToObj(i -> blocks.get(i).isFull(new Edits(query.sql()), conditions.get(i), true))
                        .collect(RawSql.joining(" AND ")));
        return attempt(edits.render(), 1, client) == Attempt.SENT;
    }

    private boolean coversEveryArchive() {
        return query.archives().keySet().stream()
                .allMatch(table -> !handleOf(table).isSimulated()
                        && blocks.stream()
                                .anyMatch(block -> block.table().equals(table)
                                        || block.followers().containsKey(table)));
    }

    private ArchiveHandle handleOf(TableRef table) {
        return catalog.handleOf(query.archive(table));
    }

    /** SQL for the block's rows that sort before all that archived rows can give it. Null if none can be named. */
    private @Nullable RawSql aheadOfArchive(FirstRows block) {
        if (block.keys().isEmpty()) {
            return block.kind() == FirstRows.Kind.ANY ? RawSql.of("TRUE") : null;
        }
        PageKey key = block.keys().get(0);
        // The ranges of text hold its weights, which no literal names.
        if (!(key.order() instanceof ValueOrder.Natural) || key.column().type().family() == TypeFamily.TEXT) {
            return null;
        }
        Map<TableRef, Column> columns = new LinkedHashMap<>();
        for (TableRef follower : block.followers().keySet()) {
            PageKey theirs = block.firstKeyOf(follower);
            if (theirs == null) {
                return null;
            }
            columns.put(follower, theirs.column());
        }
        columns.put(block.table(), key.column());
        ValueRange archived = ValueRange.EMPTY;
        List<RawSql> conditions = new ArrayList<>();
        for (Map.Entry<TableRef, Column> each : columns.entrySet()) {
            ArchivedRange range = ArchivedRange.of(handleOf(each.getKey()), each.getValue(), key.order());
            archived = archived.union(range.values(), key.order());
            conditions.add(context.dialect().encode(range.guard()));
        }
        Object first = key.descending() ? archived.max() : archived.min();
        boolean extreme = block.kind() == FirstRows.Kind.EXTREME;
        if (first == null
                || KeyRanges.isOffCalendar(key.column().type(), first)
                || (archived.hasNulls() && !key.descending() && !extreme)) {
            return null;
        }
        Filter ahead = Filter.and(List.of(KeyRanges.before(List.of(key), new Object[] {first}), block.counted()));
        conditions.add(KeyRanges.sql(ahead, block::nameOf, context.state().zone()));
        return RawSql.join(" AND ", conditions);
    }

    private enum Attempt {
        SENT,
        SHORT,
        TOO_LARGE
    }

    /** Runs the statement, and sends its result if that has at least this many rows. */
    private Attempt attempt(RawSql sql, long rows, ResultSink client) {
        List<byte[][]> held = new ArrayList<>();
        try (MemoryReservation.Hold heap = context.memory().hold();
                Reply reply = context.answer(sql)) {
            for (long bytes = 0; held.size() < rows; ) {
                if (bytes > MAX_HELD_BYTES) {
                    return Attempt.TOO_LARGE;
                }
                heap.set(bytes);
                byte[][] row = reply.nextRow();
                if (row == null) {
                    return Attempt.SHORT;
                }
                held.add(row);
                bytes += Values.heapBytes(row);
            }
            client.columns(reply.columns());
            held.forEach(client::row);
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                client.row(row);
            }
            client.end(reply.completion());
            return Attempt.SENT;
        } catch (SqlError e) {
            // If the error is the statement's own, the next way to answer it will meet it too.
            if (e.fatal() || held.size() == rows) {
                throw e;
            }
            LoggerFactory.getLogger(HotFirstRead.class)
                    .debug("asking for hot rows first failed with error {}", e.code());
            return Attempt.SHORT;
        }
    }
}
