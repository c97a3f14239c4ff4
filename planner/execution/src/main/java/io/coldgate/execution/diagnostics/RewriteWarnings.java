package io.coldgate.execution.diagnostics;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A staged statement declares the archived columns in {@code JSON_TABLE}, and MySQL warns of each deprecated type or
 * character set that it finds there. The client's own statement would have raised none of those warnings.
 */
public final class RewriteWarnings {
    private static final Set<Integer> DEPRECATIONS = Set.of(1287, 1681, 3719, 3778, 4079, 4080);
    private static final Pattern CHARSET = Pattern.compile("'(\\w+)' is (?:deprecated|a collation|currently an alias)");
    private static final Pattern TYPE =
            Pattern.compile("Integer display width|Specifying number of digits|UNSIGNED for decimal");

    private RewriteWarnings() {}

    /** The conditions without the deprecation warnings that the client's own text could not have caused. */
    public static DiagnosticConditions without(DiagnosticConditions raised, RawSql typed) {
        String text = typed.chars().toLowerCase(Locale.ROOT);
        List<DiagnosticConditions.Condition> kept = raised.listed().stream()
                .filter(condition -> !isOfRewrite(condition, text))
                .toList();
        return new DiagnosticConditions(
                kept, raised.count() - (raised.listed().size() - kept.size()), raised.errorCount());
    }

    private static boolean isOfRewrite(DiagnosticConditions.Condition condition, String text) {
        if (!DEPRECATIONS.contains(condition.code())) {
            return false;
        }
        String message = new String(condition.message(), ISO_8859_1);
        Matcher charset = CHARSET.matcher(message);
        return charset.lookingAt()
                ? !text.contains(charset.group(1).toLowerCase(Locale.ROOT))
                : TYPE.matcher(message).lookingAt() && !text.contains("json_table");
    }
}
