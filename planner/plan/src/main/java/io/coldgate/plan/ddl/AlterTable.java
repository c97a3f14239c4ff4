package io.coldgate.plan.ddl;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an ALTER TABLE, CREATE INDEX or DROP INDEX asks for, as far as archived rows can care. */
public final class AlterTable {
    private static final Set<String> CONSTRAINTS =
            Keywords.of("CONSTRAINT PRIMARY UNIQUE FOREIGN CHECK INDEX KEY FULLTEXT SPATIAL");
    private static final Set<String> KEEPS_ROWS =
            Keywords.of("ADD REORGANIZE COALESCE REBUILD ANALYZE OPTIMIZE CHECK REPAIR");

    /**
     * A clause that adds or changes a column.
     *
     * @param was null for a new column
     * @param definition null if only the name or visibility changes
     */
    public record ColumnClause(
            @Nullable String was, String name, @Nullable ColumnDefinition definition, boolean ifAbsent) {}

    /** A new unique key, which holds the columns in {@code parts} whole, and only the start of those in {@code prefixes}. */
    public record Key(List<String> parts, List<String> prefixes, boolean primary) {}

    public final Statement sql;
    public final List<ColumnClause> columns = new ArrayList<>();
    public final List<String> droppedColumns = new ArrayList<>();
    public final List<String> newDefaults = new ArrayList<>();
    public final List<Key> uniqueKeys = new ArrayList<>();
    public final List<String> droppedKeys = new ArrayList<>();
    public final List<List<String>> foreignKeys = new ArrayList<>();
    public final List<Span> checks = new ArrayList<>();
    public boolean converts;

    public @Nullable String charset;

    public @Nullable String collation;

    /** Why it cannot be done to any archived table. */
    public @Nullable String obstacle;

    private final TableName table;
    private final @Nullable String schema;
    private TableName newName;
    private @Nullable Token counter;

    private AlterTable(Statement sql, TableName table, @Nullable String schema) {
        this.sql = sql;
        this.table = table;
        this.schema = schema;
        this.newName = table;
    }

    /** Null for any other statement. */
    public static @Nullable AlterTable of(Statement sql, @Nullable String schema) {
        DdlCursor at = new DdlCursor(sql, sql.all());
        if (at.take("ALTER")) {
            at.take("ONLINE");
            boolean ignore = at.take("IGNORE");
            if (!at.take("TABLE")) {
                return null;
            }
            at.take("IF", "EXISTS");
            AlterTable alteration = new AlterTable(sql, at.table(schema), schema);
            at.skipWait();
            alteration.clauses(at.rest());
            if (ignore && !alteration.checks.isEmpty()) {
                alteration.obstacle = "ALTER IGNORE would not delete archived rows";
            }
            return alteration;
        }
        int index = sql.find(sql.all(), Set.of("INDEX", "TABLE", "DATABASE", "SCHEMA"));
        int on = sql.find(sql.all(), Set.of("ON"));
        if (!sql.is(index, "INDEX") || !sql.is(on, "ON") || !(sql.is(0, "CREATE") || sql.is(0, "DROP"))) {
            return null;
        }
        DdlCursor named = new DdlCursor(sql, new Span(index + 1, on));
        boolean optional = named.take("IF", "NOT", "EXISTS");
        named.take("IF", "EXISTS");
        DdlCursor target = new DdlCursor(sql, new Span(on + 1, sql.all().to()));
        AlterTable alteration = new AlterTable(sql, target.table(schema), schema);
        if (sql.is(0, "DROP") || (sql.is(1, "OR") && !optional)) {
            alteration.droppedKeys.add(named.name());
        }
        if (sql.is(index - 1, "UNIQUE")) {
            alteration.uniqueKeys.add(alteration.key(target.group(), false));
        }
        return alteration;
    }

    public TableName table() {
        return table;
    }

    /** The table's own if it is not renamed. */
    public TableName newName() {
        return newName;
    }

    /** The number in {@code AUTO_INCREMENT = n}. */
    public @Nullable Token counter() {
        return counter;
    }

    private void clauses(Span all) {
        int partition = sql.find(all, Set.of("PARTITION"));
        int end = partition;
        if (sql.is(partition + 1, "BY")) {
            if (sql.is(partition + 2, "RANGE")
                    || sql.is(partition + 2, "LIST")
                    || sql.is(partition + 2, "SYSTEM_TIME")) {
                obstacle = "archived rows may belong to none of the new partitions";
            }
        } else if (partition < all.to()) {
            end = partition - 1;
            if (!sql.get(end).in(KEEPS_ROWS) || (sql.is(end, "REORGANIZE") && sql.has(all, Set.of("IN")))) {
                obstacle = "archived rows are not kept by partition, so "
                        + sql.get(end).keyword() + " PARTITION cannot reach them";
            }
        }
        for (Span clause : sql.list(new Span(all.from(), end))) {
            if (sql.is(clause.from(), "ORDER")) {
                break;
            }
            clause(new DdlCursor(sql, clause));
        }
    }

    private void clause(DdlCursor at) {
        if (at.take("ADD")) {
            at.take("COLUMN");
            boolean ifAbsent = at.take("IF", "NOT", "EXISTS");
            for (Span part : at.peek().is("(") ? sql.list(at.group()) : List.of(at.rest())) {
                add(new DdlCursor(sql, part), ifAbsent);
            }
        } else if (at.take("DROP")) {
            drop(at);
        } else if (at.peek().is("MODIFY") || at.peek().is("CHANGE")) {
            boolean renames = at.peek().is("CHANGE");
            at.skip();
            at.take("COLUMN");
            at.take("IF", "EXISTS");
            String was = at.columnName();
            columns.add(new ColumnClause(was, renames ? at.columnName() : was, new ColumnDefinition(sql, at), false));
        } else if (at.take("RENAME")) {
            rename(at);
        } else if (at.take("ALTER")) {
            alter(at);
        } else {
            options(at);
        }
    }

    private void add(DdlCursor at, boolean ifAbsent) {
        if (at.take("SYSTEM", "VERSIONING") || at.take("PERIOD", "FOR")) {
            obstacle = "archived rows cannot be given a period";
        } else if (!at.peek().in(CONSTRAINTS) && !at.take("VECTOR", "INDEX")) {
            columns.add(new ColumnClause(null, at.columnName(), new ColumnDefinition(sql, at), ifAbsent));
        } else {
            if (at.take("CONSTRAINT")) {
                at.take("IF", "NOT", "EXISTS");
                if (!at.peek().in(CONSTRAINTS)) {
                    at.skip();
                }
            }
            if (at.peek().is("PRIMARY") || at.peek().is("UNIQUE")) {
                boolean primary = at.peek().is("PRIMARY");
                uniqueKeys.add(key(at.group(), primary));
            } else if (at.take("FOREIGN")) {
                foreignKeys.add(key(at.group(), false).parts());
            } else if (at.take("CHECK")) {
                Span check = at.group();
                if (!at.take("NOT", "ENFORCED")) {
                    checks.add(check);
                }
            }
        }
    }

    private Key key(Span list, boolean primary) {
        Key key = new Key(new ArrayList<>(), new ArrayList<>(), primary);
        for (Span part : sql.list(list)) {
            if (!sql.is(part.from(), "(")) {
                (sql.is(part.from() + 1, "(") ? key.prefixes() : key.parts()).add(sql.name(part.from()));
            }
        }
        return key;
    }

    private void drop(DdlCursor at) {
        if (at.take("PRIMARY")) {
            droppedKeys.add("PRIMARY");
        } else if (at.takeAny("INDEX", "KEY", "CONSTRAINT")) {
            at.take("IF", "EXISTS");
            droppedKeys.add(at.name());
        } else if (!at.takeAny("FOREIGN", "CHECK")
                && !at.take("SYSTEM", "VERSIONING")
                && !at.take("PERIOD", "FOR")
                && !at.take("PERIOD", "IF")) {
            at.take("COLUMN");
            at.take("IF", "EXISTS");
            droppedColumns.add(at.columnName());
        }
    }

    private void rename(DdlCursor at) {
        if (at.take("COLUMN")) {
            at.take("IF", "EXISTS");
            String was = at.name();
            at.take("TO");
            columns.add(new ColumnClause(was, at.name(), null, false));
        } else if (!at.takeAny("INDEX", "KEY")) {
            at.takeAny("TO", "AS", "=");
            newName = at.table(schema);
        }
    }

    private void alter(DdlCursor at) {
        if (at.takeAny("CHECK", "CONSTRAINT")) {
            at.skip();
            if (!at.take("NOT")) {
                obstacle = "archived rows may fail the CHECK, which is tried on them only when it is added";
            }
        } else if (!at.takeAny("INDEX", "KEY")) {
            at.take("COLUMN");
            at.take("IF", "EXISTS");
            String name = at.columnName();
            if (at.take("SET", "VISIBLE") || at.take("SET", "INVISIBLE")) {
                columns.add(new ColumnClause(name, name, null, false));
            } else {
                newDefaults.add(name);
            }
        }
    }

    private void options(DdlCursor at) {
        while (!at.atEnd()) {
            if (at.take("CONVERT", "TO")) {
                converts = true;
            } else if (at.take("CHARACTER", "SET") || at.take("CHAR", "SET") || at.take("CHARSET")) {
                at.take("=");
                charset = at.name();
            } else if (at.take("COLLATE")) {
                at.take("=");
                collation = at.name();
            } else if (at.take("AUTO_INCREMENT")) {
                at.take("=");
                counter = at.peek();
            } else if (at.take("ENGINE")) {
                at.take("=");
                if (!at.name().equalsIgnoreCase("InnoDB")) {
                    obstacle = "rows move between the tiers in InnoDB's transactions";
                }
            } else if (at.takeAny("DISCARD", "IMPORT", "VERSIONING", "TABLE")) {
                obstacle = "it replaces the table's rows in a way that the archive cannot follow";
            } else {
                at.skip();
            }
        }
    }
}
