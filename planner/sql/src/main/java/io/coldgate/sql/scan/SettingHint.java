package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The hint comment in which a statement sets variables that the gateway follows.
 *
 * @param token the index of the token that it stands before
 * @param comment all of it, with any other hints
 * @param settings the followed variables that it names
 */
public record SettingHint(int token, RawSql comment, List<Setting> settings) {
    private static final String OPENING = "/*+";

    /** One {@code SET_VAR(...)}, with its offsets in the comment. */
    public record Setting(String variable, int from, int to) {}

    /** In the order of the text. */
    public static List<SettingHint> in(Statement sql) {
        List<SettingHint> hints = new ArrayList<>();
        for (int i = 0; i < sql.tokens().size(); i++) {
            RawSql gap = sql.tokens().get(i).gapSql();
            List<Setting> settings = gap.length() > 1 ? settingsIn(gap, sql.dialect()) : List.of();
            if (!settings.isEmpty()) {
                hints.add(new SettingHint(i, gap, settings));
            }
        }
        return hints;
    }

    private static List<Setting> settingsIn(RawSql comment, Dialect dialect) {
        int start = comment.chars().indexOf(OPENING) + OPENING.length();
        Tokens tokens = new Tokens(comment.substring(start, comment.chars().lastIndexOf("*/")), dialect);
        List<Setting> settings = new ArrayList<>();
        for (int i = 0; i < tokens.size(); i = tokens.after(i)) {
            int end = tokens.after(i + 1);
            if (tokens.get(i).is("SET_VAR") && tokens.get(i + 1).is("(") && end <= tokens.size()) {
                String variable = tokens.get(i + 2).name(dialect).toLowerCase(Locale.ROOT);
                if (SettingScanner.FOLLOWED.contains(variable)) {
                    settings.add(new Setting(
                            variable,
                            start + tokens.get(i).start(),
                            start + tokens.get(end - 1).end()));
                }
            }
        }
        return settings;
    }

    /** The statement without these settings. The comment's other hints stay. */
    public Statement removedFrom(Statement sql) {
        if (token == 0) {
            return sql;
        }
        RawSql.Builder kept = new RawSql.Builder();
        int copied = 0;
        for (Setting setting : settings) {
            kept.append(comment.substring(copied, setting.from()));
            copied = setting.to();
        }

        // An empty hint comment draws a warning.
        RawSql rest = kept.append(comment.substring(copied)).build();
        boolean empty = rest.chars().replace(OPENING, "").replace("*/", "").isBlank();
        Tokens tokens = sql.tokens();
        RawSql around = tokens.get(token - 1)
                .sql()
                .concat(empty ? RawSql.of(" ") : rest)
                .concat(tokens.typed(new Span(token, token + 1)));
        return new Statement(tokens.typedWith(new Span(token - 1, token + 1), around), sql.dialect());
    }
}
