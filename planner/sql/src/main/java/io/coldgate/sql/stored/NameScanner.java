package io.coldgate.sql.stored;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the names in some SQL with one pass of the lexer, whatever its syntax. */
public final class NameScanner {
    /** A user variable, and its place in the text. */
    public record UserVariable(String name, int start, int end) {}

    private NameScanner() {}

    /** Every word and quoted name. The set ignores case. */
    public static Set<String> names(String sql, ServerVersion version) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Token token : tokens(sql, version)) {
            if (token.kind() == Token.Kind.WORD || token.kind() == Token.Kind.QUOTED_NAME) {
                names.add(name(token));
            }
        }
        return names;
    }

    /** The names in backticks, in order. The server prints every column so. */
    public static List<String> quotedNames(String printed) {
        return tokens(printed).stream()
                .filter(token -> token.kind() == Token.Kind.QUOTED_NAME)
                .map(NameScanner::name)
                .toList();
    }

    /** The user variables that are written as {@code @name} or with backticks, in order. */
    public static List<UserVariable> userVariables(String sql, ServerVersion version) {
        List<UserVariable> variables = new ArrayList<>();
        for (Token token : tokens(sql, version)) {
            String text = token.text();
            if (token.kind() == Token.Kind.VARIABLE && text.length() > 1 && "@'\"".indexOf(text.charAt(1)) < 0) {
                String name =
                        text.charAt(1) == '`' ? name(tokens(text.substring(1)).get(0)) : text.substring(1);
                variables.add(new UserVariable(name, token.start(), token.end()));
            }
        }
        return variables;
    }

    /** Whether these keywords come first. */
    public static boolean startsWith(String sql, String... keywords) {
        Lexer lexer = Lexer.ofDecoded(sql, ParsedSql.dialect(ParsedSql.ANY_SERVER));
        return Stream.of(keywords).allMatch(keyword -> lexer.next().is(keyword));
    }

    private static List<Token> tokens(String sql, ServerVersion version) {
        Lexer lexer = Lexer.ofDecoded(sql, ParsedSql.dialect(version));
        List<Token> tokens = new ArrayList<>();
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            tokens.add(token);
        }
        return tokens;
    }

    static List<Token> tokens(String sql) {
        return tokens(sql, ParsedSql.ANY_SERVER);
    }

    /** What a word or a quoted token spells. */
    static String name(Token token) {
        return token.kind() == Token.Kind.QUOTED_NAME || token.kind() == Token.Kind.STRING
                ? token.content(ParsedSql.dialect(ParsedSql.ANY_SERVER))
                : token.text();
    }
}
