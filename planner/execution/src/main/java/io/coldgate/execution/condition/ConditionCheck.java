package io.coldgate.execution.condition;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.rows.ConversionWarnings;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Blocks a job's condition that MySQL accepts, but that cannot mean what it says: it mixes unlike values, or reads a
 * table whose archived rows it cannot see. These checks are read-only. A condition that MySQL rejects is left to the job.
 */
public final class ConditionCheck {
    /** From each end of the table's key. */
    private static final int SAMPLE_ROWS = 500;

    private final Shard shard;
    private final DbConnection db;
    private final TableName table;
    private final String condition;

    private ConditionCheck(Shard shard, DbConnection db, TableName table, String condition) {
        this.shard = shard;
        this.db = db;
        this.table = table;
        this.condition = condition;
    }

    /** What blocks a table's {@code archive_when}, among the tables of a configuration as the server spells them. */
    public static List<Blocker> ofArchiveWhen(Shard shard, TableSettings table, Collection<TableSettings> all) {
        return ofArchiveWhen(shard, table.name(), table.archiveWhen(), all);
    }

    public static List<Blocker> ofArchiveWhen(
            Shard shard, TableName table, String condition, Collection<TableSettings> all) {
        return of(shard, table, "archive_when", condition, all, true);
    }

    /** As {@link #ofArchiveWhen}, for {@code expire_when}. */
    public static List<Blocker> ofExpireWhen(Shard shard, TableSettings table, Collection<TableSettings> all) {
        return table.expireWhen() == null
                ? List.of()
                : of(shard, table.name(), "expire_when", table.expireWhen(), all, true);
    }

    /** What blocks the condition of a restore or an erasure, which must find every row that matches. */
    public static List<Blocker> ofWhere(Shard shard, TableName table, String condition) {
        return of(shard, table, "the condition", condition, List.of(), false);
    }

    /**
     * What blocks a condition on a table that is in MySQL.
     *
     * @param subject names the condition in messages
     * @param upcoming the tables that may be archived by the time that the condition is used
     * @param fewerWillDo whether a matching row that is missed only stays where it is
     */
    private static List<Blocker> of(
            Shard shard,
            TableName table,
            String subject,
            String condition,
            Collection<TableSettings> upcoming,
            boolean fewerWillDo) {
        try (DbConnection db = shard.server().connect()) {
            // A view in the table's place could run anything, and the job refuses it.
            LiveTable live = LiveTable.read(db, table)
                    .filter(found -> !found.kind().equals("VIEW"))
                    .orElse(null);
            if (live == null) {
                return List.of();
            }
            db.update("USE " + Sql.name(table.schema()));
            ConditionCheck check = new ConditionCheck(shard, db, table, condition);
            return about(subject, check.problems(table.sql(), check.samples(live), upcoming, fewerWillDo));
        }
    }

    /** What blocks an expression that MySQL is to evaluate for each of the table's rows. */
    public static List<Blocker> ofExpression(Shard shard, TableName table, String subject, String expression) {
        try (DbConnection db = shard.server().connect()) {
            Dialect dialect = Dialect.standard(shard.server().version());
            Statement sql = new Statement(
                    dialect.encode("SELECT 1 FROM " + table.sql() + " WHERE (" + expression + "\n)"), dialect);
            return about(
                    subject,
                    new ConditionCheck(shard, db, table, expression)
                            .hiddenRows(new QueryStructure(sql, false), List.of(), List.of()));
        } catch (SqlError e) {
            return about(subject, List.of(unreadable(e)));
        }
    }

    private static List<Blocker> about(String subject, List<Blocker> problems) {
        return problems.stream()
                .map(blocker -> new Blocker(subject + " " + blocker.problem(), blocker.remedy()))
                .toList();
    }

    private static Blocker unreadable(SqlError error) {
        return new Blocker(
                "cannot be checked (" + String.valueOf(error.getMessage()).replaceFirst("^Coldgate: ", "") + ")",
                "simplify it");
    }

    /**
     * Throws what blocks a condition on an archive whose table is gone, or has other columns now. Any other archive is
     * checked with its table, which has rows to go by. The connection is in the archive's schema.
     */
    static void requireFits(Shard shard, DbConnection db, TableLayout layout, String condition) {
        if (LiveTable.read(db, layout.name())
                .filter(live -> layout.differenceFrom(live) == null)
                .isPresent()) {
            return;
        }
        String from = standIn(layout, null);
        new ConditionCheck(shard, db, layout.name(), condition)
                .problems(from, List.of(" FROM " + from + " WHERE FALSE"), List.of(), false).stream()
                        .findFirst()
                        .ifPresent(blocker -> {
                            throw new ConfigurationException("the condition on " + layout.name() + " " + blocker);
                        });
    }

    private List<Blocker> problems(
            String from, List<String> samples, Collection<TableSettings> upcoming, boolean fewerWillDo) {
        Dialect dialect = Dialect.standard(shard.server().version());
        String query = "SELECT 1 FROM " + from + " WHERE (" + condition + "\n)";
        try {
            db.strings(query + " LIMIT 0");
        } catch (DatabaseException e) {
            if (e.unreachable() || e.contended()) {
                throw e;
            }
            return List.of();
        }
        QueryStructure structure;
        try {
            structure = new QueryStructure(new Statement(dialect.encode(query), dialect), false);
        } catch (SqlError e) {
            return List.of(unreadable(e));
        }
        ConditionOperands operands = new ConditionOperands(db, structure, samples);
        List<Blocker> problems = new ArrayList<>(
                hiddenRows(structure, upcoming, fewerWillDo ? UpperBounds.in(structure, operands) : List.of()));
        problems.addAll(ConditionTypes.problems(structure.sql(), operands));
        if (problems.isEmpty()) {
            for (String rows : samples) {
                db.strings("SELECT (" + condition + "\n) IS TRUE" + rows);
                ConversionWarnings.first(db).ifPresent(problems::add);
            }
        }
        return problems.stream().limit(1).toList();
    }

    /**
     * The condition runs inside the server, so a subquery, a view or a function in it sees hot rows alone.
     *
     * @param bounds the subqueries that may read the table itself
     */
    private List<Blocker> hiddenRows(
            QueryStructure structure, Collection<TableSettings> upcoming, List<QueryBlock> bounds) {
        QueryBlock outer = structure.blocks().get(0);
        Set<TableName> read = structure
                .tables()
                .filter(ref -> !ref.block().equals(outer))
                .filter(ref -> !(bounds.contains(ref.block()) && table.equals(ref.table(table.schema()))))
                .flatMap(ref -> Stream.ofNullable(ref.table(table.schema())))
                .collect(Collectors.toSet());
        Set<TableName> called = outer.select().all(Call.class).stream()
                .map(call -> new TableName(Objects.requireNonNullElse(call.schema(), table.schema()), call.name()))
                .distinct()
                .filter(this::isStoredFunction)
                .map(TableName::lowerCase)
                .collect(Collectors.toSet());
        if (read.isEmpty() && called.isEmpty()) {
            return List.of();
        }
        TableNameResolver names = TableNameResolver.of(shard.server());
        Predicate<TableName> isRead = name -> read.stream().anyMatch(one -> names.same(one, name));
        ServerObjects objects = ServerObjects.read(db);
        return Stream.concat(
                        shard.tables().stream().map(ArchivedTable::name),
                        upcoming.stream().map(TableSettings::name))
                .filter(archived -> isRead.test(archived)
                        || new TableDependents(objects, archived, Set.of())
                                .programs().stream()
                                        .anyMatch(program -> program.kind() == StoredProgram.Kind.VIEW
                                                ? isRead.test(program.name())
                                                : called.contains(program.name().lowerCase())))
                .map(
                        archived -> new Blocker(
                                "runs inside MySQL, and would not see the archived rows of " + archived,
                                "use the row's own columns, or run that query through the gateway and put its values in its place"))
                .toList();
    }

    private boolean isStoredFunction(TableName name) {
        return db.number(
                        "SELECT COUNT(*) FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?",
                        name.schema(),
                        name.name())
                > 0;
    }

    /** Both ends of the table. If all its rows are archived, the newest file's highest numbers stand in for them. */
    private List<String> samples(LiveTable live) {
        String from = " FROM " + table.sql();
        ArchivedTable archived = new TableCatalog(db, shard.name()).find(table).orElse(null);
        if (archived != null && db.number("SELECT 1" + from + " LIMIT 1") == 0) {
            ArchiveFile newest = new FileCatalog(db, archived)
                    .inState(ArchiveFile.State.PURGED).stream()
                            .max(Comparator.comparingLong(ArchiveFile::firstRowId))
                            .orElse(null);
            if (newest != null && archived.layout().differenceFrom(live) == null) {
                return List.of(" FROM " + standIn(archived.layout(), newest) + " WHERE TRUE");
            }
        }
        List<String> key = live.usableKey().map(LiveTable.UniqueKey::columns).orElse(List.of());
        return Stream.of("", " DESC")
                .map(direction -> from
                        + key.stream()
                                .map(column -> Sql.name(column) + direction)
                                .collect(joining(", ", key.isEmpty() ? "" : " ORDER BY ", ""))
                        + " LIMIT " + SAMPLE_ROWS)
                .toList();
    }

    /** A derived table of one row, with the archive's columns. They are NULL, except for a file's highest integers. */
    private static String standIn(TableLayout layout, @Nullable ArchiveFile file) {
        return layout.columns().stream()
                        .map(column -> {
                            TypeFamily family = column.type().family();
                            Object highest = file == null || family != TypeFamily.INTEGER
                                    ? null
                                    : file.of(column, ValueOrder.Natural.SIGNED).max();
                            String type = switch (family) {
                                case INTEGER, DECIMAL, FLOAT, DOUBLE, BIT, YEAR -> "SIGNED";
                                case DATE, TIME -> family.name();
                                case DATETIME, TIMESTAMP -> "DATETIME";
                                default -> "CHAR";
                            };
                            return "CAST(" + highest + " AS " + type + ") AS " + column.sql();
                        })
                        .collect(joining(", ", "(SELECT ", ") AS "))
                + Sql.name(layout.name().name());
    }
}
