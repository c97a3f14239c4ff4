package io.coldgate.gateway.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.plan.view.ViewPlan;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The table that holds a view's rows. It is built under a hidden name, and takes the view's once it is complete. Its
 * comment tells which view and definition it was made for, as a copy of the table has that comment too.
 */
final class ViewTable {
    /** In the DDL that the binlog's reader is to pass over. */
    static final String OWN_DDL = "/* coldgate view */";

    private final ViewPlan plan;
    private final TableName name;
    private final TableName beside;
    private final TableName replaced;
    private final String mark;
    private final String body;
    private final String fingerprint;

    ViewTable(ViewPlan plan) {
        this.plan = plan;
        this.name = plan.settings().name();
        this.beside = new TableName(name.schema(), CatalogTables.PREFIX + "new_" + hash(name.name()));
        this.replaced = new TableName(name.schema(), CatalogTables.PREFIX + "old_" + hash(name.name()));
        this.mark = "Maintained by Coldgate, view " + hash(name.sql()) + ", definition ";
        // A primary key cannot hold NULL, and a TIMESTAMP that cannot is given defaults that change it.
        boolean primary = plan.key().stream()
                .noneMatch(column -> column.nullable() || column.type().family() == TypeFamily.TIMESTAMP);
        this.body = plan.columns().stream()
                        .map(column -> definition(column, primary && plan.key().contains(column)))
                        .collect(joining(", "))
                + (primary
                        ? ", PRIMARY KEY ("
                        : ", " + ViewConnection.ROW_ID_TYPE + " INVISIBLE PRIMARY KEY, UNIQUE KEY (")
                + list(plan.key(), "") + ")"
                + plan.furtherIndexes().stream()
                        .map(index -> ", KEY (" + list(index, "") + ")")
                        .collect(joining());
        this.fingerprint = hash(plan.text() + "\0" + body);
    }

    static String hash(String text) {
        return HexFormat.of().toHexDigits(RowHasher.hashBytes(text.getBytes(UTF_8)));
    }

    private static String definition(Column column, boolean required) {
        return column.sql() + " " + column.type().declared()
                + (column.type().collation() == null
                        ? ""
                        : " COLLATE " + column.type().collation())
                + (required ? " NOT NULL" : " NULL");
    }

    /**
     * A table of the session's own with these columns. {@code more} follows them.
     *
     * @param required which are NOT NULL
     */
    static void createTemporary(
            DbConnection db, String table, List<Column> columns, Predicate<Column> required, String more) {
        db.update("CREATE TEMPORARY TABLE " + table + " ("
                + columns.stream()
                        .map(column -> definition(column, required.test(column)))
                        .collect(joining(", ")) + ", "
                + ViewConnection.ROW_ID_TYPE + " PRIMARY KEY" + more + ") ENGINE = InnoDB");
    }

    /** @param qualifier ends with its dot, or is empty */
    static String list(List<Column> columns, String qualifier) {
        return columns.stream().map(column -> qualifier + column.sql()).collect(joining(", "));
    }

    String fingerprint() {
        return fingerprint;
    }

    private static Optional<String> comment(DbConnection db, TableName table) {
        return db
                .strings(
                        "SELECT TABLE_COMMENT FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        table.schema(),
                        table.name())
                .stream()
                .findFirst();
    }

    /** Refuses to replace a table that Coldgate has not made. Returns whether there is one. */
    boolean requireOwn(DbConnection db) {
        Optional<String> comment = comment(db, name);
        if (comment.isPresent() && !comment.get().startsWith(mark)) {
            throw plan.settings()
                    .refusal(
                            "a table of that name exists, and Coldgate has not made it; drop it, or give the view another name");
        }
        return comment.isPresent();
    }

    /** Keeps any other table from taking the target's name until the transaction ends, and throws if one has. */
    void pin(DbConnection db, TableName target) {
        db.strings("SELECT 1 FROM " + target.sql() + " LIMIT 0");
        if (!comment(db, target).equals(Optional.of(mark + fingerprint))) {
            throw new ColdgateException("another table has taken the name " + target);
        }
    }

    /** Refuses a table that the server cannot make, such as one whose key is too long. */
    void requirePossible(DbConnection db) {
        String scratch = CatalogTables.PREFIX + "trial";
        try {
            db.update("CREATE TEMPORARY TABLE " + scratch + " (" + body + ") ENGINE = InnoDB");
        } catch (DatabaseException e) {
            throw ViewConnection.refusalUnlessPassing(plan.settings(), e);
        }
        db.update("DROP TEMPORARY TABLE " + scratch);
    }

    /** Whether the view's name is that of a complete table for this definition. */
    boolean isBuilt(DbConnection db) {
        return fits(db, name);
    }

    private boolean fits(DbConnection db, TableName table) {
        Function<List<Column>, List<String>> shape = columns ->
                columns.stream().map(column -> definition(column, false)).toList();
        return comment(db, table).equals(Optional.of(mark + fingerprint))
                && shape.apply(ViewConnection.columnsOf(db, table.sql())).equals(shape.apply(plan.columns()));
    }

    /**
     * Returns the table to write to.
     *
     * @param emptying runs before an empty one is made
     */
    TableName prepare(DbConnection db, Runnable emptying) {
        requireOwn(db);
        drop(db, replaced);
        if (isBuilt(db)) {
            drop(db, beside);
            return name;
        }
        if (comment(db, name).equals(Optional.of(mark + fingerprint))) {
            throw new ColdgateException("the columns of " + name
                    + " have been altered; undo that, or drop the table to have it built again");
        }
        if (!fits(db, beside)) {
            emptying.run();
            drop(db, beside);
            db.update("CREATE " + OWN_DDL + " TABLE " + beside.sql() + " (" + body + ") ENGINE = InnoDB COMMENT = '"
                    + mark + fingerprint + "'");
        }
        return beside;
    }

    /** Readers see the old table or the new one. */
    TableName swapIn(DbConnection db) {
        for (ServerObjects.ForeignKey key : ServerObjects.foreignKeys(db)) {
            if (key.parent().equals(name)) {
                throw new ColdgateException("foreign key " + key.name() + " of " + key.child()
                        + " points at the table that is to be replaced; drop that key");
            }
        }
        db.update("RENAME " + OWN_DDL + " TABLE " + (requireOwn(db) ? name.sql() + " TO " + replaced.sql() + ", " : "")
                + beside.sql() + " TO " + name.sql());
        return name;
    }

    void dropReplaced(DbConnection db) {
        drop(db, replaced);
    }

    private static void drop(DbConnection db, TableName table) {
        if (comment(db, table).isPresent()) {
            db.update("DROP TABLE " + table.sql());
        }
    }
}
