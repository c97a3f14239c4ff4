package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.Token;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds where a statement may change or read the few session settings that the gateway follows. */
final class SettingScanner {
    private static final String ISOLATION = "_isolation";
    private static final Set<String> COMMITTED_LEVELS = Set.of("READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE");

    /** The variables that the gateway reads from the session, or under which it has the server evaluate a constant. */
    static final List<String> FOLLOWED = List.of(
            "time_zone",
            "timestamp",
            "sql_mode",
            "sql_select_limit",
            "sql_auto_is_null",
            "foreign_key_checks",
            "div_precision_increment");

    /** One of those that a SET_VAR hint may set. */
    @Nullable
    String hinted;

    boolean setsIsolation;
    boolean mayLowerIsolation;
    boolean mayForceId;
    boolean readsTransactionState;

    void advance(Token previous, Token token, Token next) {
        if (token.gap().length() > 1) {
            noteHint(token.gap().toLowerCase(Locale.ROOT));
        }
        if (token.kind() == Token.Kind.VARIABLE) {
            String variable = systemVariable(token, next);
            mayForceId |= variable.equals("insert_id") && next.text().endsWith("=");
            readsTransactionState |= TransactionState.VARIABLES.contains(variable);
        } else if (token.kind() == Token.Kind.WORD) {
            mayForceId |= next.text().endsWith("=") && token.text().equalsIgnoreCase("insert_id");
            mayLowerIsolation |= token.is("UNCOMMITTED");
        } else if (token.text().endsWith("=")
                && endsWith(previous, ISOLATION)
                && !endsWith(previous, "snapshot" + ISOLATION)) {
            setsIsolation = true;
            mayLowerIsolation |= !isCommittedLevel(next.text());
        }
    }

    private void noteHint(String hint) {
        int setting = hint.indexOf("set_var");
        for (String variable : setting < 0 ? List.<String>of() : FOLLOWED) {
            hinted = hint.indexOf(variable, setting) >= 0 ? variable : hinted;
        }
    }

    private static boolean endsWith(Token token, String end) {
        return token.text().regionMatches(true, token.text().length() - end.length(), end, 0, end.length());
    }

    private static boolean isCommittedLevel(String quoted) {
        return quoted.length() > 2
                && COMMITTED_LEVELS.contains(
                        quoted.substring(1, quoted.length() - 1).toUpperCase(Locale.ROOT));
    }

    /** The name of a system variable in lower case, without its scope or quotes. Empty for a user variable. */
    static String systemVariable(Token variable, Token next) {
        if (!variable.text().startsWith("@@")) {
            return "";
        }
        // A quoted name after a scope is a token of its own.
        String text =
                variable.text().endsWith(".") ? next.text() : variable.text().substring(2);
        return text.substring(text.indexOf('.') + 1)
                .replace("`", "")
                .replace("\"", "")
                .toLowerCase(Locale.ROOT);
    }
}
