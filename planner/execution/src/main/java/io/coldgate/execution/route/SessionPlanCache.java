package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.text.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one session's recent merged reads, keyed by their text without literals. A statement that is found here
 * is neither parsed nor prepared. MySQL still checks the grants, because the query for the hot rows names every column.
 */
final class SessionPlanCache {
    private static final int MAX_STATEMENTS = 16;
    private static final int MAX_CHARS = 2000;

    /** A statement that can be run again with other literals. */
    static final class CachedPlan {
        final RoutingDecision decision;
        final MergeTemplate template;
        /** The literals that the plan depends on, which another statement must share. */
        private final Map<Span, String> fixed;

        /** Whether MySQL had none of its rows last time, and so probably has none now. */
        boolean cold;
        /** The guard's position then, if it was asked for by itself. */
        @Nullable
        List<String> position;

        /** How many runs are not read ahead, after one that took too long on the event loop. */
        long skipsLeft;

        private CachedPlan(RoutingDecision decision, MergeTemplate template, ParameterizedText text) {
            this.decision = decision;
            this.template = template;
            this.fixed = text.literals();
            fixed.keySet().removeIf(template.plan()::takesAnyLiteralAt);
        }
    }

    /** A statement, and what is known from an earlier one like it. */
    record Match(Statement sql, CachedPlan cached) {}

    private record Key(String text, boolean prepared) {}

    private final Map<Key, CachedPlan> statements = new LinkedHashMap<>(MAX_STATEMENTS, 0.75f, true);
    private @Nullable SessionState state;

    void remember(RawSql text, boolean prepared, SessionState now, RoutingDecision decision, MergeTemplate template) {
        if (!isUnder(now)) {
            statements.clear();
            state = now;
        }
        if (text.length() <= MAX_CHARS) {
            ParameterizedText sql = new ParameterizedText(text, now.dialect());
            statements.put(new Key(sql.key(), prepared), new CachedPlan(decision, template, sql));
        }
        if (statements.size() > MAX_STATEMENTS) {
            statements.remove(statements.keySet().iterator().next());
        }
    }

    /**
     * Compares by identity: the statement that made the gateway read the state again may have created a temporary
     * table.
     */
    @SuppressWarnings("ReferenceEquality")
    private boolean isUnder(SessionState now) {
        return state == now;
    }

    /** Null unless a statement of this shape has run under the same session state and catalog snapshot. */
    @Nullable
    Match find(ClientRequest request, SessionState now, CatalogSnapshot catalog) {
        if (statements.isEmpty() || !isUnder(now) || request.sql().length() > MAX_CHARS) {
            return null;
        }
        ParameterizedText sql = new ParameterizedText(request.sql(), now.dialect());
        CachedPlan cached = statements.get(new Key(sql.key(), request.parameters() != null));
        if (cached == null
                || !cached.decision.catalog().equals(catalog)
                || (request.origin() != null && !request.origin().equals(cached.decision.origin()))) {
            return null;
        }
        return sql.has(cached.fixed) ? new Match(sql.statement(), cached) : null;
    }
}
