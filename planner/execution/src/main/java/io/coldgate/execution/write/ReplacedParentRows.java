package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.lexer.RawSql;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a parent table that REPLACE deletes, or that ON DUPLICATE KEY UPDATE may rekey.
 *
 * <p>Below REPEATABLE READ, a further row can get one of the statement's keys before the statement runs. The session
 * cannot see that row afterwards, but Coldgate's own connection can until the transaction commits.
 */
final class ReplacedParentRows implements ForeignKeyChildren.Parents {
    private final Shard shard;
    private final StatementContext context;
    private final PhantomCheck phantoms;
    private final InsertKeyValues insertKeys;
    private final LiveTable table;
    /** By referenced columns, their values in the committed rows that had one of the keys beforehand. */
    private final Map<List<Column>, Set<Tuple>> followed = new HashMap<>();

    ReplacedParentRows(
            Shard shard, StatementContext context, PhantomCheck phantoms, InsertKeyValues insertKeys, LiveTable table) {
        this.shard = shard;
        this.context = context;
        this.phantoms = phantoms;
        this.insertKeys = insertKeys;
        this.table = table;
    }

    @Override
    public @Nullable RawSql select(List<String> names) {
        Filter holders = keyHolders();
        if (holders.equals(Filter.all()) || needsOffset(holders.columns())) {
            return null;
        }
        String condition = holders.sql(context.state().zoneOrUtc());
        if (phantoms.arePossible()) {
            List<Column> columns =
                    names.stream().flatMap(name -> table.column(name).stream()).toList();
            Map<Tuple, List<Object>> before =
                    columns.size() < names.size() || needsOffset(columns.stream()) ? null : committed(holders, columns);
            if (before == null) {
                return phantoms.giveUp();
            }
            followed.put(columns, before.keySet());
            // These rows are not locked yet, so they are followed even if they have since lost their key.
            condition += before.isEmpty()
                    ? ""
                    : " OR "
                            + RowInserts.anyOf(
                                    columns,
                                    List.copyOf(before.values()),
                                    context.state().zoneOrUtc());
        }
        return context.dialect()
                .encode(IntStream.range(0, names.size())
                                .mapToObj(i -> Sql.name(names.get(i)) + " AS _coldgate_" + i)
                                .collect(joining(", ", "SELECT ", " FROM "))
                        + table.name().sql() + " WHERE " + condition + " FOR UPDATE");
    }

    /** After the statement: whether the children were followed of every row that it can have replaced or updated. */
    boolean wereAllFollowed() {
        return followed.entrySet().stream().allMatch(known -> {
            Map<Tuple, List<Object>> now = committed(keyHolders(), known.getKey());
            return now != null && known.getValue().containsAll(now.keySet());
        });
    }

    private Filter keyHolders() {
        return Filter.or(insertKeys.inserted(table).stream()
                .map(key -> key.matcher().filter())
                .toList());
    }

    /** Whether a literal for one of the columns would depend on a time zone whose offset can change. */
    private boolean needsOffset(Stream<Column> columns) {
        return context.state().zone() == null
                && columns.anyMatch(column -> column.type().family() == TypeFamily.TIMESTAMP);
    }

    /** Null if there are too many. */
    private @Nullable Map<Tuple, List<Object>> committed(Filter holders, List<Column> columns) {
        String query = columns.stream()
                        .map(column -> column.readExpression() + " AS _coldgate_value")
                        .collect(joining(", ", "SELECT ", " FROM "))
                + table.name().sql() + " WHERE (" + holders.sql(ZoneOffset.UTC) + ")"
                + columns.stream()
                        .map(column -> " AND " + column.sql() + " IS NOT NULL")
                        .collect(joining())
                + " LIMIT " + (LockingProbes.MAX_ROWS + 1);
        List<List<Object>> rows = shard.server().call(db -> {
            db.update("SET time_zone = '+00:00'");
            try {
                return db.list(query, row -> {
                    List<Object> values = new ArrayList<>();
                    for (Column column : columns) {
                        values.add(requireNonNull(Values.parse(column.type(), row.getBytes(values.size() + 1))));
                    }
                    return values;
                });
            } finally {
                db.update("SET time_zone = DEFAULT");
            }
        });
        Map<Tuple, List<Object>> byValue = new HashMap<>();
        rows.forEach(values -> byValue.put(new Tuple(values.toArray()), values));
        return rows.size() > LockingProbes.MAX_ROWS ? null : byValue;
    }
}
