package io.coldgate.execution.function;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.plan.view.ViewSettings;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code coldgate.tables}, {@code .files}, {@code .jobs} and {@code .views} for the session's shard, the same with {@code all_} for
 * every shard, and {@code coldgate.shards}.
 */
final class StatusTables {
    static final String SCHEMA = "coldgate";
    static final String LEFT_OUT = "left_out";

    private static final int NO_SUCH_TABLE = 1146;
    private static final String ALL = "all_";
    private static final String OF_TABLE = "shard table_schema table_name ";
    static final String FILE_COLUMNS =
            OF_TABLE + "#file_id #job_id state #row_count #archived_rows #tombstones #bytes last_key location";
    private static final Map<String, String> COLUMNS = Map.of(
            "tables",
            OF_TABLE + "state #hot_rows #copied_rows #archived_rows #hot_bytes #archive_bytes #files tenant location",
            "files",
            FILE_COLUMNS,
            "jobs",
            OF_TABLE
                    + "#job_id state paused archive_when @cutoff #copied_rows #purged_rows #kept_rows @started_at @updated_at",
            "views",
            OF_TABLE + "state #lag_ms #changes #refreshed_keys #reconciles #repaired_rows @reconciled_at problem",
            "shards",
            "shard role server listen state problem");

    private record Found(Shard shard, TableStatus status) {}

    private final Fleet fleet;
    private final ShardServer server;
    private final StatementContext context;
    private final ShardAccess access;
    private final boolean everyShard;
    private final String kind;
    private final InlineTable rows;
    private final Map<TableName, Boolean> visible = new HashMap<>();

    StatusTables(Fleet fleet, ShardServer server, StatementContext context, String name) {
        this.fleet = fleet;
        this.server = server;
        this.context = context;
        this.access = new ShardAccess(fleet, server.readContext().shard().name(), context::rows);
        this.kind = kindOf(name);
        this.everyShard = !kind.equalsIgnoreCase(name);
        this.rows = new InlineTable(
                context, server.readContext().stageBytes(), SCHEMA + "." + kind, requireNonNull(COLUMNS.get(kind)));
    }

    private static String kindOf(String name) {
        return name.toLowerCase(Locale.ROOT).replaceFirst("^" + ALL + "(?!shards)", "");
    }

    static boolean exists(@Nullable String schema, String name) {
        return SCHEMA.equalsIgnoreCase(schema) && COLUMNS.containsKey(kindOf(name));
    }

    /** A query with the columns and no rows. */
    RawSql standIn() {
        return rows.select();
    }

    /** A query for the rows that the account may see. */
    RawSql select() {
        if (kind.equals("shards")) {
            addServers();
        } else if (kind.equals("views")) {
            addViews();
        } else if (everyShard) {
            addEveryShard();
        } else {
            read(server, this::isVisible, this::add);
        }
        return rows.select();
    }

    /** The session's own server decides, for the tables of that name on other shards too. */
    private boolean isVisible(TableName table) {
        return visible.computeIfAbsent(
                table,
                unused -> context.tryDescribe(context.dialect().encode("SELECT * FROM " + table.sql())) != null
                        && !context.isTemporary(table));
    }

    private static void read(ShardServer server, Predicate<TableName> wanted, Consumer<Found> found) {
        Shard shard = server.readContext().shard();
        for (ArchiveHandle archive : server.catalogCache().refresh().tables()) {
            if (wanted.test(archive.name())) {
                found.accept(new Found(shard, shard.server().call(db -> TableStatus.read(db, archive.table()))));
            }
        }
    }

    /** A shard that is left out has a row for each table that the others have, so that no choice of tables hides it. */
    private void addEveryShard() {
        Map<Fleet.Member, String> leftOut = FanOut.<Found>gather(
                fleet,
                access.choose("*"),
                context,
                (member, stillWanted, found) ->
                        read(access.isOwn(member) ? server : member.reach(), table -> true, found),
                found -> {
                    if (isVisible(found.status().table().name())) {
                        add(found);
                    }
                });
        List<TableName> tables = Stream.concat(
                        server.configured().keySet().stream(), List.copyOf(visible.keySet()).stream())
                .distinct()
                .filter(table -> !leftOut.isEmpty() && isVisible(table))
                .toList();
        for (Fleet.Member member : leftOut.keySet()) {
            tables.forEach(table -> addLeftOut(rows, member, table));
            if (tables.isEmpty()) {
                rows.addSparse(Map.of("shard", member.shard(), "state", LEFT_OUT));
            }
        }
    }

    static void addLeftOut(InlineTable rows, Fleet.Member member, TableName table) {
        rows.addSparse(Map.of(
                "shard",
                member.shard(),
                "table_schema",
                table.schema(),
                "table_name",
                table.name(),
                "state",
                LEFT_OUT));
    }

    private void addViews() {

        List<ViewSettings> views = fleet.views().stream()
                .filter(view -> isVisible(view.name()) || mayReadOnceBuilt(view.name()))
                .toList();
        if (!everyShard) {
            views.forEach(view ->
                    add(fleet.viewDirectory().status(server.readContext().shard(), view)));
            return;
        }
        FanOut.<ViewStatus>gather(
                        fleet,
                        access.choose("*"),
                        context,
                        (member, stillWanted, found) -> views.forEach(view -> found.accept(fleet.viewDirectory()
                                .status(
                                        (access.isOwn(member) ? server : member.reach())
                                                .readContext()
                                                .shard(),
                                        view))),
                        this::add)
                .keySet()
                .forEach(member -> views.forEach(view -> addLeftOut(rows, member, view.name())));
    }

    /** The server says that a table is missing only to an account that could read it. */
    private boolean mayReadOnceBuilt(TableName view) {
        try {
            context.describe(context.dialect().encode("SELECT * FROM " + view.sql()));
            return false;
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
            return e.code() == NO_SUCH_TABLE;
        }
    }

    private void add(ViewStatus view) {
        rows.add(
                view.shard(),
                view.name().schema(),
                view.name().name(),
                view.state(),
                view.lagMillis(),
                view.changes(),
                view.refreshedKeys(),
                view.reconciles(),
                view.repairedRows(),
                view.reconciledAt(),
                view.problem());
    }

    private void addServers() {
        boolean all = access.seesAll();
        List<Fleet.Member> members = fleet.members().stream()
                .filter(member -> all || access.isOwn(member))
                .toList();
        Map<Fleet.Member, String> down = FanOut.<ShardServer>attempt(
                fleet, members, context, (member, stillWanted, found) -> member.reach(), unused -> {});
        for (Fleet.Member member : members) {
            rows.add(
                    member.shard(),
                    member.server().replica() ? "reader" : "writer",
                    member.server().address(),
                    member.listening(),
                    down.containsKey(member) ? "down" : "up",
                    down.get(member));
        }
    }

    private void add(Found found) {
        Shard shard = found.shard();
        TableStatus status = found.status();
        ArchivedTable table = status.table();
        String schema = table.name().schema();
        String tableName = table.name().name();
        Column tenant = table.layout().tenant();
        switch (kind) {
            case "tables" ->
                rows.add(
                        shard.name(),
                        schema,
                        tableName,
                        status.lastJob().map(job -> lower(job.state())).orElse("new"),
                        status.hotRows(),
                        status.copiedRows(),
                        status.archivedRows(),
                        status.hotBytes(),
                        status.archiveBytes(),
                        status.liveFiles().size(),
                        tenant == null ? null : tenant.name(),
                        shard.store().locate(table.prefix()));
            case "files" -> status.files().forEach(file -> rows.add(fileRow(shard, status, file)));
            default ->
                status.jobs().forEach(job -> {
                    long waiting = status.liveFiles().stream()
                            .filter(file -> file.jobId() == job.id())
                            .mapToLong(file -> file.rows() - file.purgeMark())
                            .sum();
                    rows.add(
                            shard.name(),
                            schema,
                            tableName,
                            job.id(),
                            lower(job.state()),
                            job.paused(),
                            job.archiveWhen(),
                            job.cutoff().utc(),
                            job.purgedRows() + job.keptRows() + waiting,
                            job.purgedRows(),
                            job.keptRows(),
                            job.startedAt(),
                            job.updatedAt());
                });
        }
    }

    /** The values of {@link #FILE_COLUMNS}. */
    static @Nullable Object[] fileRow(Shard shard, TableStatus status, ArchiveFile file) {
        ArchivedTable table = status.table();
        return new @Nullable Object[] {
            shard.name(),
            table.name().schema(),
            table.name().name(),
            file.id(),
            file.jobId() == 0 ? null : file.jobId(),
            lower(file.state()),
            file.rows(),
            status.archivedRows(file),
            status.tombstonesIn(file),
            file.bytes(),
            file.lastKey().isEmpty() ? null : table.layout().displayKey(file.lastKey()),
            shard.store().locate(table.key(file.name()))
        };
    }

    private static String lower(Enum<?> state) {
        return state.name().toLowerCase(Locale.ROOT);
    }
}
