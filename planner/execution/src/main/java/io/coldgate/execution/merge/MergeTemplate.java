package io.coldgate.execution.merge;

import static java.util.stream.Collectors.joining;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.path.MergePlan;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@link MergePlan} with all that running it needs. It holds for any statement with the same tokens but for its
 * {@linkplain MergePlan#takesAnyLiteralAt literals}, in a session with the same settings.
 *
 * @param slots for each output, its place among the plan's terms
 * @param sameWidth a further condition that fails if the table has got a column which would be an output
 *
 */
public record MergeTemplate(
        ArchiveHandle archive,
        MergePlan plan,
        int[] slots,
        List<ResultColumn> described,
        List<CellEncoder> encoders,
        String sameWidth,
        ColdProbe probe) {
    /**
     * Null unless the statement has a merge plan, and the gateway can encode each of its columns.
     *
     * @param described the statement's columns, from the server, which has thereby accepted it
     */
    public static @Nullable MergeTemplate of(
            StatementContext context, CatalogSnapshot catalog, QueryContext query, List<ResultColumn> described) {
        MergePlan plan = MergePlan.of(query);
        if (plan == null || plan.tablePlan().outputs().size() != described.size()) {
            return null;
        }
        ArchiveHandle archive = catalog.handleOf(plan.archive());
        List<Term> outputs = plan.tablePlan().outputs();
        List<CellEncoder> encoders = IntStream.range(0, described.size())
                .mapToObj(i -> Stream.ofNullable(CellEncoder.of(outputs.get(i), described.get(i), context)))
                .flatMap(Function.identity())
                .toList();
        return encoders.size() < described.size()
                ? null
                : new MergeTemplate(
                        archive,
                        plan,
                        outputs.stream().mapToInt(plan.terms()::indexOf).toArray(),
                        described,
                        encoders,
                        plan.block().hasStar() ? sameWidth(archive) : "",
                        new ColdProbe(archive, plan, context.dialect()));
    }

    private static String sameWidth(ArchiveHandle archive) {
        return archive.layout().columns().stream()
                .filter(column -> !column.invisible())
                .map(column -> "NULL")
                .collect(joining(
                        ", ", " AND ((SELECT * FROM " + archive.name().sql() + " LIMIT 0) <=> (", ")) IS NOT NULL"));
    }

    /** Null if {@link MergePlan#bind} declines the statement's constants, or the session cannot run its query. */
    public @Nullable MergeRead bind(ReadContext readContext, StatementContext context, Statement sql) {
        MergePlan.Selection selection =
                plan.block().countsFoundRows() && context.maybeLockedTables() ? null : plan.bind(context, sql);
        return selection == null
                ? null
                : new MergeRead(readContext, context, this, selection.filter(), selection.limit());
    }
}
