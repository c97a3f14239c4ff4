package io.coldgate.jobs.load;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.HoldCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.admission.KeyConstraint;
import io.coldgate.jobs.admission.TableConstraints;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.load.convert.FieldMapping;
import io.coldgate.jobs.load.convert.LoadTable;
import io.coldgate.jobs.load.input.LoadOptions;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which tiers a load deals with. It holds the table's job lock until it is closed.
 *
 * @param admission null if no row is archived and none will be
 * @param history keeps the rows that go to the archive; null if none does
 */
record LoadPlan(
        LoadTable target,
        @Nullable Admission admission,
        @Nullable Filter history,
        JobRecord.Cutoff cutoff,
        DbConnection db)
        implements AutoCloseable {
    static LoadPlan of(JobContext context, LoadOptions options, LoadJob.Evaluator evaluator) {
        Shard shard = context.shard();
        DbConnection db = shard.server().connect();
        Admission admission = null;
        try {
            TableLock.take(db, context.table());
            LiveTable live = LiveTable.read(db, context.table())
                    .orElseThrow(() -> new ConfigurationException("there is no table " + context.table() + " on "
                            + shard.server().settings().address() + "; correct the name"));
            if (!live.engine().equalsIgnoreCase("InnoDB") || live.name().name().startsWith(CatalogTables.PREFIX)) {
                throw new ConfigurationException(
                        live.name()
                                + " is not an application's InnoDB table, and a load needs transactions to resume; name one that is");
            }
            JobRecord.Cutoff cutoff = JobRecord.Cutoff.now(db);
            Optional<ArchivedTable> archived = new TableCatalog(db, shard.name())
                    .find(live.name())
                    .filter(table -> new FileCatalog(db, table).purgedTo() > 0);
            TableSettings settings = context.settings() != null
                    ? context.settings()
                    : archived.map(table -> TableSettings.defaults(
                                    live.name(),
                                    table.layout().tenant() == null
                                            ? null
                                            : table.layout().tenant().name()))
                            .orElse(null);
            Filter history = null;
            List<String> key = live.uniqueKeys().stream()
                    .findFirst()
                    .filter(first -> first.name().equals("PRIMARY"))
                    .or(live::usableKey)
                    .map(LiveTable.UniqueKey::columns)
                    .orElse(List.of());
            if (settings != null) {
                Preflight preflight = Preflight.run(shard, settings);
                List<Blocker> blockers = Stream.concat(
                                preflight.blockers().stream(), preflight.purgeBlockers().stream())
                        .toList();
                TableLayout layout = preflight.layout();
                if (layout != null && (blockers.isEmpty() || archived.isPresent())) {
                    TableLock.release(db, context.table());
                    admission = Admission.open(context, layout);
                    key = admission.layout().key().stream().map(Column::name).toList();
                } else if (archived.isPresent()) {
                    throw new ColdgateException(live.name() + " is blocked: " + blockers.get(0));
                }
                history = history(
                        context,
                        options,
                        admission,
                        blockers,
                        db,
                        (columns, condition) -> evaluator.of(shard, columns, condition, cutoff));
            }
            LoadTable target = new LoadTable(
                    shard.server(),
                    db,
                    admission == null ? live : admission.live().as(admission.layout()),
                    key,
                    options.valueFormat().timeZone());
            return new LoadPlan(target, admission, history, cutoff, db);
        } catch (RuntimeException e) {
            try (db;
                    Admission opened = admission) {
                throw e;
            }
        }
    }

    private static @Nullable Filter history(
            JobContext context,
            LoadOptions options,
            @Nullable Admission admission,
            List<Blocker> blockers,
            DbConnection db,
            BiFunction<TableLayout, String, LoadJob.CompiledCondition> evaluator) {
        TableSettings settings = context.settings();
        String obstacle = admission == null || !blockers.isEmpty()
                ? "the table cannot be archived: " + blockers.get(0)
                : settings == null
                        ? "the table is not under `tables` in the configuration"
                        : obstacle(context, options, admission, db);
        if (obstacle == null) {
            LoadJob.CompiledCondition verdict = evaluator.apply(
                    requireNonNull(admission).layout(), requireNonNull(settings).archiveWhen());
            if (verdict.filter() != null) {
                return verdict.filter();
            }
            obstacle = verdict.obstacle();
        }
        context.progress().note("every row goes to MySQL, because " + obstacle);
        return null;
    }

    private static @Nullable String obstacle(
            JobContext context, LoadOptions options, Admission admission, DbConnection db) {
        Column version = options.versionColumn() == null
                ? null
                : admission.layout().column(options.versionColumn().strip());
        return admission
                .obstacle()
                .or(() -> Stream.of("INSERT", "UPDATE")
                        .flatMap(event -> Triggers.all(db, context.table(), event).stream())
                        .findFirst()
                        .map(trigger -> "trigger " + trigger + " must fire for each"))
                .or(() -> admission
                        .catalogued()
                        .filter(table -> !new HoldCatalog(db, table).summary().isEmpty())
                        .map(table -> "a restore holds rows there until `coldgate release`"))
                .or(() -> admission.constraints().references().stream()
                        .filter(key -> key.parent().equals(context.table()))
                        .findFirst()
                        .map(key -> "a foreign key points at the table itself"))
                .or(() -> Optional.ofNullable(version)
                        .filter(column -> context.shard().orders().of(column.type()) == null
                                || column.type().family() == TypeFamily.ENUM)
                        .map(column -> "only MySQL can compare the values of " + column.name()))
                .orElse(null);
    }

    /** The table, if any of its rows has been archived. */
    Optional<ArchivedTable> archived() {
        return admission == null
                ? Optional.empty()
                : admission.catalogued().filter(table -> new FileCatalog(db, table).purgedTo() > 0);
    }

    boolean tableIsEmpty() {
        return db.number("SELECT 1 FROM " + target.name().sql() + " LIMIT 1") == 0
                && archived()
                                .map(table -> TableStatus.read(db, table).archivedRows())
                                .orElse(0L)
                        == 0;
    }

    /** Throws unless the file's rows can be checked against archived ones, and change none behind the archive's back. */
    void requireSafe(FieldMapping file, List<TableDependents.WritePath> paths) {
        for (TableDependents.WritePath path : paths) {
            boolean reaches = !path.parent()
                    || (file.keyed()
                            && (path.columns().isEmpty()
                                    || file.given().stream()
                                            .anyMatch(column -> !target.key().contains(column)
                                                    && path.columns()
                                                            .contains(column.name()
                                                                    .toLowerCase(Locale.ROOT)))));
            if (reaches) {
                throw new ColdgateException("loading " + file.input().label() + " could reach archived rows by "
                        + path.through() + ", which MySQL cannot apply to them; write the rows through the gateway");
            }
        }
        if (admission == null || (history == null && archived().isEmpty())) {
            return;
        }
        TableConstraints constraints = admission.constraints();
        if (constraints.obstacle() != null) {
            throw new ColdgateException("rows cannot be checked against the archive, because " + constraints.obstacle()
                    + "; write them through the gateway");
        }
        for (KeyConstraint key :
                file.keyed() && !file.absent().isEmpty() ? constraints.unique() : List.<KeyConstraint>of()) {
            List<Column> changed = key.columns().stream()
                    .filter(column ->
                            !target.key().contains(column) && !file.absent().contains(column))
                    .toList();
            if (!changed.isEmpty() && !file.given().containsAll(key.columns())) {
                throw new ColdgateException(
                        file.input().label() + " could change part of unique key " + key.name()
                                + ", which then could not be checked against archived rows; give the file all the columns that the key depends on");
            }
        }
    }

    /** The ways in which an INSERT or UPDATE of the table can reach the rows of an archived one. */
    List<TableDependents.WritePath> pathsToArchives(Shard shard) {
        List<ArchivedTable> others =
                shard.tables().stream().filter(ArchivedTable::announced).toList();
        if (others.isEmpty()) {
            return List.of();
        }
        ServerObjects objects = ServerObjects.read(db);
        return others.stream()
                .flatMap(other -> new TableDependents(objects, other.name(), Set.of()).writePaths().stream())
                .filter(path -> path.target().equals(target.name().lowerCase())
                        && !path.events().equals(Set.of("DELETE")))
                .toList();
    }

    @Override
    public void close() {
        try (db) {
            if (admission != null) {
                admission.close();
            }
        }
    }
}
