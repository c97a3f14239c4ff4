package io.coldgate.sql.parser;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Variable;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses literals, variables and placeholders. */
final class LiteralParser {
    /** After an underscore these introduce a literal. Any other such word is a name. */
    private static final Set<String> CHARSETS = Keywords.of("""
            ARMSCII8 ASCII BIG5 BINARY CP1250 CP1251 CP1256 CP1257 CP850 CP852 CP866 CP932 DEC8 EUCJPMS EUCKR FILENAME GB18030
            GB2312 GBK GEOSTD8 GREEK HEBREW HP8 KEYBCS2 KOI8R KOI8U LATIN1 LATIN2 LATIN5 LATIN7 MACCE MACROMAN SJIS SWE7
            TIS620 UCS2 UJIS UTF16 UTF16LE UTF32 UTF8 UTF8MB3 UTF8MB4""");

    private static final Set<String> SCOPES = Keywords.of("global session local persist persist_only");

    private LiteralParser() {}

    /** Null, without moving, if no literal comes next. */
    static @Nullable Literal literal(TokenCursor in) {
        int start = in.position();
        String word = in.peek().keyword();
        if (word.startsWith("_") && CHARSETS.contains(word.substring(1))) {
            in.next();
            Literal value = unintroduced(in);
            if (value == null) {
                throw in.unknown();
            }
            return new Literal(
                    in.since(start),
                    value.kind(),
                    value.value(),
                    word.substring(1).toLowerCase(Locale.ROOT));
        }
        return unintroduced(in);
    }

    private static @Nullable Literal unintroduced(TokenCursor in) {
        int start = in.position();
        Token token = in.peek();
        if (token.kind() == Token.Kind.NUMBER) {
            in.next();
            return number(in.since(start), token.text());
        }
        if (token.kind() == Token.Kind.STRING) {
            String value = strings(in);
            return new Literal(in.since(start), Literal.Kind.STRING, value, null);
        }
        Literal.Kind kind = switch (token.keyword()) {
            case "NULL", "\\N" -> Literal.Kind.NULL;
            case "TRUE" -> Literal.Kind.TRUE;
            case "FALSE" -> Literal.Kind.FALSE;
            default -> null;
        };
        if (kind != null) {
            in.next();
            return new Literal(in.since(start), kind, kind.name(), null);
        }
        return in.peek(1).kind() == Token.Kind.STRING ? prefixed(in) : null;
    }

    /** {@code x 'a'}, with its space, is a column with an alias. */
    private static @Nullable Literal prefixed(TokenCursor in) {
        int start = in.position();
        String word = in.peek().keyword();
        boolean touches = in.peek(1).gap().isEmpty() && in.peek(1).text().startsWith("'");
        Literal.Kind kind = switch (word) {
            case "DATE", "TIME", "TIMESTAMP" -> Literal.Kind.valueOf(word);
            case "X" -> touches ? Literal.Kind.HEX : null;
            case "B" -> touches ? Literal.Kind.BITS : null;
            case "N" -> touches ? Literal.Kind.STRING : null;
            default -> null;
        };
        if (kind == null) {
            return null;
        }
        in.next();
        boolean national = kind == Literal.Kind.STRING;
        String value = national ? strings(in) : in.next().content(in.dialect());
        return new Literal(in.since(start), kind, value, national ? "utf8mb3" : null);
    }

    /** Strings that follow each other are one. */
    private static String strings(TokenCursor in) {
        String first = in.next().content(in.dialect());
        if (in.peek().kind() != Token.Kind.STRING) {
            return first;
        }
        StringBuilder value = new StringBuilder(first);
        while (in.peek().kind() == Token.Kind.STRING) {
            value.append(in.next().content(in.dialect()));
        }
        return value.toString();
    }

    /** For a place where the grammar takes one string, so that a second would be an alias. */
    static Literal singleString(TokenCursor in) {
        int start = in.position();
        if (in.peek().kind() != Token.Kind.STRING) {
            throw in.unknown();
        }
        String value = in.next().content(in.dialect());
        return new Literal(in.since(start), Literal.Kind.STRING, value, null);
    }

    private static Literal number(Span span, String text) {
        if (text.startsWith("0x") || text.startsWith("0b")) {
            return new Literal(
                    span, text.charAt(1) == 'x' ? Literal.Kind.HEX : Literal.Kind.BITS, text.substring(2), null);
        }
        Literal.Kind kind = text.indexOf('e') >= 0 || text.indexOf('E') >= 0
                ? Literal.Kind.DOUBLE
                : text.indexOf('.') >= 0 ? Literal.Kind.DECIMAL : Literal.Kind.INTEGER;
        return new Literal(span, kind, text, null);
    }

    static Expression variableOrPlaceholder(TokenCursor in) {
        if (in.peek().kind() == Token.Kind.VARIABLE) {
            return variable(in);
        }
        int start = in.position();
        String number = in.peek().text().substring(1);
        if (number.length() > 9) {
            throw in.unknown();
        }
        in.next();
        return new Placeholder(in.since(start), Integer.parseInt(number));
    }

    static Variable variable(TokenCursor in) {
        int start = in.position();
        String text = in.next().text();
        boolean system = text.startsWith("@@");
        String name = text.substring(system ? 2 : 1);
        if (!name.isEmpty() && "'\"`".indexOf(name.charAt(0)) >= 0) {
            name = new Token(name.startsWith("`") ? Token.Kind.QUOTED_NAME : Token.Kind.STRING, name, "", "", 0)
                    .content(in.dialect());
        } else if (system && name.endsWith(".") && in.peek().kind() == Token.Kind.QUOTED_NAME) {
            name += in.next().content(in.dialect());
        }
        name = in.dialect().decode(RawSql.fromBytes(name.getBytes(ISO_8859_1))).toLowerCase(Locale.ROOT);
        int dot = name.indexOf('.');
        return system && dot > 0 && SCOPES.contains(name.substring(0, dot))
                ? new Variable(in.since(start), true, name.substring(0, dot), name.substring(dot + 1))
                : new Variable(in.since(start), system, null, name);
    }
}
