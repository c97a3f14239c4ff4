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
import io.coldgate.plan.ddl.RenameChain;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Ddl.AlterTable;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.ProgramDefinition;
import io.coldgate.sql.tree.Ddl.RenameTable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableClause.References;
import io.coldgate.sql.tree.TableClause.RenameTo;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs DDL that can open a new way to an archived table, such as a view over one or a cascade towards one. No gateway could know
 * of that way before the statement ends, so they all hold back the statements that could take it, from before it begins.
 */
public final class DependentObjectDdl {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
    private static final Set<String> VERBS = Set.of("CREATE", "ALTER", "RENAME");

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
        Node root = sql.root();
        if (root instanceof ProgramDefinition program && program.table() != null) {
            held.add(new BlockedName(program.table().resolve(schema), false));
        } else if (root instanceof ProgramDefinition program && program.kind() != ProgramDefinition.Kind.EVENT) {
            held.add(new BlockedName(program.name().resolve(schema), true));
        } else if (root instanceof RenameTable rename) {
            RenameChain.steps(rename, schema).stream()
                    .filter(step -> leadsIndirectly(step.from(), catalog))
                    .forEach(step -> held.add(new BlockedName(step.to(), true)));
        }
        Identifier changed = root instanceof AlterTable alter
                ? alter.table()
                : root instanceof CreateTable create ? create.table() : null;
        if (changed != null && leadsIndirectly(changed.resolve(schema), catalog)) {
            // A foreign key's parent is in the child's schema unless it names another.
            String childSchema = changed.resolve(schema).schema();
            root.all(References.class).stream()
                    .filter(References::cascades)
                    .forEach(parent -> held.add(new BlockedName(parent.table().resolve(childSchema), false)));
            root.all(RenameTo.class)
                    .forEach(rename -> held.add(new BlockedName(rename.table().resolve(schema), false)));
        }
        return held;
    }

    /** An archived table's own changes have a fence already. */
    private static boolean leadsIndirectly(TableName name, CatalogSnapshot catalog) {
        return catalog.view(name) != null || !catalog.writesTo(name).isEmpty();
    }

    public static void run(DdlContext ddl, Set<BlockedName> held, Backend backend, Runnable statement) {
        Shard shard = ddl.shard();
        CatalogCache catalogCache = ddl.catalogCache();
        ArchiveHandle any =
                catalogCache.refresh().archived().stream().findFirst().orElse(null);
        if (any == null || !catalogCache.role().mayWriteCatalogOf(any.table())) {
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
