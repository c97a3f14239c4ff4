package io.coldgate.execution.stage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.coldgate.core.value.ColumnType;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Hands rows to the client's session as JSON, for {@code JSON_TABLE} to read. That needs no privilege, and works in a
 * read-only transaction and on a replica. Whatever is too large for the statement waits in user variables.
 */
public final class JsonTableRows {
    /** What one statement may hand over in all. */
    public static final class Budget {
        private final long limitBytes;
        private long usedBytes;

        public Budget(long limitBytes) {
            this.limitBytes = limitBytes;
        }
    }

    private static final JsonFactory JSON = new JsonFactory();
    private static final int CHUNK_BYTES = 4 << 20;
    private static final int LEAST_CHUNK_BYTES = 512 << 10;

    /** A chunk is in the heap this many times over on its way to the server. */
    private static final long COPIES = 7;

    private static final int IN_STATEMENT_BYTES = 16 << 10;

    private final StatementContext context;
    private final List<JsonTableColumn> columns = new ArrayList<>();
    private final Budget budget;
    private final Supplier<SqlError> overBudget;
    private final String subject;
    private final long maxChunkBytes;
    private final List<String> documents = new ArrayList<>();
    private final MemoryReservation.Hold heap;
    private ByteArrayOutputStream chunk = new ByteArrayOutputStream();
    private ByteArrayOutputStream row = new ByteArrayOutputStream();
    private @Nullable JsonGenerator json;
    private long count;

    /**
     * @param subject what the rows are, for messages
     * @param narrowBy what a condition could narrow them by
     */
    public JsonTableRows(
            StatementContext context, List<ColumnType> types, Budget budget, String subject, String narrowBy) {
        this.context = context;
        this.heap = context.memory().hold();
        this.budget = budget;
        this.subject = subject;
        this.overBudget = () -> Refusal.STAGE_BUDGET.of(budget.limitBytes >> 20, subject, narrowBy);
        // Base64 takes a third more, and the server wants room for the padding that it might decode.
        this.maxChunkBytes = context.state().maxPacketBytes() * 3 / 4 - 512;
        types.forEach(type -> columns.add(new JsonTableColumn(type, columns.size(), context.state())));
    }

    /** Takes the first values of the row, one for each type. */
    public void add(@Nullable Object[] values) {
        row.reset();
        try {
            if (json == null) {
                json = JSON.createGenerator(row).setRootValueSeparator(null);
            }
            json.writeStartArray();
            for (int i = 0; i < columns.size(); i++) {
                columns.get(i).write(json, values[i]);
            }
            json.writeEndArray();
            json.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        budget.usedBytes += row.size() + 1L;
        if (budget.usedBytes > budget.limitBytes) {
            throw overBudget.get();
        }
        if (row.size() > maxChunkBytes) {
            throw Refusal.ROW_SIZE.of(subject);
        }
        long size = (long) chunk.size() + row.size();
        if (size > Math.min(CHUNK_BYTES, maxChunkBytes) || !heap.spare(COPIES * size, COPIES * LEAST_CHUNK_BYTES)) {
            if (chunk.size() > 0) {
                flush();
            }
            heap.set(COPIES * row.size());
        }
        chunk.write(chunk.size() == 0 ? '[' : ',');
        chunk.writeBytes(row.toByteArray());
        count++;
    }

    private void flush() {
        chunk.writeBytes((chunk.size() == 0 ? "[]" : "]").getBytes(US_ASCII));
        String document =
                "CONVERT(FROM_BASE64('" + Base64.getEncoder().encodeToString(chunk.toByteArray()) + "') USING utf8mb4)";
        if (chunk.size() > Math.min(IN_STATEMENT_BYTES, maxChunkBytes / 8)) {
            context.checkWanted();
            String variable = context.overrides().freshVariable();
            context.overrides().set(variable, document, "NULL");
            document = variable;
        }
        documents.add(document);
        chunk.reset();
    }

    public long count() {
        return count;
    }

    /** A query for all the rows under these column names. */
    public RawSql select(List<String> names) {
        return RawSql.join(" UNION ALL ", branches(names, RawSql.EMPTY, List.of()));
    }

    /**
     * Queries that together give all the rows.
     *
     * @param names of the first columns; later ones are {@code j.c<index>} to the conditions
     * @param guard SQL that is evaluated before any row is read, or empty
     */
    List<RawSql> branches(List<String> names, RawSql guard, List<RawSql> conditions) {
        if (chunk.size() > 0 || documents.isEmpty()) {
            flush();
        }
        chunk = new ByteArrayOutputStream();
        row = new ByteArrayOutputStream();
        json = null;
        heap.close();
        RawSql list = IntStream.range(0, names.size())
                .mapToObj(i -> RawSql.format(
                        "%s AS %s",
                        columns.get(i).expression(), context.dialect().name(names.get(i))))
                .collect(RawSql.joining(", "));
        RawSql rest = RawSql.format(
                "%s%s%s",
                columns.stream()
                        .map(JsonTableColumn::definition)
                        .collect(joining(", ", ", _ascii'$[*]' COLUMNS (", ")) AS j")),
                columns.stream().map(JsonTableColumn::join).collect(joining()),
                conditions.isEmpty() ? RawSql.EMPTY : RawSql.format(" WHERE %s", RawSql.join(" AND ", conditions)));
        // In a WHERE clause the optimizer could skip the guard, on finding that no row would pass anyway.
        return IntStream.range(0, documents.size())
                .mapToObj(i -> i > 0 || guard.isEmpty()
                        ? RawSql.format("JSON_TABLE(%s", documents.get(i))
                        : RawSql.format(
                                "(SELECT %s AS ok) AS g JOIN JSON_TABLE(IF(g.ok, %s, NULL)", guard, documents.get(i)))
                .map(from -> RawSql.format("SELECT %s FROM %s%s", list, from, rest))
                .toList();
    }

    JsonTableColumn column(int index) {
        return columns.get(index);
    }
}
