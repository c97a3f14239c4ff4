package io.coldgate.plan.repair;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the type that an expression has in the client's statement, asking the server where it must. */
public record OperandTypes(QueryContext context) {
    static boolean isNumber(TypeFamily family) {
        return Set.of(
                        TypeFamily.INTEGER,
                        TypeFamily.DECIMAL,
                        TypeFamily.FLOAT,
                        TypeFamily.DOUBLE,
                        TypeFamily.BIT,
                        TypeFamily.YEAR)
                .contains(family);
    }

    /** Empty where it cannot be found. */
    public Optional<TypeFamily> of(Span typed) {
        Statement sql = context.sql();
        Span operand = sql.unwrapped(typed);
        Token only = operand.size() == 1 ? sql.get(operand.from()) : Token.NOTHING;
        ColumnName name = ColumnName.of(sql, operand);
        ColumnResolver.Origin origin = name == null ? null : context.columns().resolve(name);
        if (origin != null) {
            return Optional.of(origin.column().type().family());
        }
        if (only.kind() == Token.Kind.NUMBER && !only.text().matches("0[xb].*")) {
            return Optional.of(only.text().matches("[\\d.]+") ? TypeFamily.DECIMAL : TypeFamily.DOUBLE);
        }
        if (only.kind() == Token.Kind.STRING) {
            return Optional.of(TypeFamily.TEXT);
        }
        if (only.kind() == Token.Kind.PARAMETER) {
            return bound(only);
        }
        return Stream.iterate(context.structure().blockAt(operand.from()), Objects::nonNull, QueryBlock::outer)
                .flatMap(scope -> Stream.ofNullable(describe(sql.text(operand), scope)))
                .findFirst()
                .map(columns -> columns.get(0).family())
                .filter(family -> holdsForParameters(operand, family));
    }

    private Optional<TypeFamily> bound(Token parameter) {
        return Optional.ofNullable(context.session().parameter(parameter)).map(value -> FieldType.family(value.type()));
    }

    /** The server describes an expression before it has seen the parameters, and some hand a parameter's type on. */
    private boolean holdsForParameters(Span operand, TypeFamily described) {
        Statement sql = context.sql();
        return operand.indexes()
                .filter(i -> sql.get(i).kind() == Token.Kind.PARAMETER && mayGiveType(operand, i))
                .allMatch(i -> bound(sql.get(i))
                        .filter(family -> isNumber(family) == isNumber(described))
                        .isPresent());
    }

    private boolean mayGiveType(Span operand, int index) {
        Statement sql = context.sql();
        QueryBlock block = context.structure().blockAt(index);
        if (block != null
                && operand.contains(block.span().from())
                && !block.clause(Clause.SELECT).contains(index)) {
            return false;
        }
        for (int open = sql.enclosing(index); open > operand.from(); open = sql.enclosing(open)) {
            if (sql.get(open - 1).in(Keywords.of("CAST CONVERT CONCAT CONCAT_WS LOWER UPPER TRIM ELT"))) {
                return false;
            }
        }
        return true;
    }

    /** The columns that these raw entries would give in the block, or null if they cannot stand there alone. */
    public @Nullable List<ResultColumn> describe(String entries, QueryBlock block) {
        Statement sql = context.sql();
        int select = sql.find(sql.all(), Set.of("SELECT"));
        String ctes = sql.is(0, "WITH") && sql.is(select, "SELECT") ? sql.text(new Span(0, select)) + " " : "";
        return context.session()
                .tryDescribe(ctes + "SELECT " + entries
                        + (block.has(Clause.FROM) ? " FROM " + sql.text(block.clause(Clause.FROM)) : ""));
    }
}
