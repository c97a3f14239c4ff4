package io.coldgate.plan.aggregate;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.repair.OperandTypes;
import io.coldgate.plan.repair.Operands;
import io.coldgate.plan.repair.SubqueryComparisons;
import io.coldgate.plan.repair.ValueUsage;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells where a sum divided by a count can stand for AVG. The two are the same as decimals, but asked for a double or
 * an integer, AVG divides doubles.
 */
record AverageRewriteCheck(QueryContext context, QueryBlock block) {
    private static final Set<String> ARITHMETIC = Keywords.of("+ - * /");
    private static final Set<String> INTEGER_OPERATORS = Keywords.of("DIV & | ^ ~ << >> !");
    private static final Set<String> KEEP_TYPE = Keywords.of("ROUND TRUNCATE FLOOR CEIL CEILING ABS FORMAT");

    boolean isReadAsDecimal(Span average) {
        Statement sql = context.sql();
        Span value = Operands.widened(sql, average);
        for (QueryBlock.Item item : block.items()) {
            if (item.expression().equals(value)) {
                return SubqueryComparisons.operatorBefore(sql, block.query()) < 0
                        && Stream.of(Clause.HAVING, Clause.ORDER)
                                .flatMapToInt(clause -> block.clause(clause).indexes())
                                .mapToObj(i -> ColumnName.at(sql, i))
                                .allMatch(name -> name == null
                                        || name.qualifier() != null
                                        || !name.name().equalsIgnoreCase(item.alias())
                                        || takesDecimal(Operands.widened(sql, name.span()), value));
            }
        }
        return takesDecimal(value, value);
    }

    /** @param meaning the aggregate that the value is, or is an alias of */
    private boolean takesDecimal(Span value, Span meaning) {
        Statement sql = context.sql();
        Span operand = new Span(
                Operands.before(sql, value.from()).from(),
                Operands.at(sql, value.from()).to());
        if (!operand.equals(value)) {
            return (operand.from() == value.from() || sql.get(value.from() - 1).in(ARITHMETIC))
                    && (operand.to() == value.to() || sql.get(value.to()).in(ARITHMETIC))
                    && !sql.has(operand, INTEGER_OPERATORS)
                    && isDecimal(operand, value, meaning);
        }
        int open = sql.enclosing(value.from());
        if (open > block.span().from()
                && sql.get(value.from() - 1).in(Set.of("(", ","))
                && sql.get(value.to()).in(Set.of(")", ",", "AS"))) {
            Token function = sql.get(open - 1);
            return (function.in(KEEP_TYPE) && value.from() == open + 1)
                    || (function.is("CAST") && sql.get(value.to() + 1).in(Set.of("DECIMAL", "CHAR")))
                    || (function.in(Set.of("COALESCE", "IFNULL"))
                            && isDecimal(new Span(open - 1, sql.after(open)), value, meaning));
        }
        ValueUsage usage = ValueUsage.of(context, value);
        return usage.kind() == ValueUsage.Kind.SORTED
                || (sql.is(value.to(), "IS") && usage.kind() == ValueUsage.Kind.KEPT)
                || (usage.kind() == ValueUsage.Kind.COMPARED
                        && usage.other().stream()
                                .allMatch(other -> new OperandTypes(context)
                                        .of(other)
                                        .filter(Set.of(TypeFamily.INTEGER, TypeFamily.DECIMAL)::contains)
                                        .isPresent()));
    }

    private boolean isDecimal(Span expression, Span value, Span meaning) {
        Statement sql = context.sql();
        Edits written = new Edits(sql);
        written.replace(value, sql.text(meaning));
        List<ResultColumn> columns =
                expression.indexes().anyMatch(i -> sql.get(i).kind() == Token.Kind.PARAMETER)
                        ? null
                        : new OperandTypes(context).describe(written.render(expression), block);
        return columns != null && columns.get(0).family() == TypeFamily.DECIMAL;
    }
}
