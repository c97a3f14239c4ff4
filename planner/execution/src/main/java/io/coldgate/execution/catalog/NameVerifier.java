package io.coldgate.execution.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DdlCounters;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.SessionQueries;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.lexer.RawSql;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Checks that a snapshot knows the views and routines that a statement may use. They can be created or replaced at any
 * moment.
 */
public final class NameVerifier {
    private static final Duration PATIENCE = Duration.ofMillis(200);

    private final Server server;
    private final CatalogCache catalogCache;

    NameVerifier(Server server, CatalogCache catalogCache) {
        this.server = server;
        this.catalogCache = catalogCache;
    }

    /** Whether the {@link PlainNameCache} can be trusted. Never blocks. */
    public boolean areConfirmed() {
        return catalogCache.reachable() || catalogCache.plainNames().isConfirmed();
    }

    /** While the gateway cannot poll, reads the server's DDL counters on a client's session instead. */
    public void confirm(Backend session) {
        if (!areConfirmed() && !catalogCache.last().isAllHot()) {
            catalogCache
                    .plainNames()
                    .confirm(SessionQueries.ddlCounters(session).programs());
        }
    }

    /**
     * Returns a snapshot that is up to date for every name in a statement. If Coldgate's own account is slow or locked
     * out, the client's session is asked instead. That is enough unless the statement uses a view or routine that may
     * have changed.
     *
     * @param used every name that it uses as a table or calls
     * @param names those that have not been {@linkplain PlainNameCache checked}, to be looked for in any schema
     */
    public CatalogSnapshot cover(List<TableName> used, Set<String> names, Backend session) {
        if (!names.isEmpty() && catalogCache.mayBeReplica() && catalogCache.reachable()) {
            // A rename through a gateway may have reached this replica without a fence.
            pollIfPossible();
        }
        PollResult published = catalogCache.published();
        CatalogSnapshot known = published.catalog();
        if (known.isAllHot() || (names.isEmpty() && used.stream().noneMatch(known::knowsProgram))) {
            return known;
        }
        CompletableFuture<Boolean> covered = catalogCache.reachable()
                ? CompletableFuture.supplyAsync(() -> covers(known, used, names), PeriodicTasks::run)
                : CompletableFuture.failedFuture(new ColdgateException("the catalog cannot be read"));
        boolean answered = covered.handle((result, failure) -> failure == null)
                .completeOnTimeout(false, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        if (!answered && coversOn(session, published, used, names)) {
            return known;
        }
        return covered.isCompletedExceptionally() || !Threads.await(covered) ? catalogCache.refreshNames() : known;
    }

    private void pollIfPossible() {
        CompletableFuture.supplyAsync(catalogCache::refresh, PeriodicTasks::run)
                .handle((known, failure) -> true)
                .completeOnTimeout(false, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private boolean covers(CatalogSnapshot known, List<TableName> used, Set<String> names) {
        return knowsPrograms(known, used, names) && (names.isEmpty() || !anyVanished(known, used));
    }

    /**
     * Checks on the client's session. That can see whatever it may use, but not a view's definition, nor an archived
     * table's new name.
     */
    private boolean coversOn(Backend session, PollResult published, List<TableName> used, Set<String> names) {
        CatalogSnapshot known = published.catalog();
        DdlCounters read = published.fullyRead();
        DdlCounters now = SessionQueries.ddlCounters(session);
        boolean programsKnown = (read != null && now.names() == read.names())
                || (used.stream().noneMatch(known::knowsProgram)
                        && (names.isEmpty()
                                || SessionQueries.texts(
                                                session,
                                                RawSql.format(
                                                        "SELECT CAST(1 AS BINARY) FROM (%s) programs LIMIT 1",
                                                        programsNamed(names)))
                                        .isEmpty()));
        return programsKnown
                && ((read != null && now.programs() == read.programs())
                        || used.stream()
                                .filter(name ->
                                        !catalogCache.plainNames().contains(name) && known.archived(name) == null)
                                .noneMatch(name -> looksArchived(session, known, name)));
    }

    /** Whether the table has the columns of an archived one, and so may be that under a new name. */
    private static boolean looksArchived(Backend session, CatalogSnapshot known, TableName table) {
        Set<String> columns = Set.copyOf(SessionQueries.texts(
                session,
                RawSql.format(
                        "SELECT CAST(COLUMN_NAME AS BINARY) FROM information_schema.COLUMNS WHERE"
                                + " TABLE_SCHEMA = %s AND TABLE_NAME = %s LIMIT 4096",
                        literal(table.schema()), literal(table.name()))));
        return known.archived().stream()
                .anyMatch(archive ->
                        archive.layout().columns().stream().map(Column::name).allMatch(columns::contains));
    }

    /**
     * Whether the views and routines behind the {@code used} names are unchanged, and the snapshot knows all that have
     * one of the {@code names}.
     */
    public boolean knowsPrograms(CatalogSnapshot known, List<TableName> used, Set<String> names) {
        List<StoredProgram> programs = used.stream()
                .flatMap(name -> known.programsBehind(name).stream())
                .distinct()
                .toList();
        return (programs.isEmpty() && names.isEmpty())
                || server.call(db -> programs.stream().allMatch(program -> program.unchanged(db))
                        && (names.isEmpty()
                                || db
                                        .list(
                                                programsNamed(names),
                                                row -> new TableName(row.getString(1), row.getString(2)))
                                        .stream()
                                        .allMatch(known::knowsProgram)));
    }

    private static String programsNamed(Set<String> names) {
        String user = ServerObjects.USER_SCHEMA;
        return "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.VIEWS WHERE TABLE_NAME" + among(names)
                + " AND TABLE_SCHEMA" + user
                + " UNION ALL SELECT ROUTINE_SCHEMA, ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_NAME"
                + among(names) + " AND ROUTINE_SCHEMA" + user;
    }

    /** A new name may be that of an archived table which has just been renamed directly on the server. */
    private boolean anyVanished(CatalogSnapshot known, List<TableName> used) {
        Set<String> schemas = used.stream()
                .filter(name -> !catalogCache.plainNames().contains(name) && known.archived(name) == null)
                .map(TableName::schema)
                .collect(Collectors.toSet());
        return schemas.stream().anyMatch(schema -> {
            List<String> tables = known.archived().stream()
                    .map(ArchiveHandle::name)
                    .filter(name -> name.schema().equals(schema))
                    .map(TableName::name)
                    .toList();
            return !tables.isEmpty()
                    && tables.size()
                            > server.call(db ->
                                    db.number("SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = "
                                            + literal(schema) + " AND TABLE_NAME" + among(tables)));
        });
    }

    private static String among(Collection<String> names) {
        return names.stream().map(NameVerifier::literal).collect(Collectors.joining(", ", " IN (", ")"));
    }

    /**
     * A name as a literal in the character set of information_schema. No object's name has a character outside that
     * set.
     */
    private static String literal(String name) {
        return Sql.string("utf8mb3", name.replaceAll("[^\\x{0}-\\x{FFFF}]", "?").getBytes(UTF_8));
    }
}
