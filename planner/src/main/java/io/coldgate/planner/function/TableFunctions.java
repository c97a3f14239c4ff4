package io.coldgate.planner.function;

import io.coldgate.planner.plan.Constant;
import io.coldgate.planner.plan.FilterBinder;
import io.coldgate.planner.read.Guard;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.route.Knowledge;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.filter.Comparison;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Difference;
import io.coldgate.storage.job.Progress;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.job.Validator;
import io.coldgate.storage.mysql.Sql;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Digest;
import io.coldgate.storage.value.RowHasher;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code COLDGATE_VALIDATE}, {@code COLDGATE_DIFF} and {@code COLDGATE_CHECKSUM}, for one call's arguments. */
final class TableFunctions {
    static final String DIFF_COLUMNS = "shard tenant key problem #source_hash #archive_hash file";

    /** A validation holds a whole file and its keys, so they take turns. */
    private static final Semaphore VALIDATIONS = new Semaphore(1, true);

    private final Reading reading;
    private final Execution execution;
    private final @Nullable Archive archive;
    private final @Nullable TableSettings settings;
    private final TableLayout layout;
    private final Filter scope;

    TableFunctions(
            Reading reading,
            Execution execution,
            Knowledge knowledge,
            Map<TableName, TableSettings> configured,
            String function,
            List<Constant> arguments) {
        this.reading = reading;
        this.execution = execution;
        if (arguments.isEmpty() || arguments.size() > 2 || !(arguments.get(0) instanceof Constant.Text text)) {
            throw Refusal.ARGUMENT.of(
                    function + " takes constants: a table's name as a string, and optionally a tenant, as in "
                            + function + "('app.action_log', 42)");
        }
        String schema = execution.state().schema();
        TableName name = TableName.parse(text.value())
                .or(() -> Optional.ofNullable(schema)
                        .flatMap(current -> TableName.parse(Sql.name(current) + "." + text.value())))
                .orElseThrow(() -> Refusal.ARGUMENT.of(function + " needs the table's name as 'schema.table'"));
        // MySQL decides whether the account may see every column, before anything is said of the table.
        execution.rows(execution.dialect().toRaw("SELECT * FROM " + name.sql() + " LIMIT 0"));
        this.archive = knowledge.inCatalog(name);
        this.settings = configured.get(archive == null ? name : archive.name());
        this.layout = archive != null ? archive.layout() : plainLayout(name, knowledge);
        if (archive != null) {
            archive.requireUnchanged();
        }
        this.scope = arguments.size() == 1 ? Filter.all() : tenantFilter(arguments.get(1));
    }

    private TableLayout plainLayout(TableName name, Knowledge knowledge) {
        LiveTable live = reading.shard()
                .server()
                .call(db -> LiveTable.read(db, name))
                .filter(table -> table.unsupportedColumns().isEmpty()
                        && knowledge.view(name) == null
                        && !table.kind().equals("VIEW"))
                .orElseThrow(() -> Refusal.ARGUMENT.of(name + " is not a table whose rows Coldgate can hash"));
        Column tenant = settings == null || settings.tenant() == null
                ? null
                : live.column(settings.tenant()).orElse(null);
        return new TableLayout(name, live.columns(), List.of(), tenant, List.of());
    }

    private Filter tenantFilter(Constant value) {
        Column tenant = layout.tenant();
        if (tenant == null) {
            throw Refusal.ARGUMENT.of(layout.name()
                    + " has no tenant column; set one in the configuration, or leave out the second argument");
        }
        FilterBinder.Bound bound = new FilterBinder(
                        column -> reading.shard().orders().of(column.type()),
                        execution.state().zone())
                .compare(tenant, Comparison.EQUAL, value);
        if (!bound.exact() || value == Constant.Special.NULL) {
            throw Refusal.ARGUMENT.of("the tenant must be a constant that fits column " + tenant.name() + " "
                    + tenant.type().declared());
        }
        return bound.filter();
    }

    long validate() {
        AtomicLong differences = new AtomicLong();
        compare(difference -> differences.incrementAndGet());
        return differences.get();
    }

    /** A query for the differences. */
    String diff() {
        Table rows = new Table(execution, reading.stageBytes(), "differences", DIFF_COLUMNS);
        compare(each -> rows.add(
                reading.shard().name(),
                each.tenant(),
                each.key(),
                each.problem().label(),
                each.sourceHash(),
                each.archiveHash(),
                each.file()));
        return rows.select();
    }

    private void compare(Consumer<Difference> report) {
        if (archive == null) {
            throw Refusal.ARGUMENT.of(layout.name() + " has not been copied; run `coldgate archive` first");
        }
        Progress cancellation = new Progress() {
            @Override
            public void advance(long rows) {
                execution.checkWanted();
            }
        };
        try {
            while (!VALIDATIONS.tryAcquire(100, TimeUnit.MILLISECONDS)) {
                execution.checkWanted();
            }
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
        try {
            Validator.validate(
                    reading.shard(),
                    archive.table(),
                    settings == null ? null : settings.archiveWhen(),
                    scope,
                    cancellation,
                    report);
        } finally {
            VALIDATIONS.release();
        }
    }

    /** Reads both tiers in the session's own snapshot. */
    String checksum() {
        List<Column> columns = layout.columns();
        RowHasher hasher = layout.hasher();
        Digest.Builder digest = new Digest.Builder();
        List<String> expressions = columns.stream().map(Column::readExpression).toList();
        String where = " WHERE " + scope.sql(execution.state().zoneOrUtc());
        Consumer<byte[][]> hot = cells -> digest.add(hasher.hash(Column.parseRow(columns, cells)));
        if (archive == null) {
            execution.stream(
                    execution
                            .dialect()
                            .toRaw("SELECT " + String.join(", ", expressions) + " FROM "
                                    + layout.name().sql() + where + Execution.NO_LIMIT),
                    hot);
        } else {
            ArchiveView view = new Guard(execution, archive).readHot(expressions, where, hot);
            reading.scan(
                    execution,
                    new Scan(archive.table(), view, scope, columns, execution.stats()),
                    batch -> batch.forEachRow(columns, (row, rowId) -> {
                        digest.add(hasher.hash(row));
                        return true;
                    }));
        }
        return digest.build().toHex();
    }
}
