package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.SqlAssertion;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Select;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a write lock the hot rows that give it keys, so that the {@link PhantomCheck} afterwards still finds them.
 *
 * <p>Under READ COMMITTED, InnoDB runs the queries of an UPDATE or INSERT ... SELECT in one snapshot. With a locking clause
 * they would see the newest rows instead, and so perhaps half of another transaction. Such a write therefore keeps its queries
 * as they are, and gets a condition that reads the keys twice: in the snapshot, and with locks. It fails if a key of the
 * snapshot has gone before it could be locked. Other writes have no snapshot to keep, and simply get locking clauses.
 *
 * <p>Locks do not help where a further row can remove a key from the result. There the condition compares the snapshot's keys
 * with the {@link ExpectedKeys}.
 */
final class ReadLocks {
    private static final int NOT_LOCKED = 1100;
    private static final int CANNOT_REOPEN = 1137;

    private record KeyQuery(RawSql text, int width) {}

    private final StatementContext context;
    private final WriteStatement write;
    private final Map<KeyQuery, Set<Integer>> keyPositions = new LinkedHashMap<>();
    private final Map<KeyQuery, ExpectedKeys> expected = new HashMap<>();

    ReadLocks(StatementContext context, WriteStatement write) {
        this.context = context;
        this.write = write;
    }

    /**
     * Asks that the keys which a query gives in the statement stay until the transaction ends.
     *
     * @param width how many columns the query has
     * @param positions where the keys are among them
     */
    void keep(RawSql query, int width, List<Integer> positions) {
        keyPositions
                .computeIfAbsent(new KeyQuery(query, width), unused -> new TreeSet<>())
                .addAll(positions);
    }

    /** Asks that a query which is {@linkplain #keep kept} give the statement no keys but those with these digests. */
    void expect(RawSql query, int width, List<Integer> positions, Set<BigDecimal> digests) {
        expected.computeIfAbsent(new KeyQuery(query, width), unused -> new ExpectedKeys())
                .add(positions, digests);
    }

    /**
     * After the statement and the probes that follow it: whether it used only expected keys. A statement without a
     * snapshot cannot check that itself, so its keys must have been the same before and after.
     */
    boolean usedExpectedKeys() {
        return !locksQueries() || expected.values().stream().noneMatch(ExpectedKeys::varied);
    }

    /** Whether the statement's own queries get locking clauses. */
    boolean locksQueries() {
        boolean readsSnapshot =
                !context.maybeUncommitted() && (write.kind() == WriteStatement.Kind.UPDATE || write.query() != null);
        return !keyPositions.isEmpty() && !readsSnapshot;
    }

    /**
     * Changes the statement's queries, and returns a condition for the WHERE of an UPDATE if it needs one.
     *
     * @param archived the table to name in a refusal
     */
    @Nullable
    RawSql apply(Edits edits, LockingProbes probes, Supplier<TableName> archived) {
        if (locksQueries()) {
            lockQueries(edits, probes);
            return null;
        }
        RawSql condition = keyPositions.keySet().stream()
                .filter(query -> canChange(query, probes, archived))
                .map(query -> SqlAssertion.STALE.failIf(uncheckedKey(query, probes)))
                .collect(RawSql.joining(" AND "));
        Node source = write.query();
        if (condition.isEmpty() || source == null) {
            return condition.isEmpty() ? null : condition;
        }
        QueryStructure query = probes.structure(edits.render(source));
        Edits restricted = new Edits(query.sql());
        // The server may skip any one block of a UNION.
        for (QueryBlock block : query.root().blocks()) {
            Select select = block.select();
            if (select.from() != null || select.where() != null) {
                block.restrict(restricted, condition);
            } else {
                restricted.append(
                        select.items().get(select.items().size() - 1), RawSql.format("FROM DUAL WHERE %s", condition));
            }
        }
        RawSql checked = restricted.render();
        // The server would end the connection.
        if (checked.length() + write.sql().text().length() >= context.state().maxPacketBytes()) {
            throw Refusal.ISOLATION.of(archived.get());
        }
        edits.replace(source, checked);
        return null;
    }

    private void lockQueries(Edits edits, LockingProbes probes) {
        // The rewrite of an outermost query covers the queries inside it.
        for (Query query : write.node().all(Query.class, node -> !isQuery(node))) {
            if (isQuery(query)) {
                edits.replace(query, probes.locked(edits.render(query), false));
            }
        }
    }

    /** An opaque node here is an expression, because a query that cannot be read has been refused. */
    private static boolean isQuery(Node node) {
        return node instanceof Query && !(node instanceof Opaque);
    }

    /**
     * Whether another session can change the query's rows. It cannot under LOCK TABLES or in temporary tables, which are also
     * where the server may not let a statement name a table twice.
     */
    private boolean canChange(KeyQuery query, LockingProbes probes, Supplier<TableName> archived) {
        List<TableName> tables = probes.structure(query.text())
                .tables()
                .flatMap(table -> Stream.ofNullable(table.table(context.state().schema())))
                .toList();
        if (tables.isEmpty()) {
            return false;
        }
        try {
            context.describe(RawSql.format("SELECT %s", lostKey(query, probes)));
            return true;
        } catch (SqlError e) {
            if (e.code() == NOT_LOCKED
                    || (e.code() == CANNOT_REOPEN && tables.stream().allMatch(context::isTemporary))) {
                return false;
            }
            throw e.fatal() ? e : Refusal.ISOLATION.of(archived.get());
        }
    }

    /** SQL that is true if the snapshot has a key that no probe, before or after the statement, is sure to find. */
    private RawSql uncheckedKey(KeyQuery query, LockingProbes probes) {
        ExpectedKeys keys = expected.get(query);
        return keys == null
                ? lostKey(query, probes)
                : keys.hasOther(probes.withFixedUuids(query.text()), query.width());
    }

    /** SQL that locks the query's rows, and is true if the snapshot has a key that they lack. */
    private RawSql lostKey(KeyQuery query, LockingProbes probes) {
        RawSql repeatable = probes.withFixedUuids(query.text());
        RawSql keys = LockedTargetRows.packed(requireNonNull(keyPositions.get(query)).stream()
                .map(LockingProbes::column)
                .toList());
        return RawSql.format(
                        "EXISTS (SELECT 1 FROM (SELECT SHA2(%1$s, 256) AS digest, 0 AS locked FROM %2$s UNION ALL SELECT SHA2(%1$s, 256), 1 FROM %3$s)",
                        keys,
                        LockingProbes.asTable(repeatable, query.width()),
                        LockingProbes.asTable(probes.locked(repeatable, false), query.width()))
                .concat(" AS _coldgate_keys GROUP BY _coldgate_keys.digest HAVING MAX(_coldgate_keys.locked) = 0)");
    }
}
