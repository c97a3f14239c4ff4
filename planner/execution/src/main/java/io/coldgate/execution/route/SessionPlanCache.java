package io.coldgate.execution.route;

import io.coldgate.core.value.HeapSized;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.read.SharedPlanCache;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One session's access to the plans of merged reads, which all sessions share. A statement that is found here is neither
 * planned nor prepared. A plan says nothing about an account: MySQL checks the grants at each run, because the query for
 * the hot rows names every column that the statement does.
 */
final class SessionPlanCache {
    private static final int MAX_CHARS = 2000;
    private static final int MAX_VARIANTS = 8;

    /** A statement, and the plan of an earlier one like it. */
    record Match(Statement sql, CachedPlan cached) {}

    /**
     * All that a plan and its column definitions depend on, beside the catalog snapshot and the fixed literals.
     *
     * @param text without its literals
     * @param origin null for the text protocol
     */
    private record ShapeAndSettings(String text, ClientRequest.@Nullable Origin origin, SessionState settings) {
        // Each look-up computes this on the event loop, and few shapes come with more than one set of settings.
        @Override
        public int hashCode() {
            return 31 * text.hashCode() + Objects.hashCode(settings.schema());
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof ShapeAndSettings key
                    && text.equals(key.text)
                    && Objects.equals(origin, key.origin)
                    && settings.equals(key.settings);
        }
    }

    /** The plans of one shape that differ in their fixed literals, as {@code ORDER BY 1} does from {@code ORDER BY 2}. */
    private record Variants(List<CachedPlan> newestFirst) implements HeapSized {
        @Override
        public int heapBytes() {
            return newestFirst.stream().mapToInt(CachedPlan::heapBytes).sum();
        }
    }

    /** The last text that was lexed. A statement that the event loop gives up on is looked for again by a worker. */
    private @Nullable Lexed last;

    private record Lexed(RawSql typed, Dialect dialect, ParameterizedText text, String shape) {}

    private Lexed lex(RawSql typed, Dialect dialect) {
        if (last == null || !last.typed().equals(typed) || !last.dialect().equals(dialect)) {
            ParameterizedText text = new ParameterizedText(typed, dialect);
            last = new Lexed(typed, dialect, text, text.key());
        }
        return last;
    }

    static boolean isShortEnough(RawSql typed) {
        return typed.length() <= MAX_CHARS;
    }

    /** @param origin null for the text protocol */
    void remember(
            SharedPlanCache shared,
            RawSql typed,
            ClientRequest.@Nullable Origin origin,
            SessionState state,
            RoutingDecision decision,
            MergeTemplate template) {
        Lexed sql = lex(typed, state.dialect());
        ShapeAndSettings key = new ShapeAndSettings(sql.shape(), origin, state);
        Variants known = shared.get(decision.catalog(), key, Variants.class);
        Stream<CachedPlan> others =
                known == null ? Stream.empty() : known.newestFirst().stream().filter(plan -> !plan.fits(sql.text()));
        shared.put(
                decision.catalog(),
                key,
                new Variants(Stream.concat(Stream.of(new CachedPlan(decision, template, sql.text())), others)
                        .limit(MAX_VARIANTS)
                        .toList()));
    }

    /** Null unless some session has run a statement of this shape, under the same settings and catalog snapshot. */
    @Nullable
    Match find(
            SharedPlanCache shared,
            RawSql typed,
            ClientRequest.@Nullable Origin origin,
            SessionState state,
            CatalogSnapshot catalog) {
        if (!isShortEnough(typed)) {
            return null;
        }
        Lexed sql = lex(typed, state.dialect());
        Variants known = shared.get(catalog, new ShapeAndSettings(sql.shape(), origin, state), Variants.class);
        for (CachedPlan plan : known == null ? List.<CachedPlan>of() : known.newestFirst()) {
            if (plan.fits(sql.text())) {
                return new Match(sql.text().statement(), plan);
            }
        }
        return null;
    }
}
