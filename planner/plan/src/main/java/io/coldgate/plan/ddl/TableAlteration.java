package io.coldgate.plan.ddl;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.ColumnDefinition;
import io.coldgate.sql.tree.Ddl.AlterTable;
import io.coldgate.sql.tree.Ddl.CreateIndex;
import io.coldgate.sql.tree.Ddl.DropIndex;
import io.coldgate.sql.tree.Ddl.TableChange;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableClause.AddElements;
import io.coldgate.sql.tree.TableClause.AlterCheck;
import io.coldgate.sql.tree.TableClause.AlterColumn;
import io.coldgate.sql.tree.TableClause.ChangeColumn;
import io.coldgate.sql.tree.TableClause.CheckConstraint;
import io.coldgate.sql.tree.TableClause.DropColumn;
import io.coldgate.sql.tree.TableClause.DropKey;
import io.coldgate.sql.tree.TableClause.ForeignKeyDefinition;
import io.coldgate.sql.tree.TableClause.KeyDefinition;
import io.coldgate.sql.tree.TableClause.KeyPart;
import io.coldgate.sql.tree.TableClause.PartitionBy;
import io.coldgate.sql.tree.TableClause.PartitionOperation;
import io.coldgate.sql.tree.TableClause.RenameColumn;
import io.coldgate.sql.tree.TableClause.RenameTo;
import io.coldgate.sql.tree.TableClause.TableOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an ALTER TABLE, CREATE INDEX or DROP INDEX asks for, as far as archived rows can care. */
public final class TableAlteration {
    private static final Set<String> KEEP_ROWS = Set.of(
            "ADD", "REORGANIZE", "COALESCE", "REBUILD", "ANALYZE", "OPTIMIZE", "CHECK", "REPAIR", "REMOVE", "UPGRADE");

    /** Under these methods a row may belong to no partition. */
    private static final Set<String> BOUNDED = Set.of("RANGE", "LIST", "SYSTEM_TIME");

    private static final String NO_PERIOD = "archived rows cannot be given a period";
    private static final String REPLACES_ROWS = "it replaces the table's rows in a way that the archive cannot follow";

    /**
     * A clause that adds or changes a column.
     *
     * @param was null for a new column
     * @param definition null if only the name or visibility changes
     */
    public record ColumnClause(
            @Nullable String was, String name, @Nullable ColumnSpec definition, boolean ifAbsent) {}

    /** A new unique key, which holds the columns in {@code parts} whole, and only the start of those in {@code prefixes}. */
    public record AddedUniqueKey(List<String> parts, List<String> prefixes, boolean primary) {}

    public final Statement sql;
    public final List<ColumnClause> columns = new ArrayList<>();
    public final List<String> droppedColumns = new ArrayList<>();
    public final List<String> newDefaults = new ArrayList<>();
    public final List<AddedUniqueKey> uniqueKeys = new ArrayList<>();
    public final List<String> droppedKeys = new ArrayList<>();
    public final List<List<String>> foreignKeys = new ArrayList<>();
    public final List<Expression> checks = new ArrayList<>();
    public boolean converts;
    public @Nullable String charset;
    public @Nullable String collation;

    /** Why it cannot be done to any archived table. */
    public @Nullable String obstacle;

    private final TableName table;
    private final @Nullable String schema;
    private TableName newName;
    private @Nullable Literal counter;

    /**
     * Reads the clauses.
     *
     * @param change must have no opaque clause, since such a clause may change any column
     * @param schema the session's current one
     */
    public TableAlteration(Statement sql, TableChange change, @Nullable String schema) {
        this.sql = sql;
        this.schema = schema;
        this.table = change.table().resolve(schema);
        this.newName = table;
        if (change instanceof AlterTable alter) {
            alter.clauses().forEach(this::clause);
            if (alter.ignore() && !checks.isEmpty()) {
                obstacle = "ALTER IGNORE would not delete archived rows";
            }
        } else if (change instanceof DropIndex drop) {
            droppedKeys.add(drop.name());
        } else if (change instanceof CreateIndex index) {
            if (index.replaces()) {
                droppedKeys.add(index.name());
            }
            if (index.unique()) {
                uniqueKeys.add(key(index.parts(), false));
            }
        }
    }

    public TableName table() {
        return table;
    }

    /** The table's own if it is not renamed. */
    public TableName newName() {
        return newName;
    }

    /** The number in {@code AUTO_INCREMENT = n}. */
    public @Nullable Literal counter() {
        return counter;
    }

    private void clause(Node clause) {
        if (clause instanceof AddElements add) {
            add.elements().forEach(element -> add(element, add.ifNotExists()));
        } else if (clause instanceof ChangeColumn change) {
            columns.add(defining(change.column(), change.definition(), false));
        } else if (clause instanceof RenameColumn rename) {
            columns.add(new ColumnClause(rename.column(), rename.newName(), null, false));
        } else if (clause instanceof AlterColumn alter && alter.changesDefault()) {
            newDefaults.add(alter.column());
        } else if (clause instanceof AlterColumn alter) {
            columns.add(new ColumnClause(alter.column(), alter.column(), null, false));
        } else if (clause instanceof DropColumn drop) {
            droppedColumns.add(drop.column());
        } else if (clause instanceof DropKey drop) {
            droppedKeys.add(drop.name());
        } else if (clause instanceof RenameTo rename) {
            newName = rename.table().resolve(schema);
        } else if (clause instanceof TableOption option) {
            option(option);
        } else if (clause instanceof AlterCheck check && check.enforced()) {
            obstacle = "archived rows may fail the CHECK, which is tried on them only when it is added";
        } else if (clause instanceof PartitionBy by && BOUNDED.contains(by.method())) {
            obstacle = "archived rows may belong to none of the new partitions";
        } else if (clause instanceof PartitionOperation operation && !keepsRows(operation)) {
            obstacle =
                    "archived rows are not kept by partition, so " + operation.verb() + " PARTITION cannot reach them";
        }
    }

    /** REORGANIZE deletes the rows whose values its new lists leave out. */
    private static boolean keepsRows(PartitionOperation operation) {
        return KEEP_ROWS.contains(operation.verb())
                && !(operation.verb().equals("REORGANIZE") && operation.listsValues());
    }

    private void add(Node element, boolean ifAbsent) {
        if (element instanceof ColumnDefinition column) {
            columns.add(defining(null, column, ifAbsent));
        } else if (element instanceof KeyDefinition key && key.unique()) {
            uniqueKeys.add(key(key.parts(), key.primary()));
        } else if (element instanceof ForeignKeyDefinition key) {
            foreignKeys.add(key(key.parts(), false).parts());
        } else if (element instanceof CheckConstraint check && check.enforced()) {
            checks.add(check.condition());
        } else if (element instanceof TableOption option) {
            option(option);
        }
    }

    private ColumnClause defining(@Nullable String was, ColumnDefinition column, boolean ifAbsent) {
        return new ColumnClause(was, column.name(), new ColumnSpec(column, sql.dialect()), ifAbsent);
    }

    private static AddedUniqueKey key(List<KeyPart> parts, boolean primary) {
        AddedUniqueKey key = new AddedUniqueKey(new ArrayList<>(), new ArrayList<>(), primary);
        for (KeyPart part : parts) {
            if (part.column() != null) {
                (part.prefix() ? key.prefixes() : key.parts()).add(part.column());
            }
        }
        return key;
    }

    /** Any other option says how the server stores its own rows. */
    private void option(TableOption option) {
        switch (option.keyword()) {
            case "CONVERT TO" -> converts = true;
            case "CHARSET" -> charset = option.name();
            case "COLLATE" -> collation = option.name();
            case "AUTO_INCREMENT" -> counter = option.number();
            case "ADD SYSTEM VERSIONING", "PERIOD" -> obstacle = NO_PERIOD;
            case "DISCARD TABLESPACE", "IMPORT TABLESPACE", "WITH SYSTEM VERSIONING" -> obstacle = REPLACES_ROWS;
            case "ENGINE" -> {
                if (!"InnoDB".equalsIgnoreCase(option.name())) {
                    obstacle = "rows move between the tiers in InnoDB's transactions";
                }
            }
            default -> {}
        }
    }
}
