package io.coldgate.jobs.archive;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.access.DirectAccess;
import io.coldgate.jobs.access.Grants;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.ownership.CatalogLoss;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.PurgeSafetyCheck;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.stored.ParsedSql;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds whatever would stop a table from being archived. These checks are read-only.
 *
 * @param layout null if the table is too blocked to have one
 * @param blockers stop the copy and the purge
 * @param purgeBlockers stop the first purge only
 * @param narrowAccounts will need a further grant once the table is purged
 */
public record Preflight(
        @Nullable TableLayout layout,
        List<Blocker> blockers,
        List<Blocker> purgeBlockers,
        List<StoredProgram> programs,
        List<String> narrowAccounts) {
    public static Preflight run(Shard shard, TableSettings settings) {
        try (DbConnection db = shard.server().connect()) {
            List<Blocker> blockers =
                    new ArrayList<>(Grants.missing(db, settings.name().schema()));
            Optional<LiveTable> found = LiveTable.read(db, settings.name());
            if (found.isEmpty()) {
                if (blockers.isEmpty()) {
                    throw new ConfigurationException("there is no table " + settings.name() + " on "
                            + shard.server().settings().address() + "; correct its name under `tables`");
                }
                return new Preflight(null, blockers, List.of(), List.of(), List.of());
            }
            LiveTable live = found.get();
            blockers.addAll(ofServer(shard, live));
            blockers.addAll(ofTable(live, shard.server().version()));
            blockers.addAll(PurgeSafetyCheck.incomingKeys(db, live.name()));
            blockers.addAll(PurgeSafetyCheck.deleteTriggers(db, live.name()));
            if (live.usableKey().isEmpty() || !live.unsupportedColumns().isEmpty()) {
                return new Preflight(null, blockers, List.of(), List.of(), List.of());
            }
            TableLayout layout = settings.layoutOf(live);
            try {
                requireValidCondition(db, live.name(), settings.archiveWhen());
                Optional<ArchivedTable> archived = new TableCatalog(db, shard.name())
                        .find(live.name())
                        .filter(table -> new FileCatalog(db, table).purgedTo() > 0);
                if (archived.isEmpty()) {
                    LostArchive.requireNone(shard, db, live.name());
                } else {
                    CatalogLoss.requireCorrectReads(
                            shard, db, archived.get(), Ownership.requireInStore(shard, archived.get()));
                    layout =
                            ofArchive(shard, db, archived.get(), live, blockers).sortedLike(layout);
                }
                blockers.addAll(archived.isEmpty() ? computedKeys(live) : List.of());
                return withDependents(shard, db, settings, layout, blockers, archived.isEmpty());
            } catch (DatabaseException e) {
                if (!e.denied() || blockers.isEmpty()) {
                    throw e;
                }
                return new Preflight(null, blockers, List.of(), List.of(), List.of());
            }
        }
    }

    private static List<Blocker> computedKeys(LiveTable live) {
        return live.uniqueKeys().stream()
                .filter(key -> live.generatedColumns().containsAll(key.columns()))
                .map(key -> new Blocker(
                        "unique key " + key.name()
                                + " is computed by the server, so no write could be checked against archived rows",
                        "put it on ordinary columns, or drop it: ALTER TABLE "
                                + live.name().sql() + " DROP INDEX " + Sql.name(key.name())))
                .toList();
    }

    private static Preflight withDependents(
            Shard shard,
            DbConnection db,
            TableSettings settings,
            TableLayout layout,
            List<Blocker> blockers,
            boolean firstPurge) {
        ServerObjects all = ServerObjects.read(db);
        Map<Boolean, List<StoredProgram>> isView = new TableDependents(all, layout.name(), Set.of())
                .programs().stream()
                        .collect(Collectors.partitioningBy(program -> program.kind() == StoredProgram.Kind.VIEW));
        List<StoredProgram> programs = requireNonNull(isView.get(false));
        List<Blocker> purgeBlockers = new ArrayList<>();
        if (firstPurge) {
            TableDependents dependents = new TableDependents(all, layout.name(), settings.acknowledged());
            purgeBlockers.addAll(unacknowledged(settings, dependents));
            purgeBlockers.addAll(DirectAccess.blockers(shard, settings, dependents));
        }
        List<TableName> objects = Stream.concat(
                        Stream.of(layout.name()),
                        requireNonNull(isView.get(true)).stream().map(StoredProgram::name))
                .toList();
        return new Preflight(
                layout,
                blockers,
                purgeBlockers,
                programs,
                Grants.tooNarrow(db, layout.name().schema(), objects));
    }

    private static List<Blocker> unacknowledged(TableSettings settings, TableDependents dependents) {
        List<StoredProgram> programs = dependents.programs().stream()
                .filter(program -> program.kind() != StoredProgram.Kind.VIEW && !settings.acknowledges(program))
                .toList();
        return programs.isEmpty()
                ? List.of()
                : List.of(new Blocker(
                        programs.stream().map(StoredProgram::toString).collect(joining(", "))
                                + " may use the table inside the server, where purged rows cannot be seen",
                        "change them, or accept that by adding to the configuration's top level, or to this table alone: acknowledge: ["
                                + programs.stream()
                                        .map(program -> program.name().toString())
                                        .distinct()
                                        .collect(joining(", "))
                                + "]"));
    }

    private static List<Blocker> ofServer(Shard shard, LiveTable live) {
        List<Blocker> blockers = new ArrayList<>();
        ServerVersion version = shard.server().version();
        String upgrade = "upgrade to MySQL 8.0.22 or MariaDB 10.6, or later";
        if (!version.supported()) {
            blockers.add(new Blocker("the server is too old for the gateway's reads", upgrade));
        }
        if (!version.keepsAutoIncrement() && live.autoIncrementColumn() != null) {
            blockers.add(new Blocker(
                    "this server forgets AUTO_INCREMENT when it restarts, so archived ids could be used again",
                    upgrade));
        }
        return blockers;
    }

    private static boolean dependsOnReader(Node node, LiveTable live) {
        if (node instanceof ColumnRef name) {
            return live.column(name.name())
                    .filter(column -> column.type().family() == TypeFamily.TIMESTAMP)
                    .isPresent();
        }
        SqlFunction function = node instanceof Call call ? FunctionRegistry.find(call) : null;
        return function != null
                && (function.volatility() != SqlFunction.Volatility.IMMUTABLE
                        || function.has(SqlFunction.Trait.USES_TIME_ZONE));
    }

    private static List<Blocker> ofTable(LiveTable live, ServerVersion version) {
        List<Blocker> blockers = new ArrayList<>();
        String alter = "ALTER TABLE " + live.name().sql();
        if (live.kind().equals("SYSTEM VERSIONED")) {
            blockers.add(new Blocker(
                    "the table is system-versioned, so a delete frees nothing",
                    "run: " + alter + " DROP SYSTEM VERSIONING"));
        } else if (!live.kind().equals("BASE TABLE") || live.name().name().startsWith(CatalogTables.PREFIX)) {
            throw new ConfigurationException(live.name() + " is not an application's table; name one under `tables`");
        }
        if (!live.engine().equalsIgnoreCase("InnoDB")) {
            blockers.add(new Blocker(
                    "the table's engine is " + live.engine() + ", and a purge needs InnoDB's transactions",
                    "run: " + alter + " ENGINE = InnoDB"));
        }
        for (String column : live.unsupportedColumns()) {
            blockers.add(new Blocker(
                    "column " + column + " cannot be stored without loss",
                    "change it to a standard type, such as VARCHAR or VARBINARY"));
        }
        live.virtualColumns().forEach((column, expression) -> {
            if (ParsedSql.expression(ParsedSql.unescaped(expression, version))
                    .root()
                    .anyMatch(node -> dependsOnReader(node, live))) {
                blockers.add(new Blocker(
                        "virtual column " + Sql.name(column)
                                + " depends on the reader's time zone, clock or session, and the archive would freeze it",
                        "make it an ordinary column, or move it to a view"));
            }
        });
        if (live.usableKey().isEmpty()) {
            blockers.add(new Blocker(
                    "the table has no usable key: a primary or unique key over whole NOT NULL columns that are not FLOAT, DOUBLE, ENUM or SET",
                    "add one, such as: " + alter + " ADD COLUMN row_id BIGINT NOT NULL AUTO_INCREMENT UNIQUE"));
        }
        return blockers;
    }

    /** For a table that already has purged rows: the layout that a job would adopt. */
    private static TableLayout ofArchive(
            Shard shard, DbConnection db, ArchivedTable table, LiveTable live, List<Blocker> blockers) {
        TableLayout asItStands = new TableLayout(
                live.name(),
                live.columns(),
                live.usableKey().orElseThrow().columns().stream()
                        .map(name -> live.column(name).orElseThrow())
                        .toList(),
                null,
                List.of());
        if (table.intent() != null) {
            // DDL is pending. The job will wait for that statement, or finish what it left.
            return asItStands;
        }
        TableChanges changes = new TableChanges(shard, db, () -> {});
        try {
            TableLayout layout = changes.examine(table, live, DirectChangeHints.NONE);
            changes.requireFreshIds(table.withLayout(layout), live);
            return layout;
        } catch (SchemaMismatchException e) {
            blockers.add(new Blocker("the table has changed since rows were purged: " + e.problem(), e.remedy()));
            return asItStands;
        }
    }

    /**
     * The condition is also tried without parentheses, since one such as {@code a) OR (b} would escape the key range
     * that encloses it.
     */
    private static void requireValidCondition(DbConnection db, TableName table, String condition) {
        try {
            db.update("USE " + Sql.name(table.schema()));
            for (String form : List.of(condition + "\n", SourceTable.enclosed(condition))) {
                db.strings("SELECT 1 FROM " + table.sql() + " WHERE " + form + " LIMIT 0");
            }
        } catch (DatabaseException e) {
            if (e.denied() || e.code() == 0) {
                throw e;
            }
            throw new ConfigurationException("MySQL rejects the archive_when of " + table + " ("
                    + ColdgateException.reason(e) + "); write it as you would after WHERE");
        }
    }
}
