package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Token;
import java.util.EnumSet;
import java.util.Set;

/** Finds what a statement's text reads of the row counts and the warnings that the previous statement left. */
final class DiagnosticScanner {
    private static final Set<String> PROGRAMS = Keywords.of("VIEW TRIGGER FUNCTION PROCEDURE EVENT");
    private static final Set<String> SHOWN_CONDITIONS = Keywords.of("WARNINGS ERRORS COUNT");

    final Set<DiagnosticItem> reads = EnumSet.noneOf(DiagnosticItem.class);

    /** Whether it has met SHOW WARNINGS, SHOW ERRORS or GET DIAGNOSTICS. */
    boolean diagnostic;

    boolean definesProgram;
    private boolean expectObjectKind;

    void advance(Token previous, Token token, Token next, boolean startsStatement) {
        if (startsStatement) {
            expectObjectKind = token.is("CREATE") || token.is("ALTER");
        } else if (expectObjectKind && (token.is("TABLE") || token.in(PROGRAMS))) {
            expectObjectKind = false;
            definesProgram |= token.in(PROGRAMS);
        }
        if (definesProgram) {
            // A body is stored and not run, and its end cannot be told from its semicolons.
            return;
        }
        if (startsStatement && ((token.is("SHOW") && next.in(SHOWN_CONDITIONS)) || token.is("GET"))) {
            diagnostic = true;
            reads.add(DiagnosticItem.CONDITIONS);
        }
        DiagnosticItem item = null;
        if (diagnostic && token.is("ROW_COUNT")) {
            item = DiagnosticItem.ROW_COUNT;
        } else if (token.kind() == Token.Kind.VARIABLE) {
            item = DiagnosticItem.ofVariable(SettingScanner.systemVariable(token, next));
        } else if (next.is("(") && !previous.is(".")) {
            item = DiagnosticItem.ofFunction(token.text().replace("`", ""));
        }
        if (item != null) {
            reads.add(item);
        }
    }
}
