package io.coldgate.execution.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.schema.ArchivedRowChecks;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.Temporals;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.diagnostics.DiagnosticCounters;
import io.coldgate.execution.query.QueryRunner;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.SchemaDriftCheck;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.plan.ddl.RenameChain;
import io.coldgate.plan.ddl.TableAlteration;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Ddl.AlterTable;
import io.coldgate.sql.tree.Ddl.CreateSequence;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.DropDatabase;
import io.coldgate.sql.tree.Ddl.DropTable;
import io.coldgate.sql.tree.Ddl.OptimizeTable;
import io.coldgate.sql.tree.Ddl.RenameTable;
import io.coldgate.sql.tree.Ddl.TableChange;
import io.coldgate.sql.tree.Ddl.TruncateTable;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.TableClause.AddElements;
import io.coldgate.sql.tree.TableClause.PartitionBy;
import io.coldgate.sql.tree.TableClause.PartitionOperation;
import io.coldgate.sql.tree.TableClause.References;
import io.coldgate.sql.tree.TableClause.TableOption;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs DDL that names an archived table, or a table that one's foreign keys point at. */
public final class DdlExecutor {

    private final CatalogSnapshot catalog;
    private final DdlContext ddl;
    private final QueryRunner.Factory runners;
    private final StatementContext context;
    private final DdlPrechecks prechecks;

    public DdlExecutor(DdlContext ddl, QueryRunner.Factory runners, StatementContext context, CatalogSnapshot catalog) {
        this.ddl = ddl;
        this.runners = runners;
        this.context = context;
        this.prechecks = new DdlPrechecks(ddl.shard().server(), context);
        this.catalog = catalog;
    }

    /**
     * Returns false, having sent nothing, if the statement is for MySQL alone.
     *
     * @param typed the statement as the client sent it
     */
    public boolean run(Statement sql, RawSql typed, RoutingDecision decision, ResultSink client) {
        Node root = sql.root();
        if (root instanceof DropDatabase drop) {
            return dropSchema(drop.name(), typed, client);
        }
        String schema = decision.schema();
        List<ArchiveHandle> named = decision.summary().watched().stream()
                .flatMap(name -> Stream.ofNullable(catalog.archived(name.in(schema))))
                .distinct()
                .toList();
        if (named.isEmpty()) {
            return !decision.summary().watched().isEmpty() && forward(root, List.of(), typed, client);
        }
        prechecks.requireSyntax(typed);
        if (!Objects.equals(schema, context.state().schema())
                || (decision.summary().dependsOnDialect()
                        && !decision.summary().dialect().lexesAs(sql.dialect()))) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
        requireReadable(root);
        for (References parent : root.all(References.class)) {
            requireUnarchived(parent.table(), schema, "a foreign key cannot point at archived rows");
        }
        for (PartitionOperation operation : root.all(PartitionOperation.class)) {
            if (operation.table() != null) {
                requireUnarchived(operation.table(), schema, "archived rows are not kept by partition");
            }
        }
        try {
            Completion completion = change(sql, typed, schema, client);
            if (completion == null) {
                return forward(root, rebuilt(root, schema), typed, client);
            }
            client.end(completion);
            return true;
        } catch (SchemaMismatchException e) {
            throw SchemaDriftCheck.refusal(e);
        }
    }

    /** Drops a schema. The catalog's tables are in that schema, so they are dropped with it. */
    private boolean dropSchema(String schema, RawSql typed, ResultSink client) {
        Shard shard = ddl.shard();
        List<ArchivedTable> tables = catalog.tables().stream()
                .map(ArchiveHandle::table)
                .filter(table -> key(table.name())
                        .equals(key(new TableName(schema, table.name().name()))))
                .toList();
        if (tables.isEmpty()) {
            return false;
        }
        Completion completion;
        try (Reply reply = context.backend().answer(() -> context.backend().query(typed))) {
            completion = reply.completion();
        } finally {
            ddl.catalogCache().objectsChanged();
        }
        try (DbConnection db = shard.server().connect()) {
            tables.forEach(new TableChanges(shard, db, () -> {})::endedWithSchema);
        }
        client.end(completion);
        return true;
    }

    /** Runs a statement that changes an archived table. Returns null if the statement can be passed on as it is. */
    private @Nullable Completion change(Statement sql, RawSql typed, @Nullable String schema, ResultSink client) {
        Node root = sql.root();
        if (root instanceof TableChange change) {
            ArchiveHandle archive = target(change.table().resolve(schema));
            return archive == null ? null : alter(archive, new TableAlteration(sql, change, schema), typed, client);
        } else if (root instanceof RenameTable rename) {
            return rename(RenameChain.steps(rename, schema), typed);
        } else if (root instanceof TruncateTable truncate) {
            return remove(List.of(truncate.table().resolve(schema)), true, typed);
        } else if (root instanceof DropTable drop && !drop.temporary()) {
            return remove(resolve(drop.tables(), schema), false, typed);
        } else if (root instanceof CreateTable create) {
            requireCreatable(catalog.archived(create.table().resolve(schema)), create.replaces(), create.temporary());
        } else if (root instanceof CreateSequence create) {
            requireCreatable(catalog.archived(create.name().resolve(schema)), create.replaces(), create.temporary());
        }
        return null;
    }

    private static List<TableName> resolve(List<Identifier> tables, @Nullable String schema) {
        return tables.stream().map(table -> table.resolve(schema)).toList();
    }

    /** The server has accepted the syntax, so a clause that the parser cannot read might do anything to the named table. */
    private static void requireReadable(Node node) {
        if (node instanceof Opaque unknown) {
            throw Refusal.SYNTAX.of(unknown.near());
        } else if (node instanceof AlterTable || node instanceof CreateTable || node instanceof AddElements) {
            node.children().forEach(DdlExecutor::requireReadable);
        }
    }

    private void requireCreatable(@Nullable ArchiveHandle archive, boolean replaces, boolean temporary) {
        if (archive == null) {
            return;
        }
        if (replaces || temporary) {
            throw Refusal.SCHEMA_CHANGE.of(
                    archive.name(),
                    temporary
                            ? "a temporary table would hide it; choose another name"
                            : "it would be replaced unseen; use DROP TABLE and then CREATE TABLE");
        }
        // A new table must not take over the archive of one that was dropped directly.
        ddl.catalogCache().refresh();
        archive.requireUnchanged();
    }

    private void requireUnarchived(Identifier table, @Nullable String schema, String cause) {
        ArchiveHandle archive = catalog.archived(table.resolve(schema));
        if (archive != null) {
            throw PredictedSchema.needsRestore(archive.name(), cause);
        }
    }

    private @Nullable Completion alter(
            ArchiveHandle archive, TableAlteration alteration, RawSql typed, ResultSink client) {
        LiveTable seen = ddl.shard()
                .server()
                .call(db -> LiveTable.read(db, archive.name()))
                .orElse(null);
        // A direct change is adopted first, since this statement may alter a default that it depends on.
        if (seen != null
                && PredictedSchema.isPlain(alteration, seen)
                && archive.layout().differenceFrom(seen) == null) {
            return null;
        }
        Set<String> mode = context.state().sqlMode();
        for (String changesValues : List.of("ORACLE", "PAD_CHAR_TO_FULL_LENGTH")) {
            if (mode.contains(changesValues)) {
                throw Refusal.SCHEMA_CHANGE.of(
                        archive.name(), "sql_mode " + changesValues + " changes what it does to values; turn that off");
            }
        }
        TableName newName = alteration.newName();
        requireSameSchema(archive, newName);
        prechecks.requireUnlocked(archive);
        prechecks.requireAlter(archive);
        try (SchemaChangeCoordinator change = new SchemaChangeCoordinator(ddl, context)) {
            change.lock(List.of(archive.name(), newName));
            ArchivedTable table = change.adopted(archive);
            LiveTable live = change.changes().live(table);
            PredictedSchema predicted = new PredictedSchema(
                    change.db(),
                    alteration,
                    table.layout(),
                    live,
                    new PredictedSchema.Session(
                            mode.contains("REAL_AS_FLOAT"),
                            change.ask("CAST(@@explicit_defaults_for_timestamp + 0 AS BINARY)")
                                    .equals("0"),
                            change.ask("CAST(@@foreign_key_checks + 0 AS BINARY)")
                                    .equals("1"),
                            mode.contains("NO_ZERO_DATE")));
            RawSql statement = typed;
            try (ArchivedRowChecks rows = change.changes().rowsOf(table)) {
                predicted
                        .check(rows, change.changes().hasHotRows(table))
                        .forEach(condition -> requireHolds(table, condition));
                Literal counter = alteration.counter();
                if (counter != null) {
                    // The server raises a value that is too low to just past its own rows, and so past these.
                    BigDecimal wanted =
                            counter.kind() == Literal.Kind.INTEGER ? new BigDecimal(counter.value()) : BigDecimal.ZERO;
                    statement = alteration.sql.typedWith(
                            counter, RawSql.of(String.valueOf(rows.counterFrom(live, wanted.max(BigDecimal.ONE)))));
                }
            }
            boolean renames = !key(newName).equals(key(table.name()));
            DdlIntent.Kind kind = renames
                    ? DdlIntent.Kind.RENAME
                    : predicted.mayNotShow() ? DdlIntent.Kind.REPLACE_COLUMN : DdlIntent.Kind.ALTER;
            DdlIntent.Witness witness = renames
                    ? renaming(change, List.of(new RenameChain.Step(table.name(), newName)))
                            .witness(newName.schema())
                    : null;
            DdlIntent intent = change.intent(
                    kind,
                    renames ? key(newName).name() : table.name().name(),
                    predicted.columns(),
                    predicted.readsClock() ? stopClock(change) : null,
                    witness);
            countCopiedRows(alteration.sql.root(), client);
            return change.make(Map.of(table, intent), statement);
        }
    }

    /**
     * Archived rows are not kept by partition, so a copy of only some partitions counts their hot rows. MySQL changes
     * partitions in place and counts nothing, though it scans them.
     */
    private void countCopiedRows(Node root, ResultSink client) {
        Set<String> copyAll =
                context.dialect().version().mariaDb() ? Set.of("REMOVE", "ADD", "COALESCE") : Set.of("REMOVE");
        if (client instanceof AlterRowCountSink count
                && root.all(PartitionOperation.class).stream()
                        .allMatch(operation -> copyAll.contains(operation.verb()))) {
            count.watch(context);
        }
    }

    private DdlIntent.Clock stopClock(SchemaChangeCoordinator change) {
        context.stopClock();
        return new DdlIntent.Clock(
                Temporals.parseDateTime(change.ask("CAST(NOW(6) AS BINARY)").getBytes(US_ASCII)),
                Long.parseLong(change.ask("CAST(UNIX_TIMESTAMP() AS BINARY)")) * Temporals.SECOND
                        + Long.parseLong(change.ask("CAST(MICROSECOND(NOW(6)) AS BINARY)")));
    }

    /** Has the client's own session look through both tiers, as the condition is the client's SQL. */
    private void requireHolds(ArchivedTable table, RawSql condition) {
        RawSql query = RawSql.format(
                "SELECT 1 FROM %s WHERE NOT (%s) LIMIT 1",
                context.dialect().encode(table.name().sql()), condition);
        runners.create(context, ddl.catalogCache().refresh())
                .run(new Statement(query, context.dialect()), query, false, DiagnosticCounters.NONE, new ResultSink() {
                    private boolean found;

                    @Override
                    public void columns(List<ResultColumn> columns) {}

                    @Override
                    public void row(byte[] @Nullable [] cells) {
                        found = true;
                    }

                    @Override
                    public void end(Completion completion) {
                        if (found) {
                            throw Refusal.SCHEMA_CHANGE.of(
                                    table.name(),
                                    "some of its rows fail CHECK ("
                                            + context.dialect()
                                                    .decode(condition)
                                                    .replaceAll("\\s+", " ") + "); change those rows first");
                        }
                    }
                });
    }

    private @Nullable Completion rename(List<RenameChain.Step> typedSteps, RawSql typed) {
        List<RenameChain.Step> steps = typedSteps.stream()
                .map(step -> new RenameChain.Step(key(step.from()), key(step.to())))
                .toList();
        List<TableName> names = steps.stream()
                .flatMap(step -> Stream.of(step.from(), step.to()))
                .distinct()
                .toList();
        List<ArchiveHandle> archives = targets(names);
        if (archives.isEmpty()) {
            return null;
        }
        prechecks.requireUnlocked(archives.get(0));
        archives.forEach(prechecks::requireDrop);
        try (SchemaChangeCoordinator change = new SchemaChangeCoordinator(ddl, context)) {
            change.lock(Stream.concat(names.stream(), archives.stream().map(ArchiveHandle::name))
                    .toList());
            RenameChain renaming = renaming(change, steps);
            Map<ArchivedTable, DdlIntent> intents = new LinkedHashMap<>();
            for (ArchiveHandle archive : archives) {
                TableName after = renaming.nameAfter(key(archive.name()));
                requireSameSchema(archive, after);
                intents.put(
                        change.adopted(archive),
                        change.intent(
                                DdlIntent.Kind.RENAME,
                                after.name(),
                                List.of(),
                                null,
                                renaming.witness(after.schema())));
            }
            return change.make(intents, typed);
        }
    }

    private static RenameChain renaming(SchemaChangeCoordinator change, List<RenameChain.Step> steps) {
        return new RenameChain(steps, name -> LiveTable.read(change.db(), name).isPresent());
    }

    private @Nullable Completion remove(List<TableName> names, boolean truncates, RawSql typed) {
        List<ArchiveHandle> archives = targets(names);
        if (archives.isEmpty()) {
            return null;
        }
        prechecks.requireUnlocked(archives.get(0));
        archives.forEach(prechecks::requireDrop);
        try (SchemaChangeCoordinator change = new SchemaChangeCoordinator(ddl, context)) {
            change.lock(archives.stream().map(ArchiveHandle::name).toList());
            Map<ArchivedTable, DdlIntent> intents = new LinkedHashMap<>();
            for (ArchiveHandle archive : archives) {
                ArchivedTable table = change.current(archive);
                // A table that is missing may have been renamed, and its archive must then stay.
                String name = change.changes().live(table).name().name();
                intents.put(
                        table,
                        truncates
                                ? change.truncation(table)
                                : change.intent(
                                        DdlIntent.Kind.DROP,
                                        name,
                                        List.of(),
                                        null,
                                        new DdlIntent.Witness(name, false)));
            }
            return change.make(intents, typed);
        }
    }

    private List<ArchiveHandle> targets(List<TableName> names) {
        return names.stream()
                .flatMap(name -> Stream.ofNullable(target(name)))
                .distinct()
                .toList();
    }

    /** The archive that DDL on this name would reach. A temporary table from before it was archived may hide it. */
    private @Nullable ArchiveHandle target(TableName name) {
        ArchiveHandle archive = catalog.archived(name);
        if (archive == null) {
            return null;
        }
        return prechecks.isHidden(archive) ? null : archive;
    }

    private TableName key(TableName name) {
        return catalog.namesIgnoreCase() ? name.lowerCase() : name;
    }

    private void requireSameSchema(ArchiveHandle archive, TableName name) {
        if (!key(name).schema().equals(key(archive.name()).schema())) {
            throw PredictedSchema.needsRestore(archive.name(), "its archive belongs to its schema");
        }
    }

    private boolean forward(Node root, List<ArchiveHandle> rebuilt, RawSql typed, ResultSink client) {
        if (onlySwitchesKeys(root) && rebuilt.stream().anyMatch(prechecks::hasLockedTables)) {
            // The server would keep the gateway from reading the table's definition until UNLOCK TABLES.
            // InnoDB ignores these clauses, so only the server's checks and its commit are left to do.
            rebuilt.forEach(prechecks::requireAlter);
            context.forward(RawSql.of("DO 0"), client);
            return true;
        }
        if (context.dialect().version().mariaDb() && keepsExclusiveLock(root)) {
            rebuilt.forEach(prechecks::requireUnlocked);
        }
        if (!rebuilt.isEmpty()) {
            countCopiedRows(root, client);
        }
        boolean repartitions = root.has(PartitionBy.class) || root.has(PartitionOperation.class);
        new TableRebuildDdl(ddl, context).forward(rebuilt, repartitions, typed, client);
        return true;
    }

    /**
     * Whether MariaDB, under LOCK TABLES, keeps the statement's exclusive lock until UNLOCK TABLES. The gateway could not
     * read the table's definition meanwhile, and would wait for its own client.
     */
    private static boolean keepsExclusiveLock(Node root) {
        return root.anyMatch(node -> node instanceof OptimizeTable
                || (node instanceof PartitionOperation operation
                        && Set.of("OPTIMIZE", "REPAIR").contains(operation.verb()))
                || switchesKeys(node));
    }

    private static boolean onlySwitchesKeys(Node root) {
        return root instanceof AlterTable alter
                && !alter.clauses().isEmpty()
                && alter.clauses().stream().allMatch(DdlExecutor::switchesKeys);
    }

    private static boolean switchesKeys(Node node) {
        return node instanceof TableOption option
                && Set.of("DISABLE KEYS", "ENABLE KEYS").contains(option.keyword());
    }

    /**
     * The archived tables whose InnoDB ids may change under a statement that is passed on without recording an
     * intent, such as OPTIMIZE TABLE.
     */
    private List<ArchiveHandle> rebuilt(Node root, @Nullable String schema) {
        List<Identifier> tables = root instanceof TableChange change
                ? List.of(change.table())
                : root instanceof OptimizeTable optimize ? optimize.tables() : List.of();
        return targets(resolve(tables, schema));
    }
}
