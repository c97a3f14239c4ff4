package io.coldgate.execution.stage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Values;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.page.KeyRanges;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Has MySQL say which archived rows meet some conditions, a chunk at a time, without putting them in any table. */
public final class ResidualFilter {
    private static final int CHUNK_ROWS = 4096;
    private static final int FIRST_CHUNK_ROWS = 64;
    private static final int CHUNK_HEAP_BYTES = 4 << 20;
    private static final String PLACE = "_coldgate_place";

    private final Supplier<StatementContext> nestedContexts;
    private final ReadSet wanted;
    private final Consumer<@Nullable Object[]> passed;
    private final Consumer<@Nullable Object[]> undecided;
    private final List<@Nullable Object[]> chunk = new ArrayList<>();
    private long heapBytes;
    private int chunkRows = CHUNK_ROWS;
    private boolean keepsWarnings;
    private int warningsWithoutRows = -1;

    /** Rows start with the wanted columns. */
    public ResidualFilter(
            Supplier<StatementContext> nestedContexts,
            ReadSet wanted,
            Consumer<@Nullable Object[]> passed,
            Consumer<@Nullable Object[]> undecided) {
        this.nestedContexts = nestedContexts;
        this.wanted = wanted;
        this.passed = passed;
        this.undecided = undecided;
    }

    /**
     * For a read that may soon have enough rows, so the first chunks are small. A chunk that raises a warning passes
     * whole, so that the statement raises it too.
     */
    public static ResidualFilter forFirstRows(
            Supplier<StatementContext> nestedContexts, ReadSet wanted, Consumer<@Nullable Object[]> passed) {
        ResidualFilter filter = new ResidualFilter(nestedContexts, wanted, passed, passed);
        filter.chunkRows = FIRST_CHUNK_ROWS;
        filter.keepsWarnings = true;
        return filter;
    }

    public void add(@Nullable Object[] row) {
        if (wanted.residual().isEmpty()) {
            passed.accept(row);
        } else if (IntStream.range(0, wanted.columns().size())
                .anyMatch(i -> KeyRanges.isOffCalendar(wanted.columns().get(i).type(), row[i]))) {
            undecided.accept(row);
        } else {
            chunk.add(row);
            heapBytes += Values.heapBytes(row);
            if (chunk.size() == chunkRows || heapBytes > CHUNK_HEAP_BYTES) {
                flush();
            }
        }
    }

    public void flush() {
        if (chunk.isEmpty()) {
            return;
        }
        List<@Nullable Object[]> matching = new ArrayList<>();
        Consumer<@Nullable Object[]> output = passed;
        int warnings = 0;
        try (StatementContext own = nestedContexts.get();
                Reply reply = own.run(query(own, chunk))) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                matching.add(chunk.get(Integer.parseInt(new String(row[0], US_ASCII))));
            }
            warnings = reply.completion().warnings();
        } catch (SqlError e) {
            // The statement's own plan may never evaluate the condition for the row that it fails on.
            if (e.fatal()) {
                throw e;
            }
            matching = chunk;
            output = undecided;
        }
        (keepsWarnings && warnings > 0 && warnings > warningsWithoutRows() ? chunk : matching).forEach(output);
        chunk.clear();
        heapBytes = 0;
        chunkRows = Math.min(CHUNK_ROWS, 4 * chunkRows);
    }

    /** The server warns of some types and constants whatever the rows are. */
    private int warningsWithoutRows() {
        if (warningsWithoutRows < 0) {
            try (StatementContext own = nestedContexts.get()) {
                warningsWithoutRows = own.evaluate(query(own, List.of()), (columns, row) -> {});
            }
        }
        return warningsWithoutRows;
    }

    private RawSql query(StatementContext own, List<@Nullable Object[]> tried) {
        List<Column> columns = wanted.columns();
        JsonTableRows rows = new JsonTableRows(
                own,
                Stream.concat(columns.stream().map(Column::type), Stream.of(ColumnType.of("int")))
                        .toList(),
                new JsonTableRows.Budget(Long.MAX_VALUE),
                wanted.archive().name().toString(),
                "a key");
        for (int place = 0; place < tried.size(); place++) {
            @Nullable Object[] row = Arrays.copyOf(tried.get(place), columns.size() + 1);
            row[columns.size()] = (long) place;
            rows.add(row);
        }
        return rows
                .branches(
                        Stream.concat(columns.stream().map(Column::name), Stream.of(PLACE))
                                .toList(),
                        RawSql.EMPTY,
                        List.of())
                .stream()
                .map(branch -> RawSql.format(
                        "(SELECT CAST(%s AS BINARY) FROM (%s%s) AS %s%s%s)",
                        PLACE,
                        branch,
                        StatementContext.NO_LIMIT,
                        own.dialect().name(wanted.alias()),
                        wanted.residual().stream().collect(RawSql.joining(") AND (", " WHERE (", ")")),
                        StatementContext.NO_LIMIT))
                .collect(RawSql.joining(" UNION ALL ", "", StatementContext.NO_LIMIT));
    }
}
