package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.Into;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes an opaque node of syntax that the grammar does not know, and finds what it seems to hold. */
final class OpaqueParser {
    private static final Set<String> BEFORE_TABLE = Keywords.of("FROM JOIN STRAIGHT_JOIN INTO TABLE TABLES");
    private static final Set<String> AFTER_TABLES =
            Keywords.of("SELECT WHERE ON USING SET VALUES GROUP ORDER HAVING LIMIT");

    private OpaqueParser() {}

    /**
     * Parses with a rule. If that fails, it goes back, and makes an opaque node of what {@code skip} moves past.
     *
     * @param wrap returns the opaque node as the type that the rule gives
     */
    static <T extends Node> T recovering(
            TokenCursor in, Function<TokenCursor, T> rule, Consumer<TokenCursor> skip, Function<Opaque, T> wrap) {
        int start = in.position();
        int depth = in.depth();
        try {
            in.descend();
            T node = rule.apply(in);
            if (!in.heights().allows(node)) {
                throw new UnknownSyntax(start);
            }
            return node;
        } catch (UnknownSyntax e) {
            in.returnTo(depth + 1);
            in.moveTo(start);
            skip.accept(in);
            return wrap.apply(scan(in, in.since(start), e.index()));
        } finally {
            in.returnTo(depth);
        }
    }

    /** Leaves the cursor at the span's end. */
    static Opaque scan(TokenCursor in, Span span, int unreadable) {
        List<Node> children = new ArrayList<>();
        boolean hidesQuery = false;
        boolean inTableList = false;
        in.moveTo(span.from());
        while (in.position() < span.to()) {
            Opaque inner = in.opaques().remove(in.position());
            if (inner != null && !inner.span().isEmpty() && inner.span().to() <= span.to()) {
                children.addAll(inner.children());
                hidesQuery |= inner.hidesQuery();
                in.moveTo(inner.span().to());
                continue;
            }
            Token previous = in.peek(-1);
            Token token = in.peek();
            hidesQuery |= token.is("SELECT") || token.is("TABLE");
            inTableList = token.in(BEFORE_TABLE) || (inTableList && !token.in(AFTER_TABLES));
            // Only after INTO can a table have empty parentheses. SUBSTRING(a FROM f()) has a call there.
            boolean emptyCall = in.peek(1).is("(") && in.peek(2).is(")") && !previous.is("INTO");
            boolean table = inTableList && (previous.in(BEFORE_TABLE) || previous.is(",")) && !emptyCall;
            int start = in.position();
            try {
                part(in, table, children);
            } catch (UnknownSyntax e) {
                in.moveTo(start + 1);
                if (token.isName()) {
                    children.add(new ColumnRef(in.since(start), null, null, token.name(in.dialect())));
                }
            }
        }
        in.moveTo(span.to());
        Token near = in.tokens().get(Math.min(unreadable, in.tokens().size() - 1));
        Opaque opaque = new Opaque(span, in.dialect().decode(near.sql()), hidesQuery, children);
        in.opaques().put(span.from(), opaque);
        return opaque;
    }

    private static void part(TokenCursor in, boolean maybeTable, List<Node> found) {
        int start = in.position();
        Token token = in.peek();
        if (QueryParser.startsSubquery(in) && in.mayDescend()) {
            Subquery subquery = QueryParser.subquery(in);
            if (!in.heights().allows(subquery)) {
                throw in.unknown();
            }
            found.add(subquery);
        } else if (token.kind() == Token.Kind.VARIABLE || token.kind() == Token.Kind.PARAMETER) {
            found.add(LiteralParser.variableOrPlaceholder(in));
        } else if (in.sees("NEXT", "VALUE", "FOR") || in.sees("PREVIOUS", "VALUE", "FOR")) {
            found.add(OperandParser.operand(in));
        } else if (token.in(Keywords.NILADIC)) {
            in.next();
            found.add(new Call(in.since(start), null, token.text(), false, List.of(), null, null));
        } else if (in.take("INTO", "OUTFILE") || in.take("INTO", "DUMPFILE")) {
            found.add(new Into(in.since(start), List.of()));
        } else if (in.sees("DEFAULT", "(") && in.peek(2).isName()) {
            in.moveTo(start + 2);
            ColumnRef column = OperandParser.column(in);
            in.expect(")");
            found.add(new Call(in.since(start), null, token.text(), false, List.of(column), null, null));
        } else if (token.isName()) {
            Expression name = OperandParser.columnOrStar(in);
            if (name instanceof ColumnRef function && in.sees("(") && !maybeTable) {
                // The arguments follow as children of the opaque node, so that nesting adds no height.
                boolean quoted = in.peek(-1).kind() == Token.Kind.QUOTED_NAME;
                in.take("(", ")");
                found.add(new Call(in.since(name), function.table(), function.name(), quoted, List.of(), null, null));
            } else {
                if (maybeTable && name instanceof ColumnRef table) {
                    found.add(new Identifier(name.span(), table.table(), table.name()));
                }
                // IS NULL means more for a NOT NULL date, so an analysis must be able to see that it may apply.
                found.add(
                        name instanceof ColumnRef && in.take("IS", "NULL")
                                ? new Is(in.since(start), name, false, Literal.Kind.NULL)
                                : name);
            }
        } else {
            in.next();
        }
    }
}
