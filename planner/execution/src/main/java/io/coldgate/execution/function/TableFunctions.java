package io.coldgate.execution.function;

import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.constant.Constant;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * {@code COLDGATE_VALIDATE}, {@code COLDGATE_DIFF}, {@code COLDGATE_CHECKSUM} and {@code COLDGATE_FILES}, for one call's
 * arguments. The table is on the session's shard, unless its name is {@code shards.schema.table}.
 */
final class TableFunctions {
    static final String DIFF_COLUMNS = "shard tenant key problem #source_hash #archive_hash file";
    static final String FILES_COLUMNS = StatusTables.FILE_COLUMNS + " #tenant_rows";

    private static final Pattern SHARDS = Pattern.compile("(?s)(?:`([^`]+)`|([^.`]+))\\.(.+)");

    /** The work on one shard. */
    private interface Work {
        void run(ShardTable table, Runnable stillWanted, Consumer<@Nullable Object[]> rows);
    }

    private final Fleet fleet;
    private final ShardServer server;
    private final StatementContext context;
    private final ShardAccess access;
    private final TableName name;
    private final @Nullable Constant tenant;
    private final List<Fleet.Member> shards;

    /** What to compare with in place of MySQL, for a function that ends in {@code _EXPORT}. */
    private final @Nullable StoreLocation export;

    /** Null unless the session's shard is among them. */
    private final @Nullable ShardTable own;

    TableFunctions(
            Fleet fleet, ShardServer server, StatementContext context, String function, List<Constant> arguments) {
        this.fleet = fleet;
        this.server = server;
        this.context = context;
        this.access = new ShardAccess(fleet, server.readContext().shard().name(), context::rows);
        int required = function.endsWith("_EXPORT") ? 2 : 1;
        if (arguments.size() < required
                || arguments.size() > required + 1
                || !(arguments.get(0) instanceof Constant.Text text)) {
            throw Refusal.ARGUMENT.of(function + " takes constants: a table's name as a string, "
                    + (required == 2 ? "an export's, " : "") + "and optionally a tenant, as in " + function
                    + "('app.action_log', " + (required == 2 ? "'december', " : "") + "42)");
        }
        Matcher parts = SHARDS.matcher(text.value().strip());
        Optional<TableName> afterShards = parts.matches() ? TableName.parse(parts.group(3)) : Optional.empty();
        this.name = afterShards
                .or(() -> TableName.parse(text.value()))
                .or(() -> Optional.ofNullable(context.state().schema())
                        .flatMap(current -> TableName.parse(Sql.name(current) + "." + text.value())))
                .orElseThrow(() -> Refusal.ARGUMENT.of(function + " needs the table's name as 'schema.table'"));
        // MySQL decides whether the account may see every column, before anything is said of the table.
        context.rows(context.dialect().encode("SELECT * FROM " + name.sql() + " LIMIT 0"));
        if (context.isTemporary(name)) {
            throw Refusal.ARGUMENT.of(name + " is a temporary table in this session; drop it, or name another table");
        }
        this.tenant = arguments.size() == required ? null : arguments.get(required);
        this.export = required == 1
                ? null
                : fleet.export(arguments.get(1) instanceof Constant.Text named ? named.value() : "")
                        .orElseThrow(
                                () -> Refusal.ARGUMENT.of(
                                        function
                                                + " reads only what is under `exports` in the gateway's configuration; give one of the names there"));
        this.shards = afterShards.isEmpty()
                ? List.of()
                : access.choose(Objects.requireNonNullElse(parts.group(1), parts.group(2)));
        this.own = shards.isEmpty() || shards.stream().anyMatch(access::isOwn) ? tableOn(server) : null;
    }

    private ShardTable tableOn(ShardServer shard) {
        return new ShardTable(fleet, shard, name, tenant, context.state().zone());
    }

    /** Returns why each shard that is left out is. */
    private Map<Fleet.Member, String> gather(Work work, Consumer<@Nullable Object[]> sink) {
        if (own != null && shards.size() <= 1) {
            work.run(own, context::checkWanted, sink);
            return Map.of();
        }
        return FanOut.gather(
                fleet,
                shards,
                context,
                (member, stillWanted, found) -> work.run(
                        own != null && access.isOwn(member) ? own : tableOn(member.reach()), stillWanted, found),
                sink);
    }

    /** A shard that is left out counts as a difference, so that 0 always means clean. */
    long validate() {
        AtomicLong differences = new AtomicLong();
        int leftOut = compare(row -> differences.incrementAndGet()).size();
        return differences.get() + leftOut;
    }

    /** A query for the differences. */
    RawSql diff() {
        InlineTable rows = new InlineTable(context, server.readContext().stageBytes(), "differences", DIFF_COLUMNS);
        compare(rows::add)
                .forEach((member, reason) -> rows.addSparse(
                        Map.of("shard", member.shard(), "key", reason, "problem", StatusTables.LEFT_OUT)));
        return rows.select();
    }

    /** As {@link #gather}, with a warning of the rows that are neither the same nor different. */
    private Map<Fleet.Member, String> compare(Consumer<@Nullable Object[]> sink) {
        AtomicLong departed = new AtomicLong();
        Map<Fleet.Member, String> leftOut =
                gather((table, stillWanted, rows) -> compare(table, stillWanted, departed, rows), sink);
        if (departed.get() > 0) {
            context.warnings()
                    .add(
                            departed.get()
                                    + " of the export's rows were not compared, having been changed, deleted or restored since the copy");
        }
        return leftOut;
    }

    private void compare(
            ShardTable table, Runnable stillWanted, AtomicLong departed, Consumer<@Nullable Object[]> rows) {
        table.compare(
                export,
                stillWanted,
                departed,
                each -> rows.accept(new @Nullable Object[] {
                    table.shard().name(),
                    each.tenant(),
                    each.key(),
                    each.problem().label(),
                    each.sourceHash(),
                    each.archiveHash(),
                    each.file()
                }));
    }

    /** A query for the files. */
    RawSql files() {
        InlineTable rows = new InlineTable(context, server.readContext().stageBytes(), "files", FILES_COLUMNS);
        gather(TableFunctions::list, rows::add).keySet().forEach(member -> StatusTables.addLeftOut(rows, member, name));
        return rows.select();
    }

    private static void list(ShardTable table, Runnable stillWanted, Consumer<@Nullable Object[]> rows) {
        for (FileListing.Entry entry : table.files(stillWanted)) {
            @Nullable Object[] file = StatusTables.fileRow(table.shard(), entry.status(), entry.file());
            @Nullable Object[] row = Arrays.copyOf(file, file.length + 1);
            row[file.length] = entry.tenantRows();
            rows.accept(row);
        }
    }

    /** Digests add up, so the sum is also the same whichever shard a row is on. It is never that of some shards only. */
    String checksum() {
        List<RowSetDigest> digests = new ArrayList<>();
        FanOut.requireAll(FanOut.<RowSetDigest>attempt(
                fleet,
                shards.stream().filter(member -> !access.isOwn(member)).toList(),
                context,
                (member, stillWanted, found) ->
                        found.accept(tableOn(member.reach()).digest(stillWanted)),
                digests::add));
        return digests.stream()
                .reduce(own == null ? RowSetDigest.EMPTY : own.digest(context), RowSetDigest::plus)
                .toHex();
    }
}
