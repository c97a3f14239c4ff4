package io.coldgate.plan.rewrite;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.TableName;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Rewrites a query until every archived table that it reads stands in a FROM clause under its own name. */
public final class ViewExpander {
    /** Enough for the deepest views that a server allows. */
    private static final int MAX_ROUNDS = 200;

    private final DataDictionary dictionary;
    private final CatalogLookup catalog;
    private final @Nullable String schema;

    public ViewExpander(PlanningContext planning) {
        this.dictionary = planning.dictionary();
        this.catalog = planning.catalog();
        this.schema = planning.session().state().schema();
    }

    /** {@code TABLE t} is {@code SELECT * FROM t}. */
    public static Statement withoutTableStatements(Statement sql) {
        Edits edits = new Edits(sql);
        sql.all()
                .indexes()
                .filter(i -> sql.is(i, "TABLE"))
                .forEach(i -> edits.replace(new Span(i, i + 1), "SELECT * FROM"));
        return edits.apply();
    }

    public QueryStructure unfold(QueryStructure start) {
        QueryStructure structure = start;
        for (int round = 0; round < MAX_ROUNDS; round++) {
            Edits edits = new Edits(structure.sql());
            QueryStructure current = structure;
            dropSchemaQualifiers(current, edits);
            // Qualifiers go in a round of their own, since a later edit may copy the text around them.
            if (!edits.touch(current.sql().all())) {
                new RowIdRewriter(current, table -> catalog.archived(table.table(schema))).replace(edits);
                current.keepColumnNames(edits);
            }
            if (!edits.touch(current.sql().all())) {
                current.tables().forEach(table -> unfold(current.sql(), table, edits));
            }
            for (TableRef table : current.tables().toList()) {
                if (!edits.touch(current.sql().all())) {
                    inline(current, table, edits);
                }
            }
            if (!edits.touch(current.sql().all())) {
                return current;
            }
            structure = new QueryStructure(edits.apply(), catalog.namesIgnoreCase());
        }
        throw Refusal.SYNTAX.of("views within views");
    }

    /** A derived table's columns cannot be called {@code schema.table.column}. */
    private void dropSchemaQualifiers(QueryStructure structure, Edits edits) {
        Statement sql = structure.sql();
        List<TableRef> replaced = structure
                .tables()
                .filter(table ->
                        table.table(schema) != null && catalog.reached(requireNonNull(table.table(schema))) != null)
                .toList();
        sql.all()
                .indexes()
                .filter(i -> sql.is(i + 1, ".") && sql.is(i + 3, "."))
                .forEach(i -> {
                    if (replaced.stream()
                            .anyMatch(table -> table.alias().equalsIgnoreCase(sql.name(i + 2))
                                    && requireNonNull(table.table(schema))
                                            .schema()
                                            .equalsIgnoreCase(sql.name(i)))) {
                        edits.replace(new Span(i, i + 3), sql.get(i + 2).text());
                    }
                });
    }

    private void unfold(Statement sql, TableRef table, Edits edits) {
        String alias = " AS " + sql.dialect().name(table.alias());
        CatalogLookup.DependentProgram view = catalog.view(table.table(schema));
        if (view != null) {
            edits.replace(
                    table.span(),
                    "(" + definition(view.program().name(), view.program().body(), sql.dialect()) + ")" + alias);
            return;
        }
        QueryExpression query = table.query();
        QueryBlock inner = query == null
                        || !sql.is(table.span().from(), "(")
                        || !query.columnNames().isEmpty()
                ? null
                : query.only();
        ArchivedTableInfo archive = wrapped(sql, inner);
        if (inner != null && archive != null) {
            new DerivedTableFlattener(sql, table, inner, archive).applyIfSafe(edits);
        }
    }

    private void inline(QueryStructure structure, TableRef wrapper, Edits edits) {
        QueryExpression query = wrapper.query();
        QueryBlock inner = query == null || query.users().size() != 1 ? null : query.only();
        ArchivedTableInfo archive = wrapped(structure.sql(), inner);
        DerivedProjection projection = inner == null || archive == null
                ? null
                : DerivedProjection.of(structure.sql(), wrapper, inner, archive, catalog);
        if (projection != null) {
            new DerivedTableMerger(structure, wrapper, projection).applyIfSafe(edits);
        }
    }

    /** The block's one table, if it is archived and the block around it could not tell it from a derived table. */
    private @Nullable ArchivedTableInfo wrapped(Statement sql, @Nullable QueryBlock inner) {
        ArchivedTableInfo archive = inner == null || inner.tables().size() != 1
                ? null
                : catalog.archived(inner.tables().get(0).table(schema));
        // FIND_IN_SET counts differently in a SET that it takes straight from a table.
        boolean searched = archive != null
                && sql.has(sql.all(), Set.of("FIND_IN_SET"))
                && archive.layout().columns().stream()
                        .anyMatch(column -> column.type().family() == TypeFamily.SET);
        return searched ? null : archive;
    }

    private String definition(TableName view, String text, Dialect dialect) {
        if (text.isEmpty()) {
            throw Refusal.VIEW.of(view, "its definition cannot be read; grant Coldgate's account SHOW VIEW");
        }
        if ((text.contains("\\") && !dialect.backslashEscapes())
                || !dialect.fromRaw(dialect.toRaw(text)).equals(text)) {
            throw Refusal.VIEW.of(
                    view, "its definition cannot be written in this session's character set and sql_mode");
        }
        Statement sql = withoutTableStatements(new Statement(dialect.toRaw(text), dialect));
        if (sql.has(sql.all(), Set.of("CURRENT_USER", "CURRENT_ROLE"))) {
            throw Refusal.VIEW.of(view, "depends on CURRENT_USER, which would mean another account outside the view");
        }
        Edits edits = new Edits(sql);
        for (int i : sql.all()
                .indexes()
                .filter(i -> sql.isCall(i) && catalog.isStoredFunction(sql.name(i)))
                .toArray()) {
            CatalogLookup.DependentProgram routine =
                    catalog.routine(new TableName(sql.is(i - 1, ".") ? sql.name(i - 2) : view.schema(), sql.name(i)));
            if (routine != null) {
                throw Refusal.ROUTINE.of(routine.program(), routine.archive().name());
            }
            if (!sql.is(i - 1, ".") && sql.get(i).kind() == Token.Kind.QUOTED_NAME) {
                edits.replace(
                        new Span(i, i + 1),
                        dialect.name(view.schema()) + "." + sql.get(i).text());
            }
        }
        // MariaDB keeps a view's ORDER BY, and a derived table's only with a LIMIT.
        int end = sql.all().to();
        boolean ordered = sql.find(sql.all(), Set.of("ORDER")) < end;
        boolean limited = sql.find(sql.all(), Set.of("LIMIT", "FETCH")) < end;
        return edits.render(sql.all())
                + (!limited && (ordered || roundsQuotients(view, sql)) ? SessionProbe.NO_LIMIT : "");
    }

    /** A temporary table drops a quotient's hidden digits.  */
    private boolean roundsQuotients(TableName view, Statement definition) {
        return definition.has(definition.all(), Set.of("/")) && dictionary.isMaterialized(view);
    }
}
