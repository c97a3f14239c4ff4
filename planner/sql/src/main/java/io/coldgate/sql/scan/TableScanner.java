package io.coldgate.sql.scan;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scan.StatementSummary.Name;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects a statement's names, and tells from the words around each whether it may be a table, a call or a column. */
final class TableScanner {
    private static final int MAX_NAMES = 20_000;
    private static final Set<String> BEFORE_TABLE =
            Keywords.of("FROM JOIN STRAIGHT_JOIN INTO UPDATE INSERT REPLACE DELETE USING TABLE TABLES");
    private static final Set<String> MODIFIERS =
            Keywords.of("LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE QUICK LATERAL { .");
    private static final Set<String> AFTER_TABLES =
            Keywords.of("SELECT WHERE SET VALUES GROUP ORDER HAVING LIMIT UNION DUPLICATE");
    private static final Set<String> BEFORE_COLUMN =
            Keywords.of("ADD COLUMN MODIFY CHANGE DROP ALTER AFTER INDEX KEY LIKE");

    /** After one of these, UPDATE is part of a clause, and no table follows it. */
    private static final Set<String> BEFORE_UPDATE_CLAUSE = Keywords.of("KEY FOR ON");

    final Set<Name> tables = new LinkedHashSet<>();
    final Set<Name> calls = new LinkedHashSet<>();
    final Set<Name> watched = new LinkedHashSet<>();

    /** The names that matter only if the statement turns out to write. */
    final Set<Name> watchedIfWriting = new LinkedHashSet<>();

    final Set<String> assigned = new HashSet<>();

    private final Dialect dialect;

    /** For each depth of parentheses, whether a comma there is followed by a table. */
    private final BitSet inTableList = new BitSet();

    private @Nullable String qualifier;
    private long nameBytes;
    private int depth;
    private int deepest;
    private int loadSource = -1;
    private boolean expectTable;
    private boolean assigning;

    /** Whether the scan is among the modifiers of a DELETE. */
    private boolean afterDelete;

    /** Whether the scan is among the settings of a SET STATEMENT. */
    private boolean inScopedSettings;

    TableScanner(Dialect dialect) {
        this.dialect = dialect;
    }

    /** The token, without its keyword if it is an unreserved word that stands here as a name. */
    Token inContext(Token previous, Token token, Token next) {
        boolean name = switch (token.keyword()) {
            case "TABLES" -> expectTable || previous.is("ON") || previous.is("REFERENCES");
            case "QUICK" -> !afterDelete;
            case "LATERAL" -> dialect.version().mariaDb();
            case "DUPLICATE" -> !next.is("KEY");
            default -> false;
        };
        return name ? new Token(token.kind(), token.text(), "", token.gap(), token.start()) : token;
    }

    /** Takes the token's name, if it has one. The summary holds the words before it. */
    void collect(Token previous, Token token, Token next, StatementSummary summary, WatchedNames catalog) {
        if (!token.isName() || token.text().length() > Lexer.MAX_NAME_CHARS) {
            qualifier = token.is(".") ? qualifier : null;
            return;
        }
        Name name = new Name(previous.is(".") ? qualifier : null, token.name(dialect));
        qualifier = name.name();
        int before = count();
        String lower = name.name().toLowerCase(Locale.ROOT);
        if (catalog.watches(lower, false) || catalog.isReserved(lower)) {
            watched.add(name);
        } else if (catalog.watches(lower, true)) {
            watchedIfWriting.add(name);
        }
        if (assigning && (next.is("=") || next.is(":="))) {
            assigned.add(lower);
        }
        String verb = summary.verb();
        boolean keyword = token.in(BEFORE_TABLE) || isModifier(previous, token);
        // In DDL a watched name is a table, unless it stands where a column's does.
        boolean defined = (verb.equals("CREATE") || verb.equals("ALTER"))
                && watched.contains(name)
                && !summary.has("SELECT")
                && (depth == 0 ? !previous.in(BEFORE_COLUMN) : previous.is("REFERENCES") || name.schema() != null);
        if ((expectTable || defined) && !next.is(".") && !keyword) {
            tables.add(name);
        }
        if ((next.is("(") && !keyword) || (verb.equals("CALL") && depth == 0 && previous.kind() != Token.Kind.END)) {
            calls.add(name);
        }
        nameBytes += (count() - before) * (160L + lower.length());
        if (count() > MAX_NAMES) {
            throw Refusal.NAMES.of(MAX_NAMES);
        }
    }

    private int count() {
        return tables.size() + calls.size() + watched.size() + watchedIfWriting.size() + assigned.size();
    }

    /** Works out whether a table can follow the token, which is at this position in the statement. */
    void advance(Token previous, Token token, Token next, int position) {
        boolean scopedVerb = inScopedSettings && depth == 0 && previous.is("FOR");
        inScopedSettings = (inScopedSettings && !scopedVerb) || (previous.is("SET") && token.is("STATEMENT"));
        afterDelete = token.is("DELETE") || (afterDelete && token.in(MODIFIERS));
        if (depth == 0 && (token.is("SET") || token.is("DUPLICATE") || token.is("WHERE"))) {
            assigning = !token.is("WHERE");
        }
        if (token.is("(")) {
            inTableList.set(++depth, expectTable);
            deepest = Math.max(deepest, depth);
        } else if (token.is(")") || token.is(";")) {
            depth = token.is(";") ? 0 : Math.max(0, depth - 1);
            expectTable = false;
        } else if (token.is("LOAD") && (next.is("DATA") || next.is("XML"))) {
            // In Aurora's LOAD DATA FROM S3, the word after FROM is no table.
            loadSource = position + 2;
        } else if (token.in(BEFORE_TABLE)
                && !isStringFunction(token, next)
                && position != loadSource
                && !(token.is("UPDATE") && previous.in(BEFORE_UPDATE_CLAUSE) && !scopedVerb)) {
            inTableList.set(depth);
            expectTable = true;
        } else if (token.in(AFTER_TABLES) && !previous.is("FOR")) {
            inTableList.clear(depth);
            expectTable = false;
        } else if (token.is(",")) {
            expectTable = inTableList.get(depth);
        } else if (!isModifier(previous, token) && !next.is(".")) {
            expectTable = false;
        }
    }

    /** The word after a brace is ODBC's OJ, for which MariaDB takes any name. */
    private static boolean isModifier(Token previous, Token token) {
        return token.in(MODIFIERS) || previous.is("{");
    }

    /** REPLACE and INSERT are also the names of functions. */
    static boolean isStringFunction(Token token, Token next) {
        return next.is("(") && (token.is("REPLACE") || token.is("INSERT"));
    }

    int nesting() {
        return deepest;
    }

    long heapBytes() {
        return nameBytes + deepest / 4;
    }
}
