package io.coldgate.plan.ddl;

import io.coldgate.core.value.ColumnType;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.tree.ColumnDefinition;
import io.coldgate.sql.tree.ColumnDefinition.ColumnAttribute;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.TableClause.CheckConstraint;
import io.coldgate.sql.tree.TableClause.References;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a column's definition in ADD, MODIFY or CHANGE means for the rows that the table has already. */
public record ColumnSpec(ColumnDefinition column, Dialect dialect) {
    /** Where those rows get a new column's value from. */
    public enum Filling {
        NONE,
        NULL,
        LITERAL,
        CLOCK,
        EXPRESSION
    }

    /** The type as information_schema will show it, but for display widths. Empty if it cannot be archived. */
    public Optional<ColumnType> type(DefaultCollations defaults, boolean realIsFloat) {
        return checksJson()
                ? ColumnType.parse("longtext", "utf8mb4_bin")
                : new PredictedType(column, dialect, defaults, realIsFloat).type();
    }

    /** Whether it allows NULL. If it says neither NULL nor NOT NULL, the answer is {@code implied}. */
    public boolean nullable(boolean implied) {
        ColumnAttribute said = column.attribute("NULL", "NOT NULL");
        return !autoIncrement() && (said == null ? implied : said.keyword().equals("NULL"));
    }

    public boolean autoIncrement() {
        return isSerial() || column.is("AUTO_INCREMENT");
    }

    public boolean unique() {
        return isSerial() || primary() || column.is("UNIQUE");
    }

    public boolean primary() {
        return column.is("PRIMARY KEY");
    }

    private boolean isSerial() {
        return column.type().name().equals("SERIAL") || column.is("SERIAL DEFAULT VALUE");
    }

    /** Whether it is a generated column, or changes system versioning. */
    public boolean computed() {
        return column.is("AS", "WITH SYSTEM VERSIONING", "WITHOUT SYSTEM VERSIONING");
    }

    public boolean references() {
        return column.has(References.class);
    }

    public boolean moved() {
        return column.is("FIRST", "AFTER");
    }

    /** The conditions that the server will enforce. */
    public List<Expression> checks() {
        return column.all(CheckConstraint.class).stream()
                .filter(CheckConstraint::enforced)
                .map(CheckConstraint::condition)
                .toList();
    }

    /** MariaDB's JSON is text with a CHECK. */
    public boolean checksJson() {
        return column.type().name().equals("JSON") && dialect.version().mariaDb();
    }

    public boolean fillsWithNull() {
        return filling() == Filling.NONE || filling() == Filling.NULL;
    }

    public Filling filling() {
        ColumnAttribute attribute = column.attribute("DEFAULT");
        return attribute == null ? Filling.NONE : filling(attribute.value());
    }

    private Filling filling(@Nullable Expression value) {
        if (value instanceof Parenthesized enclosed) {
            // MySQL keeps anything in parentheses as an expression, whose value it will not tell.
            Filling within = filling(enclosed.inner());
            return dialect.version().mariaDb() && within != Filling.CLOCK ? within : Filling.EXPRESSION;
        } else if (value instanceof Call call && FunctionRegistry.isCurrentTimestamp(call)) {
            return Filling.CLOCK;
        } else if (value instanceof Literal literal) {
            return literal.kind() == Literal.Kind.NULL ? Filling.NULL : Filling.LITERAL;
        }
        boolean signed = value instanceof Unary sign
                && (sign.operator() == Operator.MINUS || sign.operator() == Operator.PLUS)
                && sign.operand() instanceof Literal number
                && number.kind() != Literal.Kind.NULL;
        return signed ? Filling.LITERAL : Filling.EXPRESSION;
    }
}
