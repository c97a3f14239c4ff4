package io.coldgate.gateway.view;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.plan.view.AdditivePlan;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.PlainLiterals;
import io.coldgate.plan.view.ViewPlan;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The current result of a view's query for some keys, in a temporary table. MySQL compares it with the view's table, so
 * keys are equal when their collation says so, and NULL is a key like any other. In SQL its alias is {@code s}, and
 * that of the view's table is {@code v}.
 */
final class RecomputedRows {
    /** The gateway's answer to a statement that would hand MySQL too many archived rows. */
    static final int TOO_LARGE = 1104;

    private static final String TABLE = CatalogTables.PREFIX + "fresh";

    /** The gateway's error for a statement that has repeatedly lost a race with a job, among others. */
    private static final int TRY_AGAIN = 1105;

    private static final int ATTEMPTS = 3;

    private final ViewConnections connections;
    private final DbConnection db;
    private final ViewPlan plan;
    private final String columns;
    private final String sameKey;

    RecomputedRows(ViewConnections connections, ViewPlan plan) {
        this.connections = connections;
        this.db = connections.direct();
        this.plan = plan;
        this.columns = ViewTable.list(plan.columns(), "");
        this.sameKey = plan.key().stream()
                .map(column -> "v.%1$s <=> s.%1$s".formatted(column.sql()))
                .collect(joining(" AND "));
        ViewTable.createTemporary(
                db, TABLE, plan.columns(), column -> false, ", KEY (" + ViewTable.list(plan.key(), "") + ")");
    }

    void load(KeyScope scope) {
        for (int attempt = 1; ; attempt++) {
            try {
                copy(plan.select(scope));
                break;
            } catch (DatabaseException e) {
                if (e.code() != TRY_AGAIN || attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
        String key = ViewTable.list(plan.key(), "");
        db.stream("SELECT " + key + " FROM " + TABLE + " GROUP BY " + key + " HAVING COUNT(*) > 1 LIMIT 1", row -> {
            throw new ColdgateException("its query gives several rows for the key ("
                    + String.join(", ", literals(row, plan.key(), i -> i + 1))
                    + "); add columns to `key`, or correct the rows");
        });
    }

    private void copy(String query) {
        fill(sink -> read(connections.gateway(), query, sink));
    }

    /** Takes the query's result over inserted rows alone. Returns how many keys it has. */
    int load(InsertedRows inserted) {
        // INSERT ... SELECT would turn the query's warnings into errors.
        List<List<String>> totals = new ArrayList<>();
        read(db, inserted.query(), totals::add);
        fill(totals::forEach);
        return totals.size();
    }

    private void read(DbConnection from, String query, Consumer<List<String>> sink) {
        int[] positions = plan.resultPositions();
        from.stream(query, row -> sink.accept(literals(row, plan.columns(), i -> positions[i])));
    }

    private void fill(Consumer<Consumer<List<String>>> rows) {
        db.update("TRUNCATE TABLE " + TABLE);
        connections.insert("INSERT INTO " + TABLE + " (" + columns + ")", rows);
    }

    private static List<String> literals(ResultSet row, List<Column> columns, IntUnaryOperator position)
            throws SQLException {
        List<String> literals = new ArrayList<>(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            literals.add(PlainLiterals.of(columns.get(i).type(), row.getBytes(position.applyAsInt(i))));
        }
        return literals;
    }

    /** Takes the table's own rows in place of the query's, for the keys that a condition on {@code v} finds. */
    void yieldTo(TableName table, KeyScope scope, String condition) {
        db.update("DELETE v FROM " + TABLE + " AS v WHERE " + condition);
        db.update("INSERT INTO " + TABLE + " (" + columns + ") SELECT " + columns + " FROM " + table.sql()
                + " AS v WHERE " + scope.on("v") + " AND " + condition);
    }

    /** Makes the table's rows in the scope equal to these. Returns how many differed. */
    long writeTo(TableName table, KeyScope scope) {
        String update = "UPDATE " + pairs(table) + " SET "
                + plan.columns().stream()
                        .map(column -> "v.%1$s = s.%1$s".formatted(column.sql()))
                        .collect(joining(", "))
                + " WHERE ";
        long differed = db.update("DELETE v" + extra(table, scope)) + db.update(update + differIn(compared()));
        List<Column> spelled = plan.key().stream()
                .filter(column -> !compared().contains(column) && column.type().family() == TypeFamily.TEXT)
                .toList();
        if (!spelled.isEmpty()) {
            db.update(update + differIn(spelled));
        }
        return differed + insertMissing(table);
    }

    /** Combines these rows with the table's. Returns how many keys they have. */
    long addTo(TableName table, AdditivePlan additive) {
        return db.update("UPDATE " + pairs(table) + " SET " + additive.assignments()) + insertMissing(table);
    }

    private long insertMissing(TableName table) {
        return db.update("INSERT INTO " + table.sql() + " (" + columns + ") SELECT " + columns + missing(table));
    }

    /**
     * The columns to compare. A group's key may be spelled as in any of its rows, so another spelling is no difference.
     */
    private List<Column> compared() {
        return plan.columns().stream()
                .filter(column -> !(plan.foldsRows() && plan.key().contains(column)))
                .toList();
    }

    private static String differIn(List<Column> columns) {
        return columns.stream()
                .map(column -> column.type().family().hasCollation()
                        ? "CAST(v.%1$s AS BINARY) <=> CAST(s.%1$s AS BINARY) AND ".formatted(column.sql())
                        : "v.%1$s <=> s.%1$s AND ".formatted(column.sql()))
                .collect(joining("", "NOT (", "TRUE)"));
    }

    private String pairs(TableName table) {
        return TABLE + " AS s STRAIGHT_JOIN " + table.sql() + " AS v ON " + sameKey;
    }

    private String extra(TableName table, KeyScope scope) {
        return " FROM " + table.sql() + " AS v WHERE " + scope.on("v") + " AND NOT EXISTS (SELECT 1 FROM " + TABLE
                + " AS s WHERE " + sameKey + ")";
    }

    private String missing(TableName table) {
        return " FROM " + TABLE + " AS s WHERE NOT EXISTS (SELECT 1 FROM " + table.sql() + " AS v WHERE " + sameKey
                + ")";
    }

    /** The rows that {@link #writeTo} would count. */
    List<Difference> differencesFrom(TableName table, KeyScope scope) {
        int width = plan.columns().size();
        List<Difference> found = new ArrayList<>();
        db.stream(
                "SELECT " + values("s.") + missing(table),
                row -> found.add(difference(Difference.Problem.MISSING, parse(row, 0), null)));
        db.stream(
                "SELECT " + values("v.") + extra(table, scope),
                row -> found.add(difference(Difference.Problem.EXTRA, null, parse(row, 0))));
        db.stream(
                "SELECT " + values("s.") + ", " + values("v.") + " FROM " + pairs(table) + " WHERE "
                        + differIn(compared()),
                row -> found.add(difference(Difference.Problem.CHANGED, parse(row, 0), parse(row, width))));
        return found;
    }

    private String values(String qualifier) {
        return plan.columns().stream()
                .map(column -> Values.readExpression(column.type(), qualifier + column.sql()))
                .collect(joining(", "));
    }

    private @Nullable Object[] parse(ResultSet row, int skipped) throws SQLException {
        @Nullable Object[] values = new Object[plan.columns().size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = Values.parse(plan.columns().get(i).type(), row.getBytes(skipped + i + 1));
        }
        return values;
    }

    private Difference difference(
            Difference.Problem problem, @Nullable Object @Nullable [] fresh, @Nullable Object @Nullable [] stored) {
        RowHasher hasher =
                new RowHasher(plan.columns().stream().map(Column::type).toList());
        @Nullable Object[] either = fresh != null ? fresh : requireNonNull(stored);
        String key = plan.key().stream()
                .map(column -> Values.display(column.type(), either[column.position()]))
                .collect(joining(", "));
        return new Difference(
                problem,
                null,
                key,
                fresh == null ? null : hasher.hash(fresh),
                stored == null ? null : hasher.hash(stored),
                null);
    }
}
