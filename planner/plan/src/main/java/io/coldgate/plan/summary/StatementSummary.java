package io.coldgate.plan.summary;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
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

    private static final int MAX_NAMES = 20_000;

    private static final Set<String> BEFORE_TABLE =
            Keywords.of("FROM JOIN STRAIGHT_JOIN INTO UPDATE INSERT REPLACE DELETE USING TABLE TABLES OJ");
    private static final Set<String> MODIFIERS =
            Keywords.of("LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE QUICK LATERAL { .");
    private static final Set<String> AFTER_TABLES =
            Keywords.of("SELECT WHERE SET VALUES GROUP ORDER HAVING LIMIT UNION DUPLICATE");
    private static final Set<String> NOTED = Keywords.of("""
            INSERT UPDATE DELETE REPLACE LOAD LOCAL SHARE DUPLICATE SELECT VIEW TRIGGER FUNCTION PROCEDURE EVENT REFERENCES
            FOREIGN RENAME STATUS TABLES DATABASE SCHEMA UNCOMMITTED ISOLATION SESSION LIKE USE PREPARE EXECUTE DROP OPEN TABLE ATOMIC""");
    private static final Set<String> BEFORE_COLUMN =
            Keywords.of("ADD COLUMN MODIFY CHANGE DROP ALTER AFTER INDEX KEY LIKE");
    private static final Set<String> CHANGES_TABLES = Keywords.of("ALTER DROP RENAME TRUNCATE");
    private static final Set<String> SESSION_VERBS = Keywords.of("SET CALL USE");
    private static final Pattern INSERT_ID = Pattern.compile("(?i)(@@(\\w+\\.)?)?insert_id");
    private static final Pattern CONDITION_COUNT = Pattern.compile("(?i)@@(\\w+\\.)?`?(warning|error)_count`?");
    private static final Set<String> PROGRAMS = Keywords.of("VIEW TRIGGER FUNCTION PROCEDURE EVENT");
    private static final Set<String> SHOWN_CONDITIONS = Keywords.of("WARNINGS ERRORS COUNT");
    private static final Set<String> WRITES = Keywords.of("INSERT UPDATE DELETE REPLACE LOAD");

    private final Set<Name> tables = new LinkedHashSet<>();
    private final Set<Name> calls = new LinkedHashSet<>();
    private final Set<Name> watched = new LinkedHashSet<>();
    private final Set<String> assigned = new HashSet<>();
    private final Set<String> words = new HashSet<>();
    private final Set<DiagnosticItem> reads = EnumSet.noneOf(DiagnosticItem.class);
    private String verb = "";
    private int rest = -1;
    private boolean readsTables;
    private boolean dependsOnDialect;
    private boolean setsIsolation;
    private boolean mayLowerIsolation;
    private boolean mayForceId;
    private boolean usesHandler;
    private boolean shifting;
    private boolean plain;
    private final Dialect dialect;
    private final BitSet inTableList = new BitSet();
    private final Set<Name> writeTargets = new LinkedHashSet<>();
    private final int length;
    private int tokens;
    private long nameBytes;
    private int deepest;
    private int depth;
    private int loadSource = -1;
    private boolean expectTable;
    private boolean assigning;
    private boolean diagnostic;
    private boolean expectDefined;
    private boolean definesProgram;

    /** @param whole false stops at the end of the first statement */
    public StatementSummary(String sql, Dialect dialect, CatalogLookup catalog, boolean whole) {

        this.dialect = dialect;
        this.length = sql.length();
        Lexer lexer = new Lexer(sql, dialect);
        Token previous = Token.NOTHING;
        Token token = lexer.next();
        String qualifier = null;
        boolean changesSession = false;
        while (token.kind() != Token.Kind.END) {
            Token next = lexer.next();
            if (token.is(";") && rest < 0 && next.kind() != Token.Kind.END && !next.is(";")) {
                rest = token.end();
                if (!whole) {
                    break;
                }
            }
            changesSession |= (previous.is(";") || previous.equals(Token.NOTHING)) && token.in(SESSION_VERBS);
            usesHandler |= (previous.is(";") || previous.equals(Token.NOTHING)) && token.is("HANDLER");
            verb = verb.isEmpty() && token.kind() == Token.Kind.WORD ? token.keyword() : verb;
            if (token.isName() && token.text().length() <= Lexer.MAX_NAME_CHARS) {
                String name = token.name(dialect);
                note(new Name(previous.is(".") ? qualifier : null, name), previous, token, next, catalog);
                qualifier = name;
            } else if (!token.is(".")) {
                qualifier = null;
            }
            follow(previous, token, next);
            noteReads(previous, token, next);
            tokens++;
            previous = token;
            token = next;
        }

        dependsOnDialect = lexer.dependsOnDialect();
        shifting = rest >= 0 && changesSession && (dependsOnDialect || has("USE") || sql.indexOf('\\', rest) >= 0);
        if (writes() || CHANGES_TABLES.contains(verb)) {
            watched.addAll(writeTargets);
        }
    }

    private int names() {
        return tables.size() + calls.size() + watched.size() + writeTargets.size() + assigned.size();
    }

    private void note(Name name, Token previous, Token token, Token next, CatalogLookup catalog) {
        int before = names();
        String lower = name.name().toLowerCase(Locale.ROOT);
        if (catalog.watches(lower, false)
                || lower.startsWith(CatalogTables.PREFIX)
                || RdsTopologyTables.hasName(lower)) {
            watched.add(name);
        } else if (catalog.watches(lower, true)) {
            writeTargets.add(name);
        }
        if (assigning && (next.is("=") || next.is(":="))) {
            assigned.add(lower);
        }
        boolean keyword = token.in(BEFORE_TABLE) || token.in(MODIFIERS);
        // In DDL a watched name is a table, unless it stands where a column's does.
        boolean defined = watched.contains(name)
                && !has("SELECT")
                && (verb.equals("CREATE") || verb.equals("ALTER"))
                && (depth == 0 ? !previous.in(BEFORE_COLUMN) : previous.is("REFERENCES") || name.schema() != null);
        if ((expectTable || defined) && !next.is(".") && !keyword) {
            tables.add(name);
        }
        if ((next.is("(") && !keyword) || (verb.equals("CALL") && depth == 0 && !previous.equals(Token.NOTHING))) {
            calls.add(name);
        }
        nameBytes += (names() - before) * (160L + lower.length());
        if (names() > MAX_NAMES) {
            throw Refusal.NAMES.of(MAX_NAMES);
        }
    }

    /** The names that stand where a table does. */
    public Set<Name> tables() {
        return tables;
    }

    /** The names that are called as functions or procedures. */
    public Set<Name> calls() {
        return calls;
    }

    /** Every name, wherever it stands, that the catalog watches or that is Coldgate's own. */
    public Set<Name> watched() {
        return watched;
    }

    /** Lower-case names that stand before {@code =} in a SET list. */
    public Set<String> assigned() {
        return assigned;
    }

    /** Those of its keywords that can decide its route. */
    public Set<String> words() {
        return words;
    }

    /** What its text reads of the previous statement's values. */
    public Set<DiagnosticItem> reads() {
        return reads;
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
        return setsIsolation;
    }

    public boolean mayLowerIsolation() {
        return mayLowerIsolation;
    }

    /** Whether it may set {@code insert_id}. */
    public boolean mayForceId() {
        return mayForceId;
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
        return 768 + nameBytes + deepest / 4;
    }

    /** Roughly how much heap the statement takes while it is parsed and rewritten. */
    public long parsedBytes() {
        return 200L * Math.min(tokens, Tokens.MAX_TOKENS) + 2L * length;
    }

    public int nesting() {
        return deepest;
    }

    private void follow(Token previous, Token token, Token next) {
        boolean function = next.is("(") && (token.is("REPLACE") || token.is("INSERT"));
        if (token.in(NOTED) && !function) {
            words.add(token.keyword());
        }
        if (token.kind() == Token.Kind.VARIABLE || token.kind() == Token.Kind.WORD) {
            mayForceId |=
                    next.text().endsWith("=") && INSERT_ID.matcher(token.text()).matches();
            mayLowerIsolation |= token.is("UNCOMMITTED");
        }
        if (token.text().endsWith("=")
                && previous.text().regionMatches(true, previous.text().length() - 10, "_isolation", 0, 10)
                && !previous.text().toLowerCase(Locale.ROOT).endsWith("snapshot_isolation")) {
            setsIsolation = true;
            mayLowerIsolation |= !next.text().matches("(?i).(READ-COMMITTED|REPEATABLE-READ|SERIALIZABLE).");
        }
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
            loadSource = tokens + 2;
        } else if (token.in(BEFORE_TABLE)
                && !function
                && tokens != loadSource
                && !(token.is("UPDATE") && previous.in(Set.of("KEY", "FOR", "ON")))) {
            inTableList.set(depth);
            expectTable = true;
        } else if (token.in(AFTER_TABLES) && !previous.is("FOR")) {
            inTableList.clear(depth);
            expectTable = false;
        } else if (token.is(",")) {
            expectTable = inTableList.get(depth);
        } else if (!token.in(MODIFIERS) && !next.is(".")) {
            expectTable = false;
        }
    }

    private void noteReads(Token previous, Token token, Token next) {
        readsTables |= token.is("FROM") && !next.is("DUAL");
        boolean startsStatement = previous.is(";") || tokens == 0;
        if (startsStatement) {
            expectDefined = token.is("CREATE") || token.is("ALTER");
        } else if (expectDefined && (token.is("TABLE") || token.in(PROGRAMS))) {
            expectDefined = false;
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
        DiagnosticItem item =
                diagnostic && token.is("ROW_COUNT") ? DiagnosticItem.ROW_COUNT : itemReadBy(previous, token, next);
        if (item != null) {
            reads.add(item);
        }
    }

    /** Null unless the token is the function or variable that gives one of the previous statement's values. */
    public static @Nullable DiagnosticItem itemReadBy(Token previous, Token token, Token next) {
        if (token.kind() == Token.Kind.VARIABLE) {
            return CONDITION_COUNT.matcher(token.text()).matches() ? DiagnosticItem.CONDITIONS : null;
        }
        if (!next.is("(") || previous.is(".")) {
            return null;
        }
        String name = token.text().replace("`", "");
        return name.equalsIgnoreCase("ROW_COUNT")
                ? DiagnosticItem.ROW_COUNT
                : name.equalsIgnoreCase("FOUND_ROWS") ? DiagnosticItem.FOUND_ROWS : null;
    }

    /** Whether it starts by storing the body of a view or program. */
    public boolean definesProgram() {
        return definesProgram && (verb.equals("CREATE") || verb.equals("ALTER"));
    }

    /** Whether it is one SHOW WARNINGS, SHOW ERRORS or GET DIAGNOSTICS. */
    public boolean isDiagnostic() {
        return diagnostic && rest < 0;
    }

    public boolean has(String word) {
        return words.contains(word);
    }

    public String verb() {
        return verb;
    }

    /** Whether it may change rows. A locking read counts. */
    public boolean writes() {
        return !Collections.disjoint(words, WRITES);
    }

    public Stream<Name> tablesAndCalls() {
        return Stream.concat(tables.stream(), calls.stream());
    }

    public boolean calls(String function) {
        return calls.stream()
                .anyMatch(call -> call.schema() == null && call.name().equalsIgnoreCase(function));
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
        reads.addAll(inner.reads);

        mayLowerIsolation |= inner.mayLowerIsolation;
        mayForceId |= inner.mayForceId;
        rest = 0;
    }
}
