package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.util.HashMap;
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
        /** By token, the literals that must stay as they were. */
        private final Map<Integer, String> fixed = new HashMap<>();
        /** Whether MySQL had none of its rows last time, and so probably has none now. */
        boolean cold;
        /** The guard's position then, if it was asked for by itself. */
        @Nullable
        List<String> position;

        /** How many runs are not read ahead, after one that took too long on the event loop. */
        long skipsLeft;

        private CachedPlan(RoutingDecision decision, MergeTemplate template, Statement sql) {
            this.decision = decision;
            this.template = template;
            sql.all()
                    .indexes()
                    .filter(i -> isLiteral(sql.get(i)) && !template.takesAnyLiteralAt(i))
                    .forEach(i -> fixed.put(i, sql.get(i).text()));
        }
    }

    /** A statement, and what is known from an earlier one like it. */
    record Match(Statement sql, CachedPlan cached) {}

    private final Map<String, CachedPlan> statements = new LinkedHashMap<>(MAX_STATEMENTS, 0.75f, true);
    private @Nullable SessionState state;

    private static boolean isLiteral(Token token) {
        return token.kind() == Token.Kind.NUMBER || token.kind() == Token.Kind.STRING;
    }

    /** Appends a line break, so that an unclosed string ends beyond the text and is not taken for a literal. */
    private static Statement lex(String text, SessionState state) {
        return new Statement(text + "\n", state.dialect());
    }

    private static String keyOf(String text, Statement sql, boolean prepared) {
        StringBuilder key = new StringBuilder(text.length()).append(prepared ? 'p' : 't');
        int copied = 0;
        for (int i = 0; i < sql.all().to(); i++) {
            Token token = sql.get(i);
            if (isLiteral(token) && token.end() <= text.length()) {
                // Raw text has one char for each byte, so these cannot be mistaken for any of it.
                key.append(text, copied, token.start())
                        .append((char) (token.kind() == Token.Kind.NUMBER ? 0x100 : 0x101));
                copied = token.end();
            }
        }
        return key.append(text, copied, text.length()).toString();
    }

    void remember(String text, boolean prepared, SessionState now, RoutingDecision decision, MergeTemplate template) {
        if (!isUnder(now)) {
            statements.clear();
            state = now;
        }
        if (text.length() <= MAX_CHARS) {
            Statement sql = lex(text, now);
            statements.put(keyOf(text, sql, prepared), new CachedPlan(decision, template, sql));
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
        Statement sql = lex(request.sql(), now);
        CachedPlan cached = statements.get(keyOf(request.sql(), sql, request.parameters() != null));
        if (cached == null
                || !cached.decision.catalog().equals(catalog)
                || (request.origin() != null && !request.origin().equals(cached.decision.origin()))) {
            return null;
        }
        for (Map.Entry<Integer, String> literal : cached.fixed.entrySet()) {
            if (!sql.get(literal.getKey()).text().equals(literal.getValue())) {
                return null;
            }
        }
        return new Match(sql, cached);
    }
}
