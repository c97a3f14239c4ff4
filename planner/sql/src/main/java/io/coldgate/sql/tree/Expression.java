package io.coldgate.sql.tree;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A value or a condition. Names are decoded, and keywords are in upper case. */
public interface Expression extends Node {
    /** Without the parentheses and plus signs around it, which the server drops as it parses. */
    default Expression unwrapped() {
        return this;
    }

    /** The parts of a condition that must all be true, each {@linkplain #unwrapped unwrapped}. */
    default List<Expression> conjuncts() {
        Expression bare = unwrapped();
        return bare instanceof Logical logical && logical.operator() == Operator.AND
                ? logical.operands().stream()
                        .flatMap(part -> part.conjuncts().stream())
                        .toList()
                : List.of(bare);
    }

    /**
     * A value that is written out.
     *
     * @param value a number as it was typed, the digits of a hexadecimal or bit value, or a string's content, undecoded
     * @param charset the introducer of {@code _latin1'a'} in lower case, or the character set that {@code N'a'} implies
     */
    record Literal(
            Span span, Kind kind, String value, @Nullable String charset) implements Expression {
        /** How a literal is written. */
        public enum Kind {
            NULL,
            TRUE,
            FALSE,
            INTEGER,
            DECIMAL,
            /** With an exponent. */
            DOUBLE,
            STRING,
            HEX,
            BITS,
            DATE,
            TIME,
            TIMESTAMP
        }

        public boolean isNumber() {
            return kind == Kind.INTEGER || kind == Kind.DECIMAL || kind == Kind.DOUBLE;
        }

        /** The {@link #value} of a string, for a dialect to decode. */
        public RawSql content() {
            return RawSql.fromBytes(value.getBytes(ISO_8859_1));
        }

        /** Whether it is a string without an introducer. */
        public boolean isPlainString() {
            return kind == Kind.STRING && charset == null;
        }
    }

    /** A {@code ?}, counted from 0. */
    record Placeholder(Span span, int index) implements Expression {}

    /**
     * {@code @name}, or {@code @@scope.name} if it is a system variable.
     *
     * @param name in lower case
     */
    record Variable(Span span, boolean system, @Nullable String scope, String name) implements Expression {}

    /** {@code name}, {@code table.name} or {@code schema.table.name}. It may turn out to be an alias. */
    record ColumnRef(
            Span span, @Nullable String schema, @Nullable String table, String name) implements Expression {}

    /** {@code *} or {@code table.*}, in a select list or in {@code COUNT(*)}. */
    record Star(
            Span span, @Nullable String schema, @Nullable String table) implements Expression {}

    /** A word that stands where a value could: DEFAULT in a write, or an argument such as the unit of EXTRACT. */
    record Keyword(Span span, String word) implements Expression {}

    /** One expression in parentheses. */
    record Parenthesized(Span span, Expression inner) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(inner);
        }

        @Override
        public Expression unwrapped() {
            return inner.unwrapped();
        }
    }

    /** {@code (a, b)}, {@code ROW(a, b)}, or a row of VALUES. */
    record Row(Span span, List<Expression> items) implements Expression {
        @Override
        public List<Node> children() {
            return Collections.unmodifiableList(items);
        }
    }

    /** NOT (also written {@code !}), a sign, {@code ~} or BINARY. */
    record Unary(Span span, Operator operator, Expression operand) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(operand);
        }

        @Override
        public Expression unwrapped() {
            return operator == Operator.PLUS ? operand.unwrapped() : this;
        }
    }

    /** Arithmetic, a comparison, or another operator between two values. */
    record Binary(Span span, Operator operator, Expression left, Expression right) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(left, right);
        }
    }

    /** Two or more operands of AND, of OR or of XOR. */
    record Logical(Span span, Operator operator, List<Expression> operands) implements Expression {
        @Override
        public List<Node> children() {
            return Collections.unmodifiableList(operands);
        }
    }

    /** {@code subject IS [NOT] value}, where the value is NULL, TRUE or FALSE. UNKNOWN counts as NULL. */
    record Is(Span span, Expression subject, boolean negated, Literal.Kind value) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(subject);
        }
    }

    /** {@code subject [NOT] BETWEEN low AND high}. */
    record Between(Span span, Expression subject, boolean negated, Expression low, Expression high)
            implements Expression {
        @Override
        public List<Node> children() {
            return List.of(subject, low, high);
        }
    }

    /** {@code subject [NOT] IN (a, b)}. */
    record InList(Span span, Expression subject, boolean negated, List<Expression> values) implements Expression {
        @Override
        public List<Node> children() {
            return Children.of(subject, values);
        }
    }

    /** {@code subject [NOT] IN (SELECT ...)}. */
    record InSubquery(Span span, Expression subject, boolean negated, Subquery subquery) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(subject, subquery);
        }
    }

    /** {@code subject < ALL (SELECT ...)}, or the same with ANY or SOME. */
    record Quantified(Span span, Expression subject, Operator operator, boolean all, Subquery subquery)
            implements Expression {
        @Override
        public List<Node> children() {
            return List.of(subject, subquery);
        }
    }

    /** LIKE, REGEXP or SOUNDS LIKE. */
    record Like(
            Span span,
            Expression subject,
            boolean negated,
            Operator operator,
            Expression pattern,
            @Nullable Expression escape)
            implements Expression {
        @Override
        public List<Node> children() {
            return Children.of(subject, pattern, escape);
        }
    }

    /** A query with its parentheses, wherever it stands: in an expression, in FROM or in WITH. */
    record Subquery(Span span, Query query) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(query);
        }
    }

    /** {@code EXISTS (SELECT ...)}. */
    record Exists(Span span, Subquery subquery) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(subquery);
        }
    }

    /** {@code CASE [subject] WHEN ... [ELSE otherwise] END}. */
    record Case(
            Span span,
            @Nullable Expression subject,
            List<When> whens,
            @Nullable Expression otherwise) implements Expression {
        @Override
        public List<Node> children() {
            return Children.of(subject, whens, otherwise);
        }
    }

    /** {@code WHEN test THEN result}. */
    record When(Span span, Expression test, Expression result) implements Node {
        @Override
        public List<Node> children() {
            return List.of(test, result);
        }
    }

    /** CAST or CONVERT. {@code CONVERT(a USING latin1)} is a cast to CHAR in that character set. */
    record Cast(Span span, Expression operand, DataType type) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(operand, type);
        }
    }

    /** {@code operand COLLATE collation}. */
    record Collate(Span span, Expression operand, String collation) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(operand);
        }
    }

    /** {@code INTERVAL amount unit}. */
    record Interval(Span span, Expression amount, String unit) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(amount);
        }
    }

    /** {@code @variable := value}. */
    record VariableAssignment(Span span, Variable variable, Expression value) implements Expression {
        @Override
        public List<Node> children() {
            return List.of(variable, value);
        }
    }

    /** {@code MATCH (columns) AGAINST (search mode)}. */
    record FullTextMatch(Span span, List<Expression> columns, Expression search, String mode) implements Expression {
        @Override
        public List<Node> children() {
            return Children.of(columns, search);
        }
    }

    /**
     * A call of a function, built in or stored. CURRENT_DATE and its kin are calls even without parentheses, and
     * {@code NEXT VALUE FOR s} is a call of NEXTVAL. Words between arguments count as commas, as in
     * {@code SUBSTRING(a FROM 2)}, and a word such as LEADING or DAY is a {@link Keyword} argument.
     *
     * @param name as it was typed, without quotes
     * @param quoted whether the name was in quotes
     * @param aggregation what only aggregates can have, or null if it has none of that
     * @param window what follows OVER
     */
    record Call(
            Span span,
            @Nullable String schema,
            String name,
            boolean quoted,
            List<Expression> arguments,
            @Nullable Aggregation aggregation,
            @Nullable Window window)
            implements Expression {
        /** The name in upper case, or nothing if a schema shows that it is a stored function. */
        public String builtinName() {
            return schema == null ? name.toUpperCase(Locale.ROOT) : "";
        }

        /** Whether it calls a built-in function with one of these names. */
        public boolean is(String... names) {
            return List.of(names).contains(builtinName());
        }

        public boolean distinct() {
            return aggregation != null && aggregation.distinct();
        }

        @Override
        public List<Node> children() {
            return Children.of(arguments, aggregation == null ? null : aggregation.children(), window);
        }
    }

    /** The DISTINCT of any aggregate, and the further clauses of GROUP_CONCAT, JSON_ARRAYAGG and WITHIN GROUP. */
    record Aggregation(
            boolean distinct,
            List<Query.OrderKey> orderBy,
            @Nullable Expression separator,
            Query.@Nullable LimitClause limit) {
        List<Node> children() {
            return Children.of(orderBy, separator, limit);
        }
    }
}
