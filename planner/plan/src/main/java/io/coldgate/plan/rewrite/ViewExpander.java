package io.coldgate.plan.rewrite;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Query.TableQuery;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rewrites a query until every archived table that it reads stands in a FROM clause under its own name. */
public final class ViewExpander {
    /** Enough for the deepest views that a server allows. */
    private static final int MAX_ROUNDS = 200;

    private final ViewDefinitions definitions;
    private final CatalogLookup catalog;
    private final @Nullable String schema;

    public ViewExpander(PlanningContext planning) {
        this(
                planning.catalog(),
                planning.dictionary(),
                planning.session().state().schema());
    }

    ViewExpander(CatalogLookup catalog, DataDictionary dictionary, @Nullable String schema) {
        this.definitions = new ViewDefinitions(catalog, dictionary);
        this.catalog = catalog;
        this.schema = schema;
    }

    /** {@code TABLE t} is {@code SELECT * FROM t}. A {@link QueryStructure} accepts only the latter. */
    public static Statement withoutTableStatements(Statement sql) {
        Edits edits = new Edits(sql);
        for (TableQuery query : sql.root().all(TableQuery.class)) {
            edits.replace(
                    query.span().through(query.table().span()),
                    RawSql.format("SELECT * FROM %s", sql.text(query.table())));
        }
        return edits.apply();
    }

    public QueryStructure unfold(QueryStructure start) {
        QueryStructure structure = start;
        for (int round = 0; round < MAX_ROUNDS; round++) {
            Edits edits = nextEdits(structure);
            if (edits.isEmpty()) {
                return structure;
            }
            structure = new QueryStructure(withoutTableStatements(edits.apply()), catalog.namesIgnoreCase());
        }
        throw Refusal.SYNTAX.of("views within views");
    }

    /** Each kind of edit has a round of its own, since a later kind may copy the text that an earlier one changes. */
    private Edits nextEdits(QueryStructure structure) {
        Edits edits = new Edits(structure.sql());
        dropSchemaQualifiers(structure, edits);
        if (edits.isEmpty()) {
            new RowIdRewriter(structure, this::archived).replace(edits);
            structure.keepColumnNames(edits);
        }
        if (edits.isEmpty()) {
            structure.tables().forEach(table -> expandOrFlatten(structure.sql(), table, edits));
        }
        for (TableRef table : structure.tables().toList()) {
            if (edits.isEmpty()) {
                merge(structure, table, edits);
            }
        }
        return edits;
    }

    private @Nullable ArchivedTableInfo archived(TableRef table) {
        return catalog.archived(table.table(schema));
    }

    /** A derived table's columns cannot be called {@code schema.table.column}. */
    private void dropSchemaQualifiers(QueryStructure structure, Edits edits) {
        Dialect dialect = structure.sql().dialect();
        for (Expression node : structure.sql().root().all(Expression.class)) {
            if (node instanceof ColumnRef name && willBeDerived(structure, name.schema(), name.table())) {
                edits.replace(
                        name,
                        RawSql.format("%s.%s", dialect.name(requireNonNull(name.table())), dialect.name(name.name())));
            } else if (node instanceof Star star && willBeDerived(structure, star.schema(), star.table())) {
                edits.replace(star, dialect.name(requireNonNull(star.table())).concat(".*"));
            }
        }
    }

    private boolean willBeDerived(QueryStructure structure, @Nullable String inSchema, @Nullable String alias) {
        return inSchema != null
                && structure
                        .tables()
                        .filter(table -> table.alias().equalsIgnoreCase(alias))
                        .flatMap(table -> Stream.ofNullable(table.table(schema)))
                        .anyMatch(name -> name.schema().equalsIgnoreCase(inSchema) && catalog.reached(name) != null);
    }

    private void expandOrFlatten(Statement sql, TableRef table, Edits edits) {
        CatalogLookup.DependentProgram view = catalog.view(table.table(schema));
        if (view != null) {
            RawSql query = definitions.asDerivedTable(view.program(), sql.dialect());
            edits.replace(
                    table.node(),
                    RawSql.format("(%s) AS %s", query, sql.dialect().name(table.alias())));
            return;
        }
        WrappedTable wrapped = WrappedTable.of(sql, table, this::archived);
        if (wrapped != null) {
            new DerivedTableFlattener(wrapped).applyIfSafe(edits);
        }
    }

    private void merge(QueryStructure structure, TableRef wrapper, Edits edits) {
        WrappedTable wrapped = WrappedTable.of(structure.sql(), wrapper, this::archived);
        DerivedProjection projection =
                wrapped == null || wrapped.inner().query().users().size() != 1
                        ? null
                        : DerivedProjection.of(
                                wrapped, new VolatilityCheck(structure.sql().root(), catalog::isStoredFunction));
        if (projection != null) {
            new DerivedTableMerger(structure, projection).applyIfSafe(edits);
        }
    }
}
