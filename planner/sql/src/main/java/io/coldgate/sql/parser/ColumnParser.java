package io.coldgate.sql.parser;

import io.coldgate.sql.tree.ColumnDefinition;
import io.coldgate.sql.tree.ColumnDefinition.ColumnAttribute;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import java.util.ArrayList;
import java.util.List;

/** Parses the definition of a column. */
final class ColumnParser {
    private static final List<String> PHRASES =
            List.of("NOT NULL", "SERIAL DEFAULT VALUE", "WITH SYSTEM VERSIONING", "WITHOUT SYSTEM VERSIONING");

    private ColumnParser() {}

    static ColumnDefinition definition(TokenCursor in) {
        int start = in.position();
        String name = name(in);
        DataType type = DataTypeParser.type(in);
        List<Node> attributes = new ArrayList<>();
        while (!TableElementParser.atClauseEnd(in)) {
            attributes.add(attribute(in));
        }
        return new ColumnDefinition(in.since(start), name, type, attributes);
    }

    /** A column's name, without the table's name that may qualify it. */
    static String name(TokenCursor in) {
        in.take(".");
        String name = in.nameOrString();
        while (in.take(".")) {
            name = in.nameOrString();
        }
        return name;
    }

    private static Node attribute(TokenCursor in) {
        int start = in.position();
        if (in.take("CONSTRAINT") && !in.sees("CHECK") && !in.sees("REFERENCES")) {
            in.nameOrString();
        }
        if (in.sees("CHECK")) {
            return TableElementParser.check(in, start);
        }
        if (in.sees("REFERENCES")) {
            return TableElementParser.references(in, start);
        }
        String keyword = keyword(in);
        String name = null;
        Expression value = null;
        switch (keyword) {
            case "CHARSET", "COLLATE", "AFTER" -> name = in.nameOrString();
            case "DEFAULT", "ON UPDATE" -> value = defaultValue(in);
            case "AS" -> value = in.sees("(") ? TableElementParser.enclosed(in) : null;
            case "COMMENT", "SRID", "COLUMN_FORMAT", "STORAGE" -> in.skip();
            default -> {
                if (in.take("=")) {
                    in.skip();
                }
            }
        }
        return new ColumnAttribute(in.since(start), keyword, name, value);
    }

    private static String keyword(TokenCursor in) {
        if (TableOptionParser.takeCharset(in)) {
            return "CHARSET";
        } else if (in.take("PRIMARY", "KEY") || in.take("KEY")) {
            return "PRIMARY KEY";
        } else if (in.take("UNIQUE", "KEY")) {
            return "UNIQUE";
        } else if (in.take("GENERATED", "ALWAYS", "AS")) {
            return "AS";
        } else if (in.take("ON", "UPDATE")) {
            return "ON UPDATE";
        }
        return TableOptionParser.phraseOrWord(in, PHRASES);
    }

    /** One operand, perhaps with a sign. A COLLATE or NOT after it starts the next attribute. */
    static Expression defaultValue(TokenCursor in) {
        return OpaqueParser.recovering(
                in,
                cursor -> {
                    int start = cursor.position();
                    Operator sign = cursor.take("-") ? Operator.MINUS : cursor.take("+") ? Operator.PLUS : null;
                    Expression operand = OperandParser.operand(cursor);
                    return sign == null ? operand : new Unary(cursor.since(start), sign, operand);
                },
                TokenCursor::skip,
                opaque -> opaque);
    }
}
