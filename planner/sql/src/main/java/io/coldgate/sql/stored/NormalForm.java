package io.coldgate.sql.stored;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A printed expression in a form that renaming a column leaves alone. It also drops the character sets of strings,
 * which MySQL may change as it rewrites a definition. The catalog stores this form, so it must not change.
 * That is why it is made from tokens: it may not depend on how much syntax the parser knows.
 */
public final class NormalForm {
    private NormalForm() {}

    /** The normal form. {@code replacement} gives the text for a quoted name, or null to keep the name. */
    public static String of(String printed, Function<String, @Nullable String> replacement) {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        Dialect dialect = ParsedSql.dialect(ParsedSql.ANY_SERVER);
        Lexer lexer = Lexer.ofDecoded(printed, dialect);
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            boolean introducer = token.kind() == Token.Kind.WORD
                    && token.text().startsWith("_")
                    && printed.startsWith("'", token.end());
            String other = introducer
                    ? ""
                    : token.kind() == Token.Kind.QUOTED_NAME ? replacement.apply(token.content(dialect)) : null;
            if (other != null) {
                text.append(printed, copied, token.start()).append(other);
                copied = token.end();
            }
        }
        return text.append(printed, copied, printed.length()).toString();
    }
}
