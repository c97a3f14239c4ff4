package io.coldgate.execution.server;

import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.fence.FenceAcknowledger;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.function.ShardServer;
import io.coldgate.execution.hot.HotTemplateCache;
import io.coldgate.execution.query.QueryRunner;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.rehearsal.Rehearsal;
import io.coldgate.execution.session.StatementContext;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Everything that the sessions on one run of one server share. After a restart or a failover there is a new one. */
public record ServerContext(
        ReadContext readContext,
        CatalogCache catalogCache,
        FenceAcknowledger fences,
        HotTemplateCache hotTemplates,
        TableNameResolver names,
        Map<TableName, TableSettings> configured,
        TombstoneSettler tombstoneSettler,
        KillBroadcaster killBroadcaster,
        Rehearsal rehearsal,
        Fleet fleet)
        implements ShardServer, AutoCloseable {
    /**
     * Reads the catalog, and starts keeping it fresh.
     *
     * @param acknowledged the routines with dynamic SQL that the operator has vouched for, beside each table's own
     */
    public static ServerContext start(
            ReadContext readContext, Collection<TableSettings> typed, Set<TableName> acknowledged, Fleet fleet) {
        TableNameResolver names = TableNameResolver.of(readContext.shard().server());
        List<TableSettings> tables = names.resolve(typed);
        FenceAcknowledger fences = new FenceAcknowledger();
        CatalogCache catalogCache = new CatalogCache(
                readContext.shard(),
                readContext.scanner().cache(),
                fences,
                trusted(tables, acknowledged),
                tables.stream().map(TableSettings::name).collect(Collectors.toSet()));
        Map<TableName, TableSettings> configured = new ConcurrentHashMap<>();
        ServerContext server = new ServerContext(
                readContext,
                catalogCache,
                fences,
                new HotTemplateCache(readContext, catalogCache),
                names,
                configured,
                new TombstoneSettler(readContext.shard(), catalogCache),
                new KillBroadcaster(readContext.shard().server()),
                new Rehearsal(readContext, catalogCache, configured),
                fleet);
        server.configure(tables, acknowledged);
        return server;
    }

    private static Set<TableName> trusted(Collection<TableSettings> tables, Set<TableName> acknowledged) {
        return Stream.concat(acknowledged.stream(), tables.stream().flatMap(table -> table.acknowledged().stream()))
                .collect(Collectors.toSet());
    }

    /** Takes a configuration that was read again. */
    public void configure(Collection<TableSettings> typed, Set<TableName> acknowledged) {
        List<TableSettings> tables = names.resolve(typed);
        catalogCache.reconfigure(
                tables.stream().map(TableSettings::name).collect(Collectors.toSet()), trusted(tables, acknowledged));
        tables.forEach(table -> configured.put(table.name(), table));
        configured.keySet().retainAll(tables.stream().map(TableSettings::name).collect(Collectors.toSet()));
    }

    /** Makes fences wait for a client's session, until it is removed from {@link #fences}. */
    public SessionRegistration register(FencedSession session) {
        fences.add(session);
        return new SessionRegistration(
                catalogCache, readContext.shard().server().run(), session);
    }

    public QueryRunner queryRunner(StatementContext context, CatalogSnapshot catalog) {
        return new QueryRunner(readContext, catalogCache, new BuiltinRewriter(fleet, this, context), context, catalog);
    }

    public ServerVersion version() {
        return readContext.shard().server().version();
    }

    @Override
    public void close() {
        rehearsal.close();
        killBroadcaster.close();
        tombstoneSettler.close();
        catalogCache.close();
    }
}
