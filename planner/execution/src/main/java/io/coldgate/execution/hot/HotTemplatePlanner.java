package io.coldgate.execution.hot;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Searched;
import io.coldgate.sql.tree.Dml.Update;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the template of one statement, from nothing but its {@link HotTemplateCache.Key} and the catalog snapshot. */
final class HotTemplatePlanner {
    private static final Logger LOG = LoggerFactory.getLogger(HotTemplatePlanner.class);

    private final ReadContext readContext;
    private final CatalogSnapshot catalog;
    private final HotStatement statement;
    private final ParameterizedText text;
    private final @Nullable String schema;

    HotTemplatePlanner(ReadContext readContext, CatalogSnapshot catalog, HotStatement statement) {
        this.readContext = readContext;
        this.catalog = catalog;
        this.statement = statement;
        this.text = statement.parse();
        this.schema = statement.state().schema();
    }

    HotTemplate plan() {
        try {
            return isSelfContained(text.statement()) ? planFilters() : HotTemplate.NEVER;
        } catch (RuntimeException e) {
            // Binding assumes that the server has accepted the statement. The other paths ask it, and report its error.
            LOG.debug("a statement has no template: {}", e.getClass().getSimpleName());
            return HotTemplate.NEVER;
        }
    }

    /** A full-text search ranks each row against all the others. */
    private boolean isSelfContained(Statement sql) {
        Node root = sql.root();
        return (root instanceof Searched || (root instanceof Query && !(root instanceof Opaque)))
                && !root.anyMatch(node -> node instanceof FullTextMatch
                        || (node instanceof Call call && catalog.isStoredFunction(call.name())));
    }

    private HotTemplate planFilters() {
        ConditionLiterals literals = new ConditionLiterals(text.statement());
        Statement sql = literals.statement();
        WriteStatement write = sql.root() instanceof Searched ? WriteStatement.of(sql) : null;
        Statement select =
                write == null ? sql : new Statement(write.impliedQueries().get(0), sql.dialect());
        QueryStructure structure = new QueryStructure(select, catalog.namesIgnoreCase());
        List<TableName> tables = structure
                .tables()
                .flatMap(table -> Stream.ofNullable(table.table(schema)))
                .toList();
        QueryContext query = QueryContext.of(
                readContext.planning(new OfflineSession(statement.state(), List.of()), catalog), structure);
        List<TableRef> targets =
                write == null ? List.of() : structure.root().blocks().get(0).tables();
        if (query.archives().isEmpty()
                || tables.stream().anyMatch(name -> !isPlainOrArchived(name))
                || (write != null && targets.stream().anyMatch(table -> reachesFurther(write, table)))) {
            return HotTemplate.NEVER;
        }
        UseFilters filters = new UseFilters(query);
        OperandPlanner operands = new OperandPlanner(text);
        StatementTraits traits = new StatementTraits(text.statement(), statement.sql());
        List<HotTemplate.Use> uses = new ArrayList<>();
        boolean shownByRow = !traits.aggregates();
        for (TableRef table : query.archives().keySet()) {
            ArchiveHandle archive = catalog.handleOf(query.archive(table));
            UnboundFilter filter = filters.of(table);
            Set<String> assigned =
                    write != null && targets.contains(table) ? assigned(write, table, archive) : Set.of();
            if (filter == null || assigned == null) {
                return HotTemplate.NEVER;
            }
            UnboundFilter planned =
                    operands.plan(filter, index -> original(filters.constants().get(index), literals));
            uses.add(new HotTemplate.Use(archive, planned, operands.lowerBounds(planned, archive), assigned));
            shownByRow &= table.block().select().equals(select.root()) && !table.mayBePadded();
        }
        boolean keepsSession = write == null
                || tables.stream().noneMatch(name -> catalog.inheritedReads().hasTriggerOn(name.name()));
        boolean repeatable = keepsSession && traits.isRepeatable();
        return new HotTemplate(
                uses.stream().map(HotTemplate.Use::archive).distinct().toList(),
                uses,
                operands.operands(),
                filters.usedPlan() ? operands.numbered(fixed(literals)) : Map.of(),
                null,
                new HotTemplate.Facts(
                        write == null,
                        tables.size() == 1,
                        keepsSession,
                        repeatable,
                        repeatable && shownByRow,
                        !filters.usedPlan() && traits.parsesAlikeInEveryMode()));
    }

    /** A view may be replaced at any time, and the other paths have rules for reserved tables. */
    private boolean isPlainOrArchived(TableName name) {
        return !catalog.knowsProgram(name)
                && !catalog.isReserved(name.lowerCase().name());
    }

    /** Whether the write may change the table, and a foreign key or a trigger leads from it to archived rows. */
    private boolean reachesFurther(WriteStatement write, TableRef table) {
        TableName name = table.table(schema);
        return name != null
                && !catalog.writesTo(name).isEmpty()
                && (write.deletesFrom(table.alias()) || !targetsIn(write, table).isEmpty());
    }

    /** The assigned columns that may be the table's. */
    private static List<ColumnRef> targetsIn(WriteStatement write, TableRef table) {
        return write.assignments().stream()
                .map(Assignment::target)
                .filter(target -> target.table() == null || table.alias().equalsIgnoreCase(target.table()))
                .toList();
    }

    /** Null if a column that must be the table's is not in its layout. */
    private @Nullable Set<String> assigned(WriteStatement write, TableRef table, ArchiveHandle archive) {
        Set<String> assigned = new HashSet<>();
        for (ColumnRef target : targetsIn(write, table)) {
            Column column = archive.layout().column(target.name());
            if (column != null) {
                assigned.add(column.name());
            } else if (target.table() != null || table.block().tables().size() == 1) {
                return null;
            }
        }
        if (!assigned.isEmpty()) {
            archive.layout().columns().stream()
                    .map(Column::name)
                    .filter(column -> catalog.triggerSets(archive.name(), "UPDATE", column))
                    .forEach(assigned::add);
        }
        return assigned;
    }

    /** The constant as the client's statement has it. */
    private static Expression original(Expression constant, ConditionLiterals literals) {
        Expression literal = constant instanceof Placeholder placeholder ? literals.literalFor(placeholder) : null;
        return literal == null ? constant : literal;
    }

    /** Every literal that the plan has seen. It has not seen the plain values of a SET list. */
    private Map<Span, String> fixed(ConditionLiterals literals) {
        List<Expression> unseen = new ArrayList<>(literals.replaced());
        if (text.statement().root() instanceof Update update) {
            update.assignments().stream()
                    .map(Assignment::value)
                    .filter(value -> !WriteStatement.hasQuery(value))
                    .forEach(unseen::add);
        }
        return text.literalsOutside(unseen);
    }
}
