package io.coldgate.planner.stage;

import static java.util.stream.Collectors.joining;

import io.coldgate.planner.plan.Limit;
import io.coldgate.planner.read.Explanation;
import io.coldgate.planner.read.Guard;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.route.Knowledge;
import io.coldgate.planner.session.Completion;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.ResultColumn;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.session.SqlError;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Edits;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.Token;
import io.coldgate.storage.catalog.FileCatalog;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The stage path: the gateway hands MySQL the archived rows that can matter, and MySQL runs the client's statement with
 * both tiers in place of each archived table.
 */
public final class StageRead {
    /** How many files a running purge may get through between the scan and the statement, on each try. */
    private static final List<Integer> FILES_AHEAD = List.of(1, 1, 4, 32, 256, 1 << 20);

    private static final int NOT_LOCKED = 1100;
    private static final Set<Integer> NOT_GROUPED = Set.of(1055, 1140, 1463);

    /** Functions that treat a zero date, or text that spells one, differently under NO_ZERO_DATE and its kin. */
    private static final Set<String> DATE_CHECKING = Keywords.of("""
            CAST CONVERT DATE TIMESTAMP STR_TO_DATE DATE_FORMAT EXTRACT FROM_DAYS LEAST GREATEST ADDTIME SUBTIME TIMEDIFF
            LAST_DAY MONTHNAME YEAR MONTH DAY DAYOFMONTH QUARTER""");

    private final Staging staging;
    private final Execution execution;
    private final Statement sql;
    private final List<ResultColumn> described;
    private final Set<String> sqlMode;
    private boolean lockedTables;
    private boolean relaxedDates;
    private boolean inOwnSnapshot;

    /** @param described the columns of the statement as the client sent it */
    public StageRead(
            Reading reading,
            Execution execution,
            Knowledge knowledge,
            Structure structure,
            List<ResultColumn> described) {
        this.staging = Staging.of(reading, execution, knowledge, structure);
        this.execution = execution;
        this.sql = structure.sql();
        this.described = described;
        this.sqlMode = new TreeSet<>(execution.state().sqlMode());
        for (int i : sql.all()
                .indexes()
                .filter(i -> sql.is(i, "AGAINST") && sql.is(i + 1, "("))
                .toArray()) {
            int start = sql.partner(i - 1);
            if (!staging.columns().uses(new Span(start, i)).isEmpty() || !sql.is(i - 1, ")")) {
                throw Refusal.FULL_TEXT.of(tables());
            }
        }
    }

    public List<Explanation> explain() {
        return sources(true).stream().map(Source::explain).toList();
    }

    private List<Source> sources(boolean joinable) {
        return staging.archives().keySet().stream()
                .map(table -> new Source(staging, table, joinable))
                .toList();
    }

    public void run(ResultSink client) {
        int status = execution.backend().status();
        attempt(new ResultSink.Forwarding(client) {
            @Override
            public void end(Completion completion) {
                super.end(inOwnSnapshot ? completion.inTransactionOf(status) : completion);
            }
        });
    }

    /** Rows cannot change tier within one snapshot, so a lone statement that has lost a race takes one for all its queries. */
    private void holdSnapshot() {
        if (!inOwnSnapshot && execution.autocommits() && !staging.isVolatile(sql.all())) {
            execution.holdSnapshot();
            inOwnSnapshot = true;
        }
    }

    private void attempt(ResultSink client) {
        Block root = staging.structure().root().only();
        Limit limit = root == null || root.countsFoundRows() ? null : Limit.of(execution, sql, root, 1);
        boolean nothing = limit != null && limit.count() == 0;
        for (int attempt = 0; attempt < FILES_AHEAD.size(); ) {
            InlineRows.Budget budget = new InlineRows.Budget(staging.reading().stageBytes());
            int filesAhead = FILES_AHEAD.get(attempt);
            boolean oneByOne = attempt >= 3 && !inOwnSnapshot;
            List<Source.Handed> handed = sources(!lockedTables && attempt < 3).stream()
                    .map(source -> source.hand(budget, filesAhead, nothing, oneByOne))
                    .toList();
            boolean parameters = sql.all().indexes().anyMatch(i -> sql.get(i).kind() == Token.Kind.PARAMETER);
            HeldResult result = new HeldResult(
                    new OriginalColumns(client, described, retyped(root), execution.binary(), parameters));
            try {
                if (execute(handed, result)) {
                    result.release();
                    return;
                }
                attempt++;
            } catch (SqlError e) {
                if (Tripwire.STALE.caused(e)) {
                    attempt++;
                } else if (result.anySent() || !adapt(e)) {
                    throw Tripwire.REPEATED_HOUR.caused(e)
                            ? Refusal.REPEATED_HOUR.of(tables())
                            : Tripwire.ZERO_DATE.caused(e) ? Refusal.ZERO_DATE.of(tables()) : e;
                }
            }
            if (result.anySent()) {
                break;
            }
            execution.releaseVariables();
            if (attempt > 0) {
                holdSnapshot();
            }
        }
        throw Refusal.UNSTABLE.of(tables());
    }

    private BitSet retyped(@Nullable Block root) {
        BitSet retyped = new BitSet();
        for (int i = 0; root != null && root.items().size() == described.size() && i < described.size(); i++) {
            retyped.set(
                    i,
                    staging.columns().uses(root.items().get(i).expression()).values().stream()
                            .anyMatch(use -> !use.column().type().members().isEmpty()));
        }
        return retyped;
    }

    /** Returns false if the result cannot be trusted. */
    private boolean execute(List<Source.Handed> handed, HeldResult result) {
        if (!described.isEmpty()
                && !staging.isVolatile(sql.all())
                && handed.stream().allMatch(Source.Handed::isEmpty)) {
            // No archived row matters, so the statement keeps its indexes. The purge only moves forward: if it has
            // not passed the scan's end afterwards, it had not in the statement's snapshot either.
            execution.forward(sql.text(sql.all()), result);
            return handed.stream().allMatch(this::stillCovers);
        }
        if (handed.stream().anyMatch(Source.Handed::hasInvalidDates)
                || (rejectsZeroDates() && handed.stream().anyMatch(Source.Handed::hasZeroDates))) {
            relaxDates();
        }
        execution.forward(rewritten(handed), result);
        return true;
    }

    /** Asks the gateway's own connection first, so as not to disturb the session's warnings and row counts. */
    private boolean stillCovers(Source.Handed handed) {
        Archive archive = handed.source().archive();
        return staging.reading().shard().server().call(db -> new FileCatalog(db, archive.table()).purgedTo())
                        <= handed.end()
                || new Guard(execution, archive).position().row().purgedTo() <= handed.end();
    }

    private String rewritten(List<Source.Handed> handed) {
        Edits edits = new Edits(sql);
        List<PartialAggregates> folded = handed.stream()
                .map(each -> each.source().rows())
                .filter(PartialAggregates.class::isInstance)
                .map(PartialAggregates.class::cast)
                .toList();
        TypeRepairs repairs = new TypeRepairs(staging, edits);
        repairs.apply(index -> folded.stream().anyMatch(partial -> partial.consumes(index)));
        folded.forEach(partial -> partial.rewrite(edits));
        boolean strictDates = !relaxedDates && !sql.dialect().version().mariaDb();
        handed.forEach(each -> edits.replace(
                each.source().table().span(), each.derivedTable(repairs.instants(), !lockedTables, strictDates)));
        repairs.finish();
        staging.structure().keepColumnNames(edits);
        return edits.render(sql.all());
    }

    /** Changes what an error shows to be in the way. Returns false if it is the statement's own error. */
    private boolean adapt(SqlError error) {
        if (error.code() == NOT_LOCKED && !lockedTables) {
            lockedTables = true;
            return true;
        }
        if (Tripwire.ZERO_DATE.caused(error) && !relaxedDates) {
            relaxDates();
            return true;
        }
        // The server accepted the client's statement, knowing keys that a derived table does not have.
        if (NOT_GROUPED.contains(error.code()) && sqlMode.removeAll(Set.of("ONLY_FULL_GROUP_BY", "ANSI"))) {
            setMode();
            return true;
        }
        return false;
    }

    private boolean rejectsZeroDates() {
        return sqlMode.contains("NO_ZERO_DATE") || sqlMode.contains("NO_ZERO_IN_DATE");
    }

    /** The server lets such dates into a derived table only in a lenient mode, which must change nothing else. */
    private void relaxDates() {
        if (relaxedDates) {
            return;
        }
        boolean sensitive = sql.all()
                .indexes()
                .filter(i -> sql.isCall(i) && sql.get(i).in(DATE_CHECKING))
                .anyMatch(i -> {
                    boolean cast = sql.is(i, "CAST") || sql.is(i, "CONVERT");
                    return !cast || sql.has(sql.inside(i + 1), Set.of("DATE", "DATETIME"));
                });
        if (sensitive && (!sqlMode.contains("ALLOW_INVALID_DATES") || rejectsZeroDates())) {
            throw Refusal.ZERO_DATE.of(tables());
        }
        relaxedDates = true;
        sqlMode.removeAll(Set.of("NO_ZERO_DATE", "NO_ZERO_IN_DATE", "TRADITIONAL"));
        sqlMode.add("ALLOW_INVALID_DATES");
        setMode();
    }

    private void setMode() {
        Function<Set<String>, String> literal =
                modes -> modes.stream().filter(mode -> !mode.isEmpty()).collect(joining(",", "'", "'"));
        execution.set(
                "sql_mode",
                literal.apply(sqlMode),
                literal.apply(execution.state().sqlMode()));
    }

    private String tables() {
        return staging.archives().values().stream()
                .map(archive -> archive.name().toString())
                .distinct()
                .collect(joining(", "));
    }
}
