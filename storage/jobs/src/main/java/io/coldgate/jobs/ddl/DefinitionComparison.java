package io.coldgate.jobs.ddl;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.schema.ArchivedRowChecks;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.StatementCounts;
import io.coldgate.archive.schema.TableDefinition;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.rows.MatchingRows;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the direct changes that a table's ids and columns do not show, and that its archived rows cannot follow. */
final class DefinitionComparison {
    /** MySQL's name for a column that was dropped without a rebuild: the row version, its position, and its own name. */
    private static final Pattern DROPPED = Pattern.compile("(?s)!hidden!_dropped_v(\\d+)_p\\d+_(.*)");

    private static final int LONGEST_NAME = 64;

    private final Shard shard;
    private final DbConnection db;
    private final ArchivedTable table;
    private final TableLayout layout;
    private final LiveTable live;
    private final TableIdentity was;
    private final TableIdentity now;

    /** The table must fit the archive's layout. */
    DefinitionComparison(
            Shard shard, DbConnection db, ArchivedTable table, LiveTable live, TableIdentity was, TableIdentity now) {
        this.shard = shard;
        this.db = db;
        this.table = table;
        this.layout = table.layout();
        this.live = live;
        this.was = was;
        this.now = now;
    }

    private ArchivedRowChecks rows() {
        return new ArchivedRowChecks(db, shard.store(), table, () -> {});
    }

    private TableIdentity.DirectChange undo(String problem) {
        return new TableIdentity.DirectChange(
                problem,
                "undo that change there, and run `coldgate restore " + table.name() + "` before making it again");
    }

    Optional<TableIdentity.DirectChange> ofGeneratedColumns() {
        TableDefinition before = was.definition();
        boolean samePrinter = before.version() == now.definition().version();
        return now.definition().generated().entrySet().stream()
                .filter(column -> samePrinter
                        ? !column.getValue().equals(before.generated().get(column.getKey()))
                        : !before.generated().containsKey(column.getKey()))
                .map(column -> undo("generated column "
                        + requireNonNull(layout.column(column.getKey())).sql()
                        + " has an expression that archived rows were not computed by"))
                .findFirst();
    }

    /** @param vouched the unique keys that, according to the operator, no archived row violates */
    Optional<TableIdentity.DirectChange> ofUniqueKeys(Set<String> vouched) {
        return live.uniqueKeys().stream()
                .filter(key -> !was.definition().implies(key, layout)
                        && vouched.stream().noneMatch(key.name()::equalsIgnoreCase)
                        && !hasNullPart(key))
                .map(key -> new TableIdentity.DirectChange(
                        "archived rows may repeat a value of new unique key " + Sql.name(key.name()),
                        "drop the key, or if none does, run `coldgate adopt " + table.name() + " --unique " + key.name()
                                + "` and then `coldgate validate`"))
                .findFirst();
    }

    private boolean hasNullPart(LiveTable.UniqueKey key) {
        try (ArchivedRowChecks rows = rows()) {
            return key.columns().stream()
                    .<Column>map(name -> requireNonNull(layout.column(name)))
                    .anyMatch(column -> column.nullable() && rows.allNull(column));
        }
    }

    Optional<TableIdentity.DirectChange> ofChecks() {
        if (was.definition().checks().containsAll(now.definition().checks())) {
            return Optional.empty();
        }
        return TableDefinition.checks(db, shard.server().version(), live.name()).stream()
                .filter(clause -> !was.definition().hasCheck(clause, layout) && anyRowFails(clause))
                .map(clause -> new TableIdentity.DirectChange(
                        "archived rows fail CHECK (" + clause + ")",
                        "drop that constraint, change those rows through the gateway, and add it again"))
                .findFirst();
    }

    private boolean anyRowFails(String clause) {
        // The CHECK that MariaDB gives a new JSON column needs no pass over the archive.
        List<Column> columns = TableDefinition.columnsIn(clause, layout);
        if (columns.size() == 1
                && columns.get(0).id() > was.definition().lastColumnId()
                && columns.get(0).initial() == null
                && clause.equals("json_valid(" + columns.get(0).sql() + ")")) {
            return false;
        }
        return new MatchingRows(shard, JobContext.Pruner.NONE, db, table, "NOT (" + clause + ")").anyExist();
    }

    /** A column that is dropped and added again without a rebuild keeps the table's ids, and may look as it did. */
    Optional<TableIdentity.DirectChange> ofReplacedColumns() {
        if (shard.server().version().mariaDb()) {
            return hasUnexplainedAlter() ? Optional.of(replaced("a column", "COLUMN")) : Optional.empty();
        }
        if (now.ids().rowVersions() <= was.ids().rowVersions()) {
            return Optional.empty();
        }
        List<String> hidden =
                db.strings("SHOW EXTENDED COLUMNS FROM " + live.name().sql());
        return layout.columns().stream()
                .filter(column -> column.id() <= was.definition().lastColumnId()
                        && hidden.stream().anyMatch(name -> wasDropped(column, name)))
                .map(column -> replaced("column " + column.sql(), column.name()))
                .findFirst()
                // It may have been renamed before it was dropped.
                .or(() -> showsNoChange() ? Optional.of(replaced("a column", "COLUMN")) : Optional.empty());
    }

    /** Whether a hidden column is what MySQL keeps of one of this name, which was dropped after the record was made. */
    private boolean wasDropped(Column column, String hidden) {
        Matcher dropped = DROPPED.matcher(hidden);
        return dropped.matches()
                && Long.parseLong(dropped.group(1)) > was.ids().rowVersions()
                && (hidden.length() < LONGEST_NAME
                        ? column.name().equalsIgnoreCase(dropped.group(2))
                        : column.name().startsWith(dropped.group(2)));
    }

    /** Whether the table has had an ALTER, while MariaDB has counted more instant changes than its tables' columns show. */
    private boolean hasUnexplainedAlter() {
        if (!now.trace().alteredSince(was.trace())) {
            return false;
        }
        // A change of partitions renews MariaDB's time too, and so does a RENAME that puts the table back.
        TableIdentity.DirectChange earlier = was.finding();
        if (showsNoChange()
                && (!now.definition().partitioning().equals(was.definition().partitioning())
                        || (earlier != null && earlier.rowsIn() != null))) {
            return false;
        }
        StatementCounts before = was.trace().counters();
        StatementCounts counters = now.trace().counters();
        long counted = counters.since(before, StatementCounts::instantAlters);
        // A restart loses the count of what came before it.
        return counters.restartedSince(before)
                || (counted > 0 && counted > InnoDbIds.read(db).columnChangesSince(was));
    }

    private boolean showsNoChange() {
        return now.trace().text() == was.trace().text();
    }

    private TableIdentity.DirectChange replaced(String subject, String name) {
        return new TableIdentity.DirectChange(
                subject + " may have been replaced by another of the same name",
                "run `coldgate adopt " + table.name() + " --same-table` if not, or the same with --dropped " + name
                        + " if it was, which gives up its archived values");
    }
}
