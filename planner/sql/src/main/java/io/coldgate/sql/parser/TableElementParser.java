package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableClause.CheckConstraint;
import io.coldgate.sql.tree.TableClause.ForeignKeyDefinition;
import io.coldgate.sql.tree.TableClause.KeyDefinition;
import io.coldgate.sql.tree.TableClause.KeyPart;
import io.coldgate.sql.tree.TableClause.LikeTable;
import io.coldgate.sql.tree.TableClause.References;
import io.coldgate.sql.tree.TableClause.TableOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses what CREATE TABLE lists, and ALTER TABLE adds: columns, keys and constraints. */
final class TableElementParser {
    private static final Set<String> CONSTRAINTS = Keywords.of("PRIMARY UNIQUE FOREIGN CHECK");
    private static final Set<String> INDEXES = Keywords.of("INDEX KEY FULLTEXT SPATIAL");
    private static final Set<String> AFTER_VECTOR = Keywords.of("INDEX KEY (");

    private TableElementParser() {}

    /** All of CREATE TABLE between the table's name and its query. */
    static List<Node> definition(TokenCursor in) {
        List<Node> clauses = new ArrayList<>();
        if (in.sees("LIKE")) {
            clauses.add(element(in));
        } else if (in.sees("(") && !QueryParser.startsSubquery(in)) {
            clauses.addAll(elements(in));
        }
        while (!TableOptionParser.atQueryOrEnd(in)) {
            if (!in.take(",") && !in.take("AS")) {
                clauses.add(TableOptionParser.option(in));
            }
        }
        return clauses;
    }

    /** A list in parentheses. An entry that cannot be read is opaque. */
    static List<Node> elements(TokenCursor in) {
        return in.enclosedList(each -> OpaqueParser.recovering(
                each, TableElementParser::listedElement, cursor -> cursor.skipTo(Set.of(",")), opaque -> opaque));
    }

    private static Node listedElement(TokenCursor in) {
        Node element = element(in);
        if (!atClauseEnd(in)) {
            throw in.unknown();
        }
        return element;
    }

    static Node element(TokenCursor in) {
        int start = in.position();
        if (in.take("LIKE")) {
            Identifier table = in.identifier();
            return new LikeTable(in.since(start), table);
        }
        if (in.sees("PERIOD", "FOR") || in.sees("PERIOD", "IF")) {
            return keywordsOnly(in, start, "PERIOD");
        }
        if (in.take("CONSTRAINT")) {
            in.take("IF", "NOT", "EXISTS");
            if (!in.peek().in(CONSTRAINTS)) {
                in.nameOrString();
            }
        }
        if (in.sees("CHECK")) {
            return check(in, start);
        }
        if (in.sees("FOREIGN")) {
            List<KeyPart> parts = keyParts(in);
            References references = references(in, in.position());
            return new ForeignKeyDefinition(in.since(start), parts, references);
        }
        boolean primary = in.sees("PRIMARY");
        boolean unique = primary || in.sees("UNIQUE");
        if (unique || in.peek().in(INDEXES) || (in.sees("VECTOR") && in.peek(1).in(AFTER_VECTOR))) {
            List<KeyPart> parts = keyParts(in);
            skipClause(in);
            return new KeyDefinition(in.since(start), primary, unique, parts);
        }
        return ColumnParser.definition(in);
    }

    /** Moves past a key's name and type, if they come next, and reads its list of parts. */
    static List<KeyPart> keyParts(TokenCursor in) {
        in.skipTo(Set.of("("));
        return in.enclosedList(TableElementParser::keyPart);
    }

    private static KeyPart keyPart(TokenCursor in) {
        int start = in.position();
        Expression expression = in.sees("(") ? enclosed(in) : null;
        String column = expression == null ? in.nameOrString() : null;
        boolean prefix = in.sees("(");
        in.skipTo(Set.of(","));
        return new KeyPart(in.since(start), column, prefix, expression);
    }

    static CheckConstraint check(TokenCursor in, int start) {
        in.expect("CHECK");
        Expression condition = enclosed(in);
        in.take("ENFORCED");
        boolean enforced = !in.take("NOT", "ENFORCED");
        return new CheckConstraint(in.since(start), condition, enforced);
    }

    static References references(TokenCursor in, int start) {
        in.expect("REFERENCES");
        Identifier table = in.identifier();
        if (in.sees("(")) {
            in.skip();
        }
        if (in.take("MATCH")) {
            in.next();
        }
        boolean cascades = false;
        while (in.take("ON", "DELETE") || in.take("ON", "UPDATE")) {
            if (in.take("CASCADE") || in.take("SET", "NULL")) {
                cascades = true;
            } else if (!in.take("NO", "ACTION") && !in.take("SET", "DEFAULT")) {
                in.skip();
            }
        }
        return new References(in.since(start), table, cascades);
    }

    /** The expression within a pair of parentheses. */
    static Expression enclosed(TokenCursor in) {
        in.expect("(");
        Expression expression = OpaqueParser.recovering(
                in,
                cursor -> {
                    Expression inner = ExpressionParser.expression(cursor);
                    if (!cursor.sees(")")) {
                        throw cursor.unknown();
                    }
                    return inner;
                },
                cursor -> cursor.skipTo(Set.of()),
                opaque -> opaque);
        in.expect(")");
        return expression;
    }

    /** Moves to the end of a clause whose details do not matter. */
    static TableOption keywordsOnly(TokenCursor in, int start, String keyword) {
        skipClause(in);
        return new TableOption(in.since(start), keyword, null, null);
    }

    static void skipClause(TokenCursor in) {
        while (!atClauseEnd(in)) {
            in.skip();
        }
    }

    static boolean atClauseEnd(TokenCursor in) {
        return in.atEnd() || in.sees(",") || in.sees(")") || TableOptionParser.atPartitioning(in);
    }
}
