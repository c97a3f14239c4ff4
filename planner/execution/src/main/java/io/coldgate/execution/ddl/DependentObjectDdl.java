package io.coldgate.execution.ddl;

import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.plan.ddl.DdlCursor;
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs DDL that can open a new way to an archived table, such as a view over one or a cascade towards one. No gateway could know
 * of that way before the statement ends, so they all hold back the statements that could take it, from before it begins.
 */
public final class DependentObjectDdl {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
    private static final Set<String> VERBS = Keywords.of("CREATE ALTER RENAME");
    private static final Set<String> PROGRAMS = Keywords.of("VIEW FUNCTION PROCEDURE");
    private static final Set<String> KINDS = Keywords.of("VIEW FUNCTION PROCEDURE TRIGGER EVENT TABLE TABLES INDEX");

    private DependentObjectDdl() {}

    /** Whether the statement needs a closer look. Never blocks. */
    public static boolean isPossible(StatementSummary summary, CatalogSnapshot catalog) {
        return VERBS.contains(summary.verb())
                && !catalog.archived().isEmpty()
                && (!summary.watched().isEmpty() || summary.has("PREPARE") || summary.has("EXECUTE"));
    }

    /** The names that the statement may make lead to an archived table. */
    public static Set<BlockedName> namesOf(Statement sql, CatalogSnapshot catalog, @Nullable String schema) {
        Set<BlockedName> held = new LinkedHashSet<>();
        int kind = sql.find(sql.all(), KINDS);
        if (sql.get(kind).in(PROGRAMS)) {
            held.add(new BlockedName(nameAfter(sql, kind, schema), true));
        } else if (sql.is(kind, "TRIGGER")) {
            held.add(new BlockedName(nameAfter(sql, sql.find(sql.all(), Set.of("ON")), schema), false));
        } else if (sql.is(0, "RENAME")) {
            IntStream.range(kind, sql.all().to())
                    .filter(i -> sql.is(i, "TO") && leadsIndirectly(nameBefore(sql, i, schema), catalog))
                    .forEach(i -> held.add(new BlockedName(nameAfter(sql, i, schema), true)));
        } else if (sql.is(kind, "TABLE") && leadsIndirectly(nameAfter(sql, kind, schema), catalog)) {
            boolean cascades = IntStream.range(kind, sql.all().to())
                    .anyMatch(i -> sql.is(i, "CASCADE") || (sql.is(i, "SET") && sql.is(i + 1, "NULL")));
            for (int i = kind; i < sql.all().to() - 1; i++) {
                if (cascades && sql.is(i, "REFERENCES")) {
                    held.add(new BlockedName(
                            nameAfter(sql, i, nameAfter(sql, kind, schema).schema()), false));
                } else if (sql.is(i, "RENAME") && !sql.get(i + 1).in(Set.of("COLUMN", "INDEX", "KEY"))) {
                    held.add(new BlockedName(
                            nameAfter(sql, sql.get(i + 1).in(Set.of("TO", "AS")) ? i + 1 : i, schema), false));
                }
            }
        }
        return held;
    }

    /** An archived table's own changes have a fence already. */
    private static boolean leadsIndirectly(TableName name, CatalogSnapshot catalog) {
        return catalog.view(name) != null || !catalog.writesTo(name).isEmpty();
    }

    private static TableName nameAfter(Statement sql, int keyword, @Nullable String schema) {
        DdlCursor rest = new DdlCursor(sql, new Span(keyword + 1, sql.all().to()));
        if (!rest.take("IF", "NOT", "EXISTS")) {
            rest.take("IF", "EXISTS");
        }
        return rest.table(schema);
    }

    private static TableName nameBefore(Statement sql, int keyword, @Nullable String schema) {
        return nameAfter(sql, keyword - (sql.is(keyword - 2, ".") ? 4 : 2), schema);
    }

    public static void run(DdlContext ddl, Set<BlockedName> held, Backend backend, Runnable statement) {
        Shard shard = ddl.shard();
        CatalogCache catalogCache = ddl.catalogCache();
        ArchiveHandle any =
                catalogCache.refresh().archived().stream().findFirst().orElse(null);
        if (any == null || catalogCache.isReadOnly()) {
            statement.run();
            return;
        }
        try (DbConnection db = shard.server().connect();
                Fence fence = Fence.holding(shard, db, any.table(), held)) {
            long start = System.nanoTime();
            ddl.moveOn(catalogCache.refresh());
            for (String obstacle = fence.obstacle(); obstacle != null; obstacle = fence.obstacle()) {
                backend.checkWanted();
                if (System.nanoTime() - start > LONGEST_WAIT.toNanos()) {
                    throw Refusal.FAILURE.of(obstacle + "; then try again");
                }
                Threads.sleep(Duration.ofMillis(10));
            }
            statement.run();
        } finally {
            release(catalogCache);
        }
    }

    /** Spares this gateway's next statement the wait for a poll. */
    private static void release(CatalogCache catalogCache) {
        try {
            catalogCache.refresh();
        } catch (ColdgateException e) {
            LoggerFactory.getLogger(DependentObjectDdl.class).debug("names stay held: {}", e.getMessage());
        }
    }
}
