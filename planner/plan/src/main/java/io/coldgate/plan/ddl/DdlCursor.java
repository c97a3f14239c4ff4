package io.coldgate.plan.ddl;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks through one clause of a DDL statement. The server has accepted its syntax. */
public final class DdlCursor {
    private final Statement sql;
    private final int end;
    private int at;

    public DdlCursor(Statement sql, Span span) {
        this.sql = sql;
        this.at = span.from();
        this.end = span.to();
    }

    public boolean atEnd() {
        return at >= end;
    }

    public Token peek() {
        return peek(0);
    }

    Token peek(int ahead) {
        return at + ahead < end ? sql.get(at + ahead) : Token.NOTHING;
    }

    /** Moves past these keywords if they all come next. */
    public boolean take(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!peek(i).is(keywords[i])) {
                return false;
            }
        }
        at += keywords.length;
        return true;
    }

    public boolean takeAny(String... keywords) {
        return Stream.of(keywords).anyMatch(this::take);
    }

    /** Moves past a token, or a pair of parentheses. */
    void skip() {
        at = atEnd() ? at : sql.after(at);
    }

    /** Moves past MariaDB's {@code WAIT n} or {@code NOWAIT}. */
    void skipWait() {
        if (peek().is("WAIT") && peek(1).kind() == Token.Kind.NUMBER) {
            at += 2;
        } else {
            take("NOWAIT");
        }
    }

    String name() {
        return sql.name(at++);
    }

    /** A column's name may be qualified too. */
    String columnName() {
        String name = name();
        while (take(".")) {
            name = name();
        }
        return name;
    }

    /** A table's name. Without a current schema it is in one that cannot exist. */
    public TableName table(@Nullable String schema) {
        take(".");
        String first = name();
        return take(".") ? new TableName(first, name()) : new TableName(Objects.requireNonNullElse(schema, ""), first);
    }

    /** What is inside the next parentheses, which it moves past. */
    Span group() {
        while (!atEnd() && !peek().is("(")) {
            at++;
        }
        Span inside = atEnd() ? Span.EMPTY : sql.inside(at);
        skip();
        return inside;
    }

    public Span rest() {
        return new Span(at, end);
    }
}
