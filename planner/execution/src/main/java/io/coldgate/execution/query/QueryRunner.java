package io.coldgate.execution.query;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.FileFinder;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.diagnostics.DiagnosticCounters;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.function.InlineTable;
import io.coldgate.execution.merge.MergeRead;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.page.PagedRead;
import io.coldgate.execution.read.ExplainRow;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.StageRead;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.page.CteInliner;
import io.coldgate.plan.page.IdleOrderRemover;
import io.coldgate.plan.page.ImplicitOrder;
import io.coldgate.plan.path.MergePlan;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one read that MySQL cannot be left alone with, by the merge path or the stage path. */
public final class QueryRunner {
    /**
     * How it was answered.
     *
     * @param foundRows what {@code FOUND_ROWS()} should say next, or null if the server knows
     * @param template set if the statement was merged just as it came
     */
    public record AnsweredRead(
            String path, @Nullable Long foundRows, @Nullable MergeTemplate template) {
        AnsweredRead(String path) {
            this(path, null, null);
        }
    }

    /** Makes a runner for one statement. */
    public interface Factory {
        QueryRunner create(StatementContext context, CatalogSnapshot catalog);
    }

    private final ReadContext readContext;
    private final CatalogCache catalogCache;
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final BuiltinRewriter builtins;

    public QueryRunner(
            ReadContext readContext,
            CatalogCache catalogCache,
            BuiltinRewriter builtins,
            StatementContext context,
            CatalogSnapshot catalog) {
        this.readContext = readContext;
        this.catalogCache = catalogCache;
        this.context = context;
        this.catalog = catalog;
        this.builtins = builtins;
    }

    public RawSql standIn(Statement sql) {
        Statement standIn = builtins.standIn(parse(ViewExpander.withoutTableStatements(sql)));
        return context.unnumbered(standIn.text());
    }

    /**
     * Null, having sent nothing, if the statement turns out to need nothing of the gateway.
     *
     * @param typed the text that MySQL would name the columns by
     */
    public @Nullable AnsweredRead run(
            Statement sql, RawSql typed, boolean explain, DiagnosticCounters counters, ResultSink client) {
        QueryStructure parsed = orServersError(typed, () -> parse(ViewExpander.withoutTableStatements(sql)));
        Statement evaluated = withCounters(builtins.evaluate(parsed), counters);
        boolean rewritten = !evaluated.equals(parsed.sql());
        QueryStructure structure = orServersError(
                rewritten ? evaluated.text() : typed, () -> expand(rewritten ? parse(evaluated) : parsed));
        List<ArchiveHandle> archives = structure
                .tables()
                .flatMap(table -> Stream.ofNullable(
                        catalog.archived(table.table(context.state().schema()))))
                .distinct()
                .toList();
        ResultSink sink = explain ? client : builtins.into(client);
        if (archives.isEmpty()) {
            if (!rewritten) {
                return null;
            }
            context.forward(RawSql.format("%s%s", explain ? "EXPLAIN " : "", evaluated.text()), sink);
            return new AnsweredRead("function");
        }
        QueryContext query = QueryContext.of(readContext.planning(context, catalog), structure);
        boolean asSent = structure.sql().equals(sql);
        Description description = new Description(rewritten ? evaluated.text() : typed, sql, archives);
        PagedRead paged = orServersError(description.sql, () -> {
            archives.forEach(ArchiveHandle::requireUnchanged);
            MergePlan merged = MergePlan.of(query);
            PagedRead read = merged == null || merged.groupsForPage()
                    ? new PagedRead(readContext, context, catalog, query)
                    : null;
            return merged == null || (read != null && read.hasFirstRows()) ? read : null;
        });
        if (!explain
                && paged != null
                && paged.runOnHotRows(() -> asSent && namesSurvive(structure)
                        ? sink
                        : StageRead.describedAs(query, description.columns(), context, sink))) {
            return new AnsweredRead("stage");
        }
        List<ResultColumn> described = description.columns();
        try {
            return read(query, paged, described, explain, asSent, sink);
        } catch (SqlError e) {
            // MySQL allows the statement, so what it has denied is the catalog, or a table behind a view.
            throw e.denied()
                    ? Refusal.CATALOG_GRANT.of(
                            archives.get(0).name(),
                            archives.stream()
                                    .map(archive -> Sql.name(archive.name().schema()))
                                    .distinct()
                                    .collect(joining(".* and ")))
                    : e;
        }
    }

    private QueryStructure expand(QueryStructure structure) {
        ViewExpander expander = new ViewExpander(readContext.planning(context, catalog));
        QueryStructure expanded = expander.unfold(structure);
        if (!readContext.uses(Optimisation.TOP_ROWS)
                || expanded.tables()
                        .allMatch(table ->
                                catalog.archived(table.table(context.state().schema())) == null)) {
            return expanded;
        }
        Statement simpler = IdleOrderRemover.apply(
                expanded, new VolatilityCheck(expanded.sql().root(), catalog::isStoredFunction));
        simpler = simpler.equals(expanded.sql()) ? CteInliner.apply(expanded) : simpler;
        if (simpler.equals(expanded.sql()) && expanded.blocks().stream().anyMatch(QueryRunner::limitsWithoutOrder)) {
            simpler = ImplicitOrder.apply(QueryContext.of(readContext.planning(context, catalog), expanded));
        }
        return simpler.equals(expanded.sql()) ? expanded : expand(parse(simpler));
    }

    private static boolean limitsWithoutOrder(QueryBlock block) {
        return block.select().limit() != null && block.select().orderBy().isEmpty();
    }

    /** Whether MySQL names the result's columns the same when the statement is written out again, without comments. */
    private boolean namesSurvive(QueryStructure structure) {
        Statement sql = structure.sql();
        return structure.blocks().stream()
                .flatMap(block -> block.select().items().stream())
                .allMatch(item -> context.unnumbered(sql.text(item)).equals(sql.typed(item)));
    }

    /** The columns of the client's statement, which the server is asked for once. It thereby accepts the statement. */
    private final class Description {
        private final RawSql sql;
        private final Statement statement;
        private final List<ArchiveHandle> archives;
        private @Nullable List<ResultColumn> columns;

        Description(RawSql sql, Statement statement, List<ArchiveHandle> archives) {
            this.sql = sql;
            this.statement = statement;
            this.archives = archives;
        }

        List<ResultColumn> columns() {
            if (columns == null) {
                columns = context.describe(sql);
                requireReadable(statement, archives, columns);
            }
            return columns;
        }
    }

    /** @param paged null if a merge plan is sure to be better */
    private AnsweredRead read(
            QueryContext query,
            @Nullable PagedRead paged,
            List<ResultColumn> described,
            boolean explain,
            boolean asSent,
            ResultSink sink) {
        MergeTemplate template = MergeTemplate.of(context, catalog, query, described);
        MergeRead merge = template == null ? null : template.bind(readContext, context, query.sql());
        if (merge != null && !explain) {
            return paged != null && paged.runFirstRows(described, true, sink)
                    ? new AnsweredRead("stage", paged.foundRows(), null)
                    : new AnsweredRead(
                            "merge",
                            merge.run(paged == null ? sink : paged.hidingSnapshot(sink)),
                            asSent && paged == null ? template : null);
        }
        PagedRead staged = paged != null ? paged : new PagedRead(readContext, context, catalog, query);
        if (explain) {
            explain(
                    merge != null ? List.of(merge.explain()) : staged.explain(described),
                    query.plan().failure(),
                    sink);
            return new AnsweredRead("explain");
        }
        context.stats().add(ScanStats.Counter.UNPLANNED, query.plan().failure() == null ? 0 : 1);
        if (!staged.runFirstRows(described, false, sink)) {
            staged.runWhole(described, sink);
        }
        return new AnsweredRead("stage", staged.foundRows(), null);
    }

    private QueryStructure parse(Statement sql) {
        return new QueryStructure(sql, catalog.namesIgnoreCase());
    }

    /** Where the statement is simply wrong, the client gets the server's own error. */
    private <T extends @Nullable Object> T orServersError(RawSql typed, Supplier<T> analysis) {
        try {
            return analysis.get();
        } catch (RuntimeException e) {
            context.describe(typed);
            throw e;
        }
    }

    private Statement withCounters(Statement sql, DiagnosticCounters counters) {
        Edits edits = counters.fillIn(sql);
        if (!edits.isEmpty()) {
            parse(sql).keepColumnNames(edits);
        }
        return edits.apply();
    }

    private void requireReadable(Statement sql, List<ArchiveHandle> archives, List<ResultColumn> described) {
        for (String charset : List.of(
                context.state().connectionCharset(),
                Objects.requireNonNullElse(context.state().resultsCharset(), ""))) {
            if (charset.matches("ucs2|utf16.*|utf32|swe7")) {
                throw Refusal.SESSION_SETTING.of("the character set " + charset);
            }
        }
        if (context.state().sqlMode().contains("ORACLE")) {
            throw Refusal.SESSION_SETTING.of("sql_mode = ORACLE");
        }
        for (ArchiveHandle archive : archives) {
            // A column that the archive lacks shows a change that the last refresh was too early for.
            boolean surprise = described.stream()
                    .anyMatch(column -> column.stored()
                            && sql.dialect()
                                    .decode(column.names().get(3))
                                    .equals(archive.name().name())
                            && archive.layout()
                                            .column(sql.dialect()
                                                    .decode(column.names().get(5)))
                                    == null);
            if (surprise) {
                catalogCache.refresh();
            }
            archive.requireUnchanged();
        }
    }

    private void explain(List<ExplainRow> explanations, @Nullable String unplanned, ResultSink sink) {
        InlineTable rows = new InlineTable(
                context, Long.MAX_VALUE, "plan", "table path pushed_filter columns #files #files_in_range finished_by");
        for (ExplainRow each : explanations) {
            FileFinder.Found found = each.archive()
                    .view(new GuardReader(context, each.archive()).position().row())
                    .finder()
                    .find(each.filter());
            String filter = each.filter().sql((column, value) -> {
                String shown = Values.display(column.type(), value);
                return column.type().family() == TypeFamily.INTEGER
                                || column.type().family() == TypeFamily.DECIMAL
                        ? shown
                        : "'" + shown + "'";
            });
            rows.add(
                    each.archive().name(),
                    each.path(),
                    each.filter().equals(Filter.all()) ? null : filter,
                    each.columns().stream().map(Column::name).collect(joining(", ")),
                    found.files().size() + found.withoutKey() + found.outOfRange(),
                    found.files().size() + found.withoutKey(),
                    each.finish() + (unplanned == null ? "" : "; no plan, because " + unplanned));
        }
        context.forward(rows.select().concat(StatementContext.NO_LIMIT), sink);
    }
}
