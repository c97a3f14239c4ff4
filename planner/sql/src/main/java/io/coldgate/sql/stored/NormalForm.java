package io.coldgate.sql.stored;

import io.coldgate.sql.lexer.Token;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A printed expression in a form that renaming a column leaves alone. It also drops the character sets of strings,
 * which MySQL may change as it rewrites a definition. The catalog stores this form, so it must not change.
 */
public final class NormalForm {
    private NormalForm() {}

    /** The normal form. {@code replacement} gives the text for a quoted name, or null to keep the name. */
    public static String of(String printed, Function<String, @Nullable String> replacement) {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (Token token : NameScanner.tokens(printed)) {
            boolean introducer = token.kind() == Token.Kind.WORD
                    && token.text().startsWith("_")
                    && printed.startsWith("'", token.end());
            String other = introducer
                    ? ""
                    : token.kind() == Token.Kind.QUOTED_NAME ? replacement.apply(NameScanner.name(token)) : null;
            if (other != null) {
                text.append(printed, copied, token.start()).append(other);
                copied = token.end();
            }
        }
        return text.append(printed, copied, printed.length()).toString();
    }
}
