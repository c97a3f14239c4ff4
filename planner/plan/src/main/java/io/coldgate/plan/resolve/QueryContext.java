package io.coldgate.plan.resolve;

import static java.util.Objects.requireNonNull;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** What the parts of the stage path share while they plan one statement. */
public record QueryContext(
        ReadContext reading,
        StatementContext execution,
        CatalogSnapshot knowledge,
        QueryStructure structure,
        Map<TableRef, ArchiveHandle> archives,
        ColumnResolver columns) {
    public static QueryContext of(
            ReadContext reading, StatementContext execution, CatalogSnapshot knowledge, QueryStructure structure) {
        Map<TableRef, ArchiveHandle> archives = new LinkedHashMap<>();
        structure
                .tables()
                .forEach(table -> Optional.ofNullable(
                                knowledge.archived(table.table(execution.state().schema())))
                        .ifPresent(archive -> archives.put(table, archive)));
        return new QueryContext(
                reading, execution, knowledge, structure, archives, new ColumnResolver(structure, archives, execution));
    }

    public Statement sql() {
        return structure.sql();
    }

    public ArchiveHandle archive(TableRef table) {
        return requireNonNull(archives.get(table));
    }

    /** Whether evaluating the span twice, or for fewer rows, could give another result or leave another trace. */
    public boolean isVolatile(Span span) {
        Statement sql = sql();
        return span.indexes()
                .anyMatch(i -> sql.is(i, ":=")
                        || (sql.is(i, "VALUE") && sql.is(i + 1, "FOR"))
                        || (sql.isCall(i)
                                && ((sql.get(i).in(Keywords.VOLATILE) && !isSteadyId(i))
                                        || knowledge.isStoredFunction(sql.name(i)))));
    }

    /** Whether the block's result depends on rows' places among their neighbours. */
    public boolean numbersRows(QueryBlock block) {
        return structure.own(block, block.span()).anyMatch(i -> sql().is(i, "OVER"));
    }

    /** {@code LAST_INSERT_ID()} holds still unless the statement also calls it with an argument. */
    private boolean isSteadyId(int call) {
        Statement sql = sql();
        return sql.is(call, "LAST_INSERT_ID")
                && sql.all().indexes().noneMatch(i -> sql.is(i, "LAST_INSERT_ID") && !sql.is(i + 2, ")"));
    }
}
