package io.coldgate.plan.rewrite;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Tail;
import java.util.Objects;

/** Turns the server's definition of a view into a query that gives the same rows as a derived table. */
record ViewDefinitions(CatalogLookup catalog, DataDictionary dictionary) {
    /** Throws if the query would mean something else in the client's statement. */
    RawSql asDerivedTable(StoredProgram view, Dialect dialect) {
        Statement sql = parse(view, dialect);
        Edits edits = new Edits(sql);
        for (Call call : sql.root().all(Call.class)) {
            if (call.is("CURRENT_USER", "CURRENT_ROLE")) {
                throw Refusal.VIEW.of(
                        view.name(), "depends on CURRENT_USER, which would mean another account outside the view");
            }
            if (catalog.isStoredFunction(call.name())) {
                qualify(call, view.name().schema(), dialect, edits);
            }
        }
        Tail tail = sql.root() instanceof Query query ? query.tail() : Tail.NONE;
        // MariaDB keeps a view's ORDER BY, and a derived table's only with a LIMIT.
        boolean needsLimit = tail.limit() == null && (!tail.orderBy().isEmpty() || roundsQuotients(view.name(), sql));
        return edits.render().concat(needsLimit ? SessionProbe.NO_LIMIT : "");
    }

    private static Statement parse(StoredProgram view, Dialect dialect) {
        String text = view.body();
        if (text.isEmpty()) {
            throw Refusal.VIEW.of(view.name(), "its definition cannot be read; grant Coldgate's account SHOW VIEW");
        }
        if ((text.contains("\\") && !dialect.backslashEscapes())
                || !dialect.decode(dialect.encode(text)).equals(text)) {
            throw Refusal.VIEW.of(
                    view.name(), "its definition cannot be written in this session's character set and sql_mode");
        }
        return new Statement(dialect.encode(text), dialect);
    }

    /** In a definition the server quotes the name of a stored function, and leaves out the view's own schema. */
    private void qualify(Call call, String viewSchema, Dialect dialect, Edits edits) {
        CatalogLookup.DependentProgram routine =
                catalog.routine(new TableName(Objects.requireNonNullElse(call.schema(), viewSchema), call.name()));
        if (routine != null) {
            throw Refusal.ROUTINE.of(routine.program(), routine.archive().name());
        }
        if (call.schema() == null && call.quoted()) {
            edits.prepend(call, dialect.name(viewSchema).concat("."));
        }
    }

    /** A temporary table drops a quotient's hidden digits, and a LIMIT makes the derived table a temporary one too. */
    private boolean roundsQuotients(TableName view, Statement definition) {
        return definition
                        .root()
                        .anyMatch(node -> node instanceof Opaque
                                || (node instanceof Binary binary && binary.operator() == Operator.DIVIDE))
                && dictionary.isMaterialized(view);
    }
}
