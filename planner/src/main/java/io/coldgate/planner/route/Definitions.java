package io.coldgate.planner.route;

import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.sql.Statement;

/** Runs DDL that names an archived table, or a table that one's foreign keys point at. */
final class Definitions {
    private final Knowledge knowledge;
    private final Engine engine;
    private final Execution execution;

    Definitions(Engine engine, Execution execution, Knowledge knowledge) {
        this.engine = engine;
        this.execution = execution;
        this.knowledge = knowledge;
    }

    /**
     * Returns false, having sent nothing, if the statement is for MySQL alone.
     *
     * @param typed the statement as the client sent it, raw
     */
    boolean run(Statement sql, String typed, Passage passage, ResultSink client) {
        for (Archive archive : knowledge.archived()) {
            boolean dropped = passage.mentions().dropsSchema()
                    && sql.all()
                            .indexes()
                            .anyMatch(i ->
                                    sql.name(i).equalsIgnoreCase(archive.name().schema()));
            if (dropped
                    || passage.mentions().tables.stream()
                            .anyMatch(name -> archive.equals(knowledge.archived(name.in(passage.schema()))))) {
                throw Refusal.SCHEMA_CHANGE.of(archive.name(), "it is not supported");
            }
        }
        return false;
    }
}
