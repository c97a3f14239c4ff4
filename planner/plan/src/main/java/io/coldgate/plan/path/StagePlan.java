package io.coldgate.plan.path;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.plan.aggregate.PartialAggregates;
import io.coldgate.plan.repair.TypeRepairs;
import io.coldgate.plan.resolve.FullTextSearches;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The stage path's plan: what each archived table hands to MySQL, and the statement that MySQL then runs. */
public final class StagePlan {
    /** Writes what takes an archived table's place. */
    public interface DerivedTables {
        /** The text, given the TIMESTAMP columns whose place in time matters to the statement. */
        RawSql textOf(TableRef table, Set<Column> instants);

        /** Makes the edits that need the statement's text with all its derived tables. */
        default void finish(Edits edits, Set<Column> instants) {}
    }

    private final QueryContext query;
    private final List<StagedTablePlan> tables;

    /** Throws a {@link Refusal} for a statement that cannot be staged. */
    public StagePlan(QueryContext query) {
        this.query = query;
        if (FullTextSearches.readArchivedColumn(query)) {
            throw Refusal.FULL_TEXT.of(tableNames());
        }
        this.tables = query.archives().keySet().stream()
                .map(table -> StagedTablePlan.of(query, table))
                .toList();
    }

    private StagePlan(QueryContext query, List<StagedTablePlan> tables) {
        this.query = query;
        this.tables = tables;
    }

    /** This plan, where these tables' rows are not folded. */
    public StagePlan unfolding(Set<TableRef> unfolded) {
        return new StagePlan(
                query,
                tables.stream()
                        .map(each -> unfolded.contains(each.table()) ? each.unfolded(query) : each)
                        .toList());
    }

    public boolean folds(TableRef table) {
        return tables.stream()
                .anyMatch(each -> each.table().equals(table) && each.rows() instanceof StagedTablePlan.Folded);
    }

    /** Whether the gateway can tell by itself which of the table's rows come first. */
    public boolean stopsEarly(TableRef table) {
        return tables.stream()
                .anyMatch(each -> each.table().equals(table)
                        && each.rows() instanceof StagedTablePlan.Plain plain
                        && plain.limit() != null);
    }

    /** Whether the table's filters name its rows by their key. */
    public boolean looksUp(TableRef table) {
        return tables.stream()
                .anyMatch(each -> each.table().equals(table)
                        && query.archive(table).layout().key().stream()
                                .allMatch(column -> Filter.and(each.filters()).pinning(column) != null));
    }

    public List<StagedTablePlan> tables() {
        return tables;
    }

    /** The archived tables, for a message. */
    public String tableNames() {
        return query.archives().values().stream()
                .map(archive -> archive.name().toString())
                .distinct()
                .collect(joining(", "));
    }

    /** The statement over derived tables. Throws a {@link Refusal} if it cannot be made to mean the same there. */
    public RawSql rewrite(DerivedTables derivedTables) {
        Edits edits = new Edits(query.sql());
        List<PartialAggregates> folded = tables.stream()
                .flatMap(each -> each.rows() instanceof StagedTablePlan.Folded rows
                        ? Stream.of(rows.aggregates())
                        : Stream.empty())
                .toList();
        TypeRepairs repairs = new TypeRepairs(query, edits);
        repairs.apply(name -> folded.stream().anyMatch(partial -> partial.removes(name)));
        folded.forEach(partial -> partial.rewrite(edits));
        tables.forEach(
                each -> edits.replace(each.table().node(), derivedTables.textOf(each.table(), repairs.instants())));
        derivedTables.finish(edits, repairs.instants());
        repairs.finish();
        query.structure().keepColumnNames(edits);
        return edits.render();
    }
}
