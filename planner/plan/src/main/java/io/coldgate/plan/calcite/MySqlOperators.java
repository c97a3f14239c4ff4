package io.coldgate.plan.calcite;

import java.util.List;
import java.util.function.Supplier;
import org.apache.calcite.plan.Strong;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.SqlFunctionCategory;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.SqlOperatorTable;
import org.apache.calcite.sql.SqlSyntax;
import org.apache.calcite.sql.fun.SqlBasicAggFunction;
import org.apache.calcite.sql.type.OperandTypes;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.calcite.sql.type.SqlReturnTypeInference;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeTransforms;
import org.apache.calcite.sql.validate.SqlNameMatcher;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for MySQL's functions, of which Calcite may know only the kind and the type of result. A call names all that,
 * as in {@code "SCALAR:VARCHAR:DATE_FORMAT"(a, b)}.
 */
final class MySqlOperators implements SqlOperatorTable {
    /** What Calcite may assume of a function. */
    enum Kind {
        SCALAR,
        AGGREGATE,
        /** A condition on one entry of a FROM clause. It takes its number in the statement, and then its columns. */
        RESTRICTION,
        /** A restriction that a NULL in any of its columns fails, so that it turns an outer join into an inner one. */
        STRICT_RESTRICTION,
        /** A restriction that has crossed an equality. A NULL fails it, as it fails the equality. */
        IMPLIED_RESTRICTION,
        /** {@code =} between two columns that compare alike with any constant. */
        EQUALITY
    }

    static final SqlOperator IMPLIED =
            new Scalar(Kind.IMPLIED_RESTRICTION.name(), Kind.IMPLIED_RESTRICTION, ReturnTypes.BOOLEAN_FORCE_NULLABLE);

    static String call(Kind kind, SqlTypeName result, String name, List<String> arguments) {
        return '"' + (kind + ":" + result + ":" + name) + "\"(" + String.join(", ", arguments) + ")";
    }

    /** Null unless the node calls one of these operators, other than an aggregate. */
    static @Nullable Kind kindOf(RexNode node) {
        return node instanceof RexCall call && call.getOperator() instanceof Scalar scalar ? scalar.standsFor : null;
    }

    /** Null unless the node calls a restriction. */
    static @Nullable RexCall asRestriction(RexNode node) {
        Kind kind = kindOf(node);
        return kind == Kind.RESTRICTION || kind == Kind.STRICT_RESTRICTION || kind == Kind.IMPLIED_RESTRICTION
                ? (RexCall) node
                : null;
    }

    @Override
    public void lookupOperatorOverloads(
            SqlIdentifier identifier,
            @Nullable SqlFunctionCategory category,
            SqlSyntax syntax,
            List<SqlOperator> found,
            SqlNameMatcher matcher) {
        String name = identifier.toString();
        String[] parts = name.split(":", 3);
        if (parts.length == 3) {
            Kind kind = Kind.valueOf(parts[0]);
            SqlReturnTypeInference result =
                    ReturnTypes.explicit(SqlTypeName.valueOf(parts[1])).andThen(SqlTypeTransforms.FORCE_NULLABLE);
            found.add(
                    kind == Kind.AGGREGATE
                            ? SqlBasicAggFunction.create(name, SqlKind.OTHER_FUNCTION, result, OperandTypes.VARIADIC)
                            : new Scalar(name, kind, result));
        }
    }

    @Override
    public List<SqlOperator> getOperatorList() {
        return List.of();
    }

    private static final class Scalar extends SqlFunction {
        private final Kind standsFor;

        Scalar(String name, Kind standsFor, SqlReturnTypeInference result) {
            super(
                    name,
                    SqlKind.OTHER_FUNCTION,
                    result,
                    null,
                    OperandTypes.VARIADIC,
                    SqlFunctionCategory.USER_DEFINED_FUNCTION);
            this.standsFor = standsFor;
        }

        @Override
        public Supplier<Strong.Policy> getStrongPolicyInference() {
            return () ->
                    standsFor == Kind.SCALAR || standsFor == Kind.RESTRICTION ? Strong.Policy.AS_IS : Strong.Policy.ANY;
        }
    }
}
