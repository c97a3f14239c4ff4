package io.coldgate.planner.stage;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.route.Knowledge;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.TableRef;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** What the parts of the stage path share while they plan one statement. */
record Staging(
        Reading reading,
        Execution execution,
        Knowledge knowledge,
        Structure structure,
        Map<TableRef, Archive> archives,
        Columns columns) {
    static Staging of(Reading reading, Execution execution, Knowledge knowledge, Structure structure) {
        Map<TableRef, Archive> archives = new LinkedHashMap<>();
        structure
                .tables()
                .forEach(table -> Optional.ofNullable(
                                knowledge.archived(table.table(execution.state().schema())))
                        .ifPresent(archive -> archives.put(table, archive)));
        return new Staging(
                reading, execution, knowledge, structure, archives, new Columns(structure, archives, execution));
    }

    Statement sql() {
        return structure.sql();
    }

    Archive archive(TableRef table) {
        return requireNonNull(archives.get(table));
    }

    /** Whether evaluating the span twice, or for fewer rows, could give another result or leave another trace. */
    boolean isVolatile(Span span) {
        Statement sql = sql();
        return span.indexes()
                .anyMatch(i -> sql.is(i, ":=")
                        || (sql.is(i, "VALUE") && sql.is(i + 1, "FOR"))
                        || (sql.isCall(i)
                                && ((sql.get(i).in(Keywords.VOLATILE) && !isSteadyId(i))
                                        || knowledge.isStoredFunction(sql.name(i)))));
    }

    /** Whether the block's result depends on rows' places among their neighbours. */
    boolean numbersRows(Block block) {
        return structure.own(block, block.span()).anyMatch(i -> sql().is(i, "OVER"));
    }

    /** {@code LAST_INSERT_ID()} holds still unless the statement also calls it with an argument. */
    private boolean isSteadyId(int call) {
        Statement sql = sql();
        return sql.is(call, "LAST_INSERT_ID")
                && sql.all().indexes().noneMatch(i -> sql.is(i, "LAST_INSERT_ID") && !sql.is(i + 2, ")"));
    }
}
