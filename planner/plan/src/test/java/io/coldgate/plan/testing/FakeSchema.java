package io.coldgate.plan.testing;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Identifier;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The schema {@code s}, for tests that plan statements without a server. */
public final class FakeSchema implements CatalogLookup, DataDictionary {
    public static final Dialect MYSQL = Dialect.standard(new ServerVersion(false, 80_400));
    public static final Dialect MARIADB = Dialect.standard(new ServerVersion(true, 101_108));

    static final String NAME = "s";

    private record View(StoredProgram program, ArchivedTableInfo archive) implements DependentProgram {}

    private final Dialect dialect;
    private final CalcitePlanner planner = new CalcitePlanner();
    private final Map<TableName, FakeTable> tables = new HashMap<>();
    private final Set<TableName> archived = new HashSet<>();
    private final Map<TableName, View> views = new HashMap<>();
    private final Set<String> functions = new HashSet<>();

    public FakeSchema(Dialect dialect) {
        this.dialect = dialect;
    }

    public FakeSchema withHotTable(String createTable) {
        define(createTable);
        return this;
    }

    public FakeSchema withArchivedTable(String createTable) {
        archived.add(define(createTable));
        return this;
    }

    private TableName define(String createTable) {
        Statement create = new Statement(dialect.encode(createTable), dialect);
        TableName name = create.root().all(Identifier.class).get(0).in(NAME);
        tables.put(name, FakeTable.of(name, create));
        return name;
    }

    /** @param body a query on an archived table, as the server would print it */
    public FakeSchema withView(String name, String body) {
        TableName view = new TableName(NAME, name);
        ArchivedTableInfo archive = parse(body)
                .tables()
                .flatMap(table -> Stream.ofNullable(archived(table.table(NAME))))
                .findFirst()
                .orElseThrow();
        views.put(view, new View(new StoredProgram(StoredProgram.Kind.VIEW, view, body, null, null), archive));
        return this;
    }

    public FakeSchema withStoredFunction(String name) {
        functions.add(name);
        return this;
    }

    /** With every optimisation on. All of the schema's statements share one cache of plans. */
    public PlanningContext planning() {
        return new PlanningContext(
                new FakeSession(dialect, tables::get), this, this, planner, EnumSet.allOf(Optimisation.class));
    }

    private QueryStructure parse(String sql) {
        return new QueryStructure(
                ViewExpander.withoutTableStatements(new Statement(dialect.encode(sql), dialect)), namesIgnoreCase());
    }

    /** The query as it is written. */
    public QueryContext bind(String sql) {
        return QueryContext.of(planning(), parse(sql));
    }

    /** The query with its views expanded and its derived tables merged, as the gateway plans it. */
    public QueryContext expand(String sql) {
        return QueryContext.of(planning(), new ViewExpander(planning()).unfold(parse(sql)));
    }

    @Override
    public boolean namesIgnoreCase() {
        return false;
    }

    @Override
    public @Nullable ArchivedTableInfo archived(@Nullable TableName name) {
        return archived.contains(name) ? tables.get(name) : null;
    }

    @Override
    public @Nullable DependentProgram view(@Nullable TableName name) {
        return views.get(name);
    }

    @Override
    public @Nullable DependentProgram routine(TableName name) {
        return null;
    }

    @Override
    public @Nullable ArchivedTableInfo reached(TableName name) {
        View view = views.get(name);
        return view != null ? view.archive() : archived(name);
    }

    @Override
    public boolean isStoredFunction(String name) {
        return functions.contains(name);
    }

    @Override
    public boolean watches(String name, boolean writing) {
        return reached(new TableName(NAME, name)) != null;
    }

    @Override
    public boolean isMaterialized(TableName view) {
        return false;
    }

    @Override
    public boolean defaultDependsOnRow(TableName table, Column column) {
        return false;
    }

    @Override
    public boolean hasJsonCheck(TableName table, Column column) {
        return false;
    }
}
