package io.coldgate.jobs.load;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.jobs.load.convert.FieldMapping;
import io.coldgate.jobs.load.convert.FileRow;
import io.coldgate.jobs.load.convert.FileSlice;
import io.coldgate.jobs.load.convert.LoadTable;
import io.coldgate.jobs.load.convert.RowErrorClassifier;
import io.coldgate.jobs.load.convert.ServerConverter;
import io.coldgate.jobs.load.input.BadRow;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores rows of one slice in MySQL, as if one by one and in order. */
public final class HotRowWriter {
    private static final int BATCH_ROWS = 2000;

    private final ServerConverter bench;
    private final DbConnection db;
    private final FieldMapping mapping;
    private final LoadTable target;
    private final List<Column> columns;
    private final List<FileRow> rows;
    private final Map<FileRow, DatabaseException> invalid = new HashMap<>();

    /** For a record, the one before it with the same key. */
    private final Map<Integer, Integer> earlier = new HashMap<>();

    private String staged = "";

    public HotRowWriter(ServerConverter bench, FieldMapping mapping, List<FileRow> rows) {
        this.bench = bench;
        this.db = bench.db();
        this.mapping = mapping;
        this.target = mapping.target();
        this.rows = rows;
        Column counted = target.autoIncrementColumn();
        this.columns = Stream.concat(mapping.given().stream(), Stream.ofNullable(counted))
                .distinct()
                .toList();
    }

    /** Adds rows that are all new and good. False if they are not, and the transaction must then be rolled back. */
    public boolean insert() {
        try {
            insert(null);
            return true;
        } catch (DatabaseException e) {
            if (!RowErrorClassifier.concernsRow(e)) {
                throw e;
            }
            return false;
        }
    }

    private void insert(RowErrorClassifier.@Nullable Listener listener) {
        RowErrorClassifier.insert(
                db,
                into() + " VALUES ",
                rows,
                (sql, row) -> {
                    for (int i = 0; i < columns.size(); i++) {
                        target.append(
                                i == 0 ? sql : sql.append(','),
                                columns.get(i),
                                row.values()[columns.get(i).position()]);
                    }
                },
                listener);
    }

    private String into() {
        return columns.stream()
                .map(Column::sql)
                .collect(joining(
                        ", ", "INSERT /* coldgate load */ INTO " + target.name().sql() + " (", ")"));
    }

    /** Comes before {@link #upsert}, and outside its transaction. */
    public void stage() {
        if (!mapping.keyed() || rows.isEmpty()) {
            return;
        }
        staged = bench.fieldsTable();
        bench.fill(staged, columns, rows, invalid::put);
        String key = target.key().stream().map(Column::sql).collect(joining(", "));
        db.stream(
                "SELECT * FROM (SELECT %1$s, LAG(%1$s) OVER (PARTITION BY %2$s ORDER BY %1$s) AS earlier FROM %3$s WHERE %4$s) AS pairs WHERE earlier IS NOT NULL"
                        .formatted(ServerConverter.NUMBER, key, staged, each(target.key(), "%s IS NOT NULL", " AND ")),
                pair -> earlier.put(pair.getInt(1), pair.getInt(2)));
    }

    private static String each(List<Column> some, String pattern, String between) {
        return some.stream().map(column -> pattern.replace("%s", column.sql())).collect(joining(between));
    }

    /**
     * Updates the rows whose key is stored, and adds the others. Returns how many left a newer stored row as it was.
     *
     * @param slice gives the slice with its text, for the message about a bad row
     */
    public long upsert(Supplier<FileSlice> slice, Consumer<BadRow> bad) {
        RowErrorClassifier.Listener listener =
                (row, reason) -> bad.accept(RowErrorClassifier.describe(slice.get(), row, reason));
        if (staged.isEmpty()) {
            insert(listener);
            return 0;
        }
        AtomicLong kept = new AtomicLong();
        for (int from = 0, to = 0; from < rows.size(); from = to) {
            DatabaseException refusal = invalid.get(rows.get(to++));
            if (refusal != null) {
                listener.refused(rows.get(from), refusal);
                continue;
            }
            int first = rows.get(from).record();
            while (to < rows.size()
                    && to - from < BATCH_ROWS
                    && !invalid.containsKey(rows.get(to))
                    && earlier.getOrDefault(rows.get(to).record(), -1) < first) {
                to++;
            }
            RowErrorClassifier.isolate(rows.subList(from, to), some -> kept.addAndGet(merge(some)), listener);
        }
        return kept.get();
    }

    /**
     * Not ON DUPLICATE KEY UPDATE, which would change a row that shares only some other unique key, and wants a value for
     * every NOT NULL column.
     */
    private long merge(List<FileRow> some) {
        String range = " WHERE s." + ServerConverter.NUMBER + " BETWEEN "
                + some.get(0).record() + " AND " + some.get(some.size() - 1).record();
        String stored = target.name().sql() + " AS t ON " + each(target.key(), "t.%s = s.%s", " AND ");
        String absent = "t." + target.key().get(0).sql() + " IS NULL";
        Column version = mapping.version();
        String newer = version == null ? "TRUE" : each(List.of(version), "IFNULL(s.%s > t.%s, s.%s IS NOT NULL)", "");
        String both = " FROM " + staged + " AS s LEFT JOIN " + stored + range;
        long[] counts = db.list(
                        "SELECT SUM(" + absent + "), SUM(NOT (" + absent + ") AND " + newer + ")" + both
                                + " FOR UPDATE",
                        row -> new long[] {row.getLong(1), row.getLong(2)})
                .get(0);
        db.update("SAVEPOINT batch");
        try {
            if (counts[1] > 0) {
                // Another spelling of a text key is a correction too, as it is in the archive.
                List<Column> assigned = mapping.given().stream()
                        .filter(column -> !target.key().contains(column)
                                || column.type().family().hasCollation())
                        .toList();
                if (!assigned.isEmpty()) {
                    db.update("UPDATE /* coldgate load */ " + staged + " AS s STRAIGHT_JOIN " + stored + " SET "
                            + each(assigned, "t.%s = s.%s", ", ") + range + " AND " + newer);
                }
            }
            if (counts[0] > 0) {
                db.update(into() + " SELECT " + each(columns, "s.%s", ", ") + both + " AND " + absent + " ORDER BY s."
                        + ServerConverter.NUMBER);
            }
        } catch (DatabaseException e) {
            if (RowErrorClassifier.concernsRow(e)) {
                db.update("ROLLBACK TO SAVEPOINT batch");
            }
            throw e;
        }
        return some.size() - counts[0] - counts[1];
    }
}
