package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression.Literal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Parses the name of a type. */
final class DataTypeParser {
    /** The words that can go on a type's name, as in NATIONAL CHAR VARYING, LONG VARBINARY and SIGNED INTEGER. */
    private static final Set<String> FURTHER_WORDS =
            Keywords.of("PRECISION VARYING VARCHAR VARCHARACTER VARBINARY CHAR CHARACTER INT INTEGER");

    private static final Set<String> ATTRIBUTES =
            Keywords.of("UNSIGNED SIGNED ZEROFILL BINARY ASCII UNICODE BYTE ARRAY");

    private DataTypeParser() {}

    static DataType type(TokenCursor in) {
        int start = in.position();
        if (in.peek().kind() != Token.Kind.WORD) {
            throw in.unknown();
        }
        StringJoiner name = new StringJoiner(" ").add(in.next().keyword());
        while (in.peek().in(FURTHER_WORDS) && !in.peek(1).is("SET")) {
            name.add(in.next().keyword());
        }
        List<Literal> arguments = in.sees("(") ? in.enclosedList(DataTypeParser::argument) : List.of();
        Set<String> attributes = new HashSet<>();
        String charset = null;
        String collation = null;
        while (true) {
            if (in.peek().in(ATTRIBUTES)) {
                attributes.add(in.next().keyword());
            } else if (in.take("CHARACTER", "SET") || in.take("CHAR", "SET") || in.take("CHARSET")) {
                charset = in.nameOrString();
            } else if (in.take("COLLATE")) {
                collation = in.nameOrString();
            } else {
                return new DataType(in.since(start), name.toString(), arguments, attributes, charset, collation);
            }
        }
    }

    private static Literal argument(TokenCursor in) {
        Literal literal = LiteralParser.literal(in);
        if (literal == null) {
            throw in.unknown();
        }
        return literal;
    }
}
