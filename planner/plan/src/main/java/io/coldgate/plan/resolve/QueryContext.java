package io.coldgate.plan.resolve;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.TableColumns;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.calcite.StatementPlan;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** One query with its archived tables and columns resolved, which the analyses of that query share. */
public record QueryContext(
        PlanningContext planning,
        QueryStructure structure,
        Map<TableRef, ArchivedTableInfo> archives,
        NameBinder names,
        ExpressionTypes types,
        VolatilityCheck volatility,
        ColumnResolver columns,
        StatementPlan plan) {
    public static QueryContext of(PlanningContext planning, QueryStructure structure) {
        String schema = planning.session().state().schema();
        Map<TableRef, ArchivedTableInfo> archives = new LinkedHashMap<>();
        structure
                .tables()
                .forEach(table -> Optional.ofNullable(planning.catalog().archived(table.table(schema)))
                        .ifPresent(archive -> archives.put(table, archive)));
        NameBinder names = new NameBinder(
                structure,
                new TableColumns(
                        structure,
                        table -> archives.containsKey(table)
                                ? archives.get(table).layout()
                                : null,
                        schema,
                        planning.session()::tryDescribe));
        ExpressionTypes types = new ExpressionTypes(structure, names);
        VolatilityCheck volatility = new VolatilityCheck(structure.sql().root(), planning.catalog()::isStoredFunction);
        return new QueryContext(
                planning,
                structure,
                archives,
                names,
                types,
                volatility,
                new ColumnResolver(structure, names),
                new StatementPlan(planning.planner(), structure, names, types, volatility));
    }

    public SessionProbe session() {
        return planning.session();
    }

    public boolean uses(Optimisation optimisation) {
        return planning.optimisations().contains(optimisation);
    }

    public Statement sql() {
        return structure.sql();
    }

    public ArchivedTableInfo archive(TableRef table) {
        return requireNonNull(archives.get(table));
    }
}
