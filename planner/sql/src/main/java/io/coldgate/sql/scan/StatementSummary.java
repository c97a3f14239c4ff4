package io.coldgate.sql.scan;

import io.coldgate.core.table.TableName;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one pass of the lexer finds in a statement, in bounded memory: the names that it uses, and the words that decide
 * its route. It errs towards finding too much.
 */
public final class StatementSummary {
    /** A name as written. */
    public record Name(@Nullable String schema, String name) {
        public @Nullable TableName in(@Nullable String current) {
            return schema != null ? new TableName(schema, name) : current == null ? null : new TableName(current, name);
        }
    }

    private static final Set<String> NOTED = Keywords.of("""
            INSERT UPDATE DELETE REPLACE LOAD LOCAL SHARE DUPLICATE SELECT VIEW TRIGGER FUNCTION PROCEDURE EVENT REFERENCES
            FOREIGN RENAME STATUS TABLES DATABASE SCHEMA UNCOMMITTED ISOLATION SESSION LIKE USE PREPARE EXECUTE DROP OPEN TABLE ATOMIC
            TEMPORARY""");
    private static final Set<String> CHANGES_TABLES = Keywords.of("ALTER DROP RENAME TRUNCATE");
    private static final Set<String> SESSION_VERBS = Keywords.of("SET CALL USE");
    private static final Set<String> WRITES = Keywords.of("INSERT UPDATE DELETE REPLACE LOAD");

    private final Dialect dialect;
    private final int length;
    private final TableScanner names;
    private final DiagnosticScanner diagnostics = new DiagnosticScanner();
    private final SettingScanner settings = new SettingScanner();
    private final LiteralPositions literals = new LiteralPositions();
    private boolean writes;
    private final Set<String> words = new HashSet<>();
    private final boolean dependsOnDialect;
    private final boolean shifting;
    private String verb = "";
    private @Nullable String scopedVerb;
    private int rest = -1;
    private int tokens;
    private boolean readsTables;
    private boolean takesSharedLocks;
    private boolean usesHandler;
    private boolean plain;

    /** @param whole false stops at the end of the first statement */
    public StatementSummary(RawSql sql, Dialect dialect, WatchedNames catalog, boolean whole) {
        this.dialect = dialect;
        this.length = sql.length();
        this.names = new TableScanner(dialect);
        Lexer lexer = new Lexer(sql, dialect);
        Token previous = Token.NOTHING;
        Token token = lexer.next();
        boolean changesSession = false;
        boolean afterFor = false;
        while (token.kind() != Token.Kind.END) {
            Token next = lexer.next();
            if (token.is(";") && rest < 0 && next.kind() != Token.Kind.END && !next.is(";")) {
                rest = token.end();
                if (!whole) {
                    break;
                }
            }
            boolean startsStatement = tokens == 0 || previous.is(";");
            if (startsStatement) {
                changesSession |= token.in(SESSION_VERBS);
                usesHandler |= token.is("HANDLER");
            }
            if (token.kind() == Token.Kind.WORD && verb.isEmpty()) {
                verb = token.keyword();
                scopedVerb = token.is("SET") && next.is("STATEMENT") ? "" : null;
            } else if (token.kind() == Token.Kind.WORD && scopedVerb != null && scopedVerb.isEmpty()) {
                scopedVerb = afterFor ? token.keyword() : "";
                afterFor |= token.is("FOR");
            }
            Token word = names.inContext(previous, token, next);
            names.collect(previous, word, next, this, catalog);
            names.advance(previous, word, next, tokens);
            noteWord(previous, token, next);
            diagnostics.advance(previous, token, next, startsStatement);
            settings.advance(previous, token, next);
            literals.advance(token);
            tokens++;
            previous = token;
            token = next;
        }
        dependsOnDialect = lexer.dependsOnDialect();
        shifting = rest >= 0
                && changesSession
                && (dependsOnDialect || has("USE") || sql.chars().indexOf('\\', rest) >= 0);
        writes = !Collections.disjoint(words, WRITES);
        if (writes || CHANGES_TABLES.contains(verb)) {
            names.watched.addAll(names.watchedIfWriting);
        }
    }

    private void noteWord(Token previous, Token token, Token next) {
        if (token.in(NOTED) && !TableScanner.isStringFunction(token, next)) {
            words.add(token.keyword());
            takesSharedLocks |= token.is("SHARE") && (previous.is("FOR") || previous.is("IN"));
        }
        readsTables |= token.is("FROM") && !next.is("DUAL");
    }

    /** The names that stand where a table does. */
    public Set<Name> tables() {
        return names.tables;
    }

    /** The names that are called as functions or procedures. */
    public Set<Name> calls() {
        return names.calls;
    }

    /** Every name, wherever it stands, that the catalog watches or that is Coldgate's own. */
    public Set<Name> watched() {
        return names.watched;
    }

    /** Lower-case names that stand before {@code =} in a SET list. */
    public Set<String> assigned() {
        return names.assigned;
    }

    /** Those of its keywords that can decide its route. */
    public Set<String> words() {
        return words;
    }

    /** What its text reads of the previous statement's values. */
    public Set<DiagnosticItem> reads() {
        return diagnostics.reads;
    }

    public LiteralPositions literals() {
        return literals;
    }

    /** Where the second statement starts, or -1. */
    public int rest() {
        return rest;
    }

    /** Whether it has a FROM with anything but DUAL. */
    public boolean readsTables() {
        return readsTables;
    }

    /** Whether another character set or sql_mode could split it into other tokens. */
    public boolean dependsOnDialect() {
        return dependsOnDialect;
    }

    public boolean setsIsolation() {
        return settings.setsIsolation;
    }

    public boolean mayLowerIsolation() {
        return settings.mayLowerIsolation;
    }

    /** Whether it may set {@code insert_id}. */
    public boolean mayForceId() {
        return settings.mayForceId;
    }

    /** Null unless a SET_VAR hint may set a variable that the gateway takes from the session. MariaDB has no such hint. */
    public @Nullable String hintedSetting() {
        return dialect.version().mariaDb() ? null : settings.hinted;
    }

    /** Whether its own text may read {@code @@autocommit} or {@code @@in_transaction}, as variables or from their table. */
    public boolean readsTransactionState() {
        return settings.readsTransactionState
                || tables().stream().anyMatch(table -> table.name().equalsIgnoreCase(TransactionState.TABLE));
    }

    /** Whether it has FOR SHARE or LOCK IN SHARE MODE. */
    public boolean takesSharedLocks() {
        return takesSharedLocks;
    }

    public boolean usesHandler() {
        return usesHandler;
    }

    /** Whether one statement of a script can change how a later one is read, or which schema it means. */
    public boolean shifting() {
        return shifting;
    }

    /** Whether each name has been found to be a plain table or function, under the catalog that this was read with. */
    public boolean plain() {
        return plain;
    }

    public Dialect dialect() {
        return dialect;
    }

    public void setPlain(boolean value) {
        plain = value;
    }

    /** Roughly how much heap this summary takes. */
    public long heapBytes() {
        return 880 + names.heapBytes() + literals.heapBytes();
    }

    /** Roughly how much heap the statement takes while it is parsed and rewritten. */
    public long parsedBytes() {
        return 200L * Math.min(tokens, Tokens.MAX_TOKENS) + 2L * length;
    }

    public int nesting() {
        return names.nesting();
    }

    /** Whether it starts by storing the body of a view or program. */
    public boolean definesProgram() {
        return diagnostics.definesProgram && (verb.equals("CREATE") || verb.equals("ALTER"));
    }

    /** Whether it is one SHOW WARNINGS, SHOW ERRORS or GET DIAGNOSTICS. */
    public boolean isDiagnostic() {
        return diagnostics.diagnostic && rest < 0;
    }

    public boolean has(String word) {
        return words.contains(word);
    }

    public String verb() {
        return verb;
    }

    /** The verb after FOR in {@code SET STATEMENT ... FOR}; null for any other statement. */
    public @Nullable String scopedVerb() {
        return scopedVerb;
    }

    /** Whether it may change rows. A locking read counts. */
    public boolean writes() {
        return writes;
    }

    public Stream<Name> tablesAndCalls() {
        return Stream.concat(tables().stream(), calls().stream());
    }

    public boolean calls(String function) {
        for (Name call : calls()) {
            if (call.schema() == null && call.name().equalsIgnoreCase(function)) {
                return true;
            }
        }
        return false;
    }

    /** Whether it defines a stored program or is a compound statement, whose semicolons do not end it. */
    public boolean compound() {
        return switch (verb) {
            case "CREATE", "ALTER" -> !Collections.disjoint(words, Set.of("TRIGGER", "FUNCTION", "PROCEDURE", "EVENT"));
            case "BEGIN" -> has("ATOMIC");
            case "IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR" -> true;
            default -> false;
        };
    }

    public boolean listsTables() {
        return verb.equals("SHOW") && !has("OPEN") && (has("TABLES") || (has("TABLE") && has("STATUS")));
    }

    public boolean dropsSchema() {
        return (has("DROP") || (verb.equals("CREATE") && has("REPLACE"))) && (has("DATABASE") || has("SCHEMA"));
    }

    /** Takes on the effects of a statement that this one runs. */
    public void absorb(StatementSummary inner) {
        words.addAll(inner.words);
        writes |= inner.writes;
        reads().addAll(inner.reads());
        settings.mayLowerIsolation |= inner.mayLowerIsolation();
        settings.mayForceId |= inner.mayForceId();
        rest = 0;
    }
}
