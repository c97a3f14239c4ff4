package io.coldgate.execution.condition;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.plan.prune.ConditionTranslator;
import io.coldgate.plan.prune.FilterBinder;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Variable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table's {@code archive_when}, for rows that are not in MySQL.
 *
 * @param filter keeps exactly the rows that match; null if only MySQL can tell which do
 * @param obstacle why there is no filter; empty if there is one
 */
public record ArchiveCondition(@Nullable Filter filter, String obstacle) {
    /** Has MySQL evaluate the condition's constants, once, with its clock stopped at the cutoff. */
    public static ArchiveCondition of(Shard shard, TableLayout layout, String condition, JobRecord.Cutoff cutoff) {
        Dialect dialect = Dialect.standard(shard.server().version());
        Statement sql = Statement.ofExpression(dialect.encode(condition), dialect);
        VolatilityCheck volatility = new VolatilityCheck(sql.root(), name -> false);
        FilterBinder binder = new FilterBinder(column -> shard.orders().of(column.type()), cutoff.zone());

        List<Filter> filters = new ArrayList<>();
        try (DbConnection db = shard.server().connect()) {
            cutoff.stopClockOf(db);
            ConstantEvaluator evaluator = new ConstantEvaluator(new JobSession(db, dialect.version()), sql);
            for (Expression conjunct : ((Expression) sql.root()).conjuncts()) {
                String text = dialect.decode(sql.text(conjunct));
                ConditionTranslator.Translation where = ConditionTranslator.translate(
                        List.of(conjunct), name -> layout.column(name.name()), volatility);
                if (!where.filter().isKnown() || conjunct.has(Variable.class) || conjunct.has(Like.class)) {
                    return onlyMySql(text, "is not a comparison of columns with constants");
                }
                List<Constant> constants = new ArrayList<>();
                // One at a time, since the evaluator gives up on a long list, and this filter must be exact.
                where.constants().forEach(constant -> constants.addAll(evaluator.of(List.of(constant))));
                FilterBinder.Bound bound = binder.bind(inWholeDays(where.filter(), constants), constants);
                if (!bound.exact()) {
                    return onlyMySql(text, "compares values whose types or collation Coldgate does not");
                }
                filters.add(bound.filter());
            }
        }
        return new ArchiveCondition(Filter.and(filters), "");
    }

    private static ArchiveCondition onlyMySql(String part, String reason) {
        return new ArchiveCondition(null, "only MySQL can evaluate archive_when: `" + part + "` " + reason);
    }

    /** A DATE is before a moment within a day if it is that day or an earlier one. Adds the days to the constants. */
    private static UnboundFilter inWholeDays(UnboundFilter condition, List<Constant> constants) {
        if (condition instanceof UnboundFilter.Junction junction) {
            return new UnboundFilter.Junction(
                    junction.all(),
                    junction.parts().stream()
                            .map(part -> inWholeDays(part, constants))
                            .toList());
        }
        if (condition instanceof UnboundFilter.Compared compared
                && compared.column().type().family() == TypeFamily.DATE
                && compared.operator().holds(-1) != compared.operator().holds(1)
                && constants.get(compared.constant()) instanceof Constant.Moment moment
                && moment.packed() % Temporals.DAY != 0) {
            constants.add(new Constant.Moment(moment.packed() - moment.packed() % Temporals.DAY));
            return new UnboundFilter.Compared(
                    compared.column(),
                    compared.operator().holds(-1) ? Comparison.LESS_OR_EQUAL : Comparison.GREATER,
                    constants.size() - 1);
        }
        return condition;
    }
}
