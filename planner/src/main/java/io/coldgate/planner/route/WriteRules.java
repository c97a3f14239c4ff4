package io.coldgate.planner.route;

import io.coldgate.planner.route.Mentions.Name;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.sql.Dialect;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Lexer;
import io.coldgate.planner.sql.Token;
import io.coldgate.storage.catalog.CatalogTables;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses what could reach archived rows and is not a read that the gateway can answer. */
final class WriteRules {
    private static final Set<String> READS = Keywords.of("SELECT WITH TABLE VALUES SET DO");
    static final Set<String> NAMED = Keywords.of("PREPARE EXECUTE DEALLOCATE DROP");
    private static final Set<String> ROW_WRITES = Keywords.of("INSERT UPDATE DELETE REPLACE LOAD CALL");

    /** Statements that may name an archived table and neither read nor change its rows. */
    private static final Set<String> HARMLESS =
            Keywords.of("GRANT REVOKE FLUSH USE UNLOCK CHECK OPTIMIZE DEALLOCATE HELP SAVEPOINT RELEASE ROLLBACK");

    private final Mentions mentions;
    private final Knowledge knowledge;
    private final @Nullable String schema;
    private final List<Token> start = new ArrayList<>();
    private final Dialect dialect;

    WriteRules(String sql, Mentions mentions, Knowledge knowledge, @Nullable String schema) {
        this.mentions = mentions;
        this.knowledge = knowledge;
        this.schema = schema;
        this.dialect = mentions.dialect;
        Lexer lexer = new Lexer(sql, dialect);
        // Enough for the longest column list.
        for (Token token = lexer.next();
                token.kind() != Token.Kind.END && start.size() < 10_000;
                token = lexer.next()) {
            start.add(token);
        }
    }

    private Token token(int index) {
        return index < start.size() ? start.get(index) : Token.NOTHING;
    }

    /** Whether the statement is a query, or a SET or DO, that neither writes nor locks. */
    boolean isRead() {
        String verb = mentions.verb;
        if (verb.equals("SET") && token(1).is("STATEMENT")) {
            verb = start.stream()
                    .dropWhile(token -> !token.is("FOR"))
                    .filter(token -> token.kind() == Token.Kind.WORD)
                    .skip(1)
                    .findFirst()
                    .orElse(Token.NOTHING)
                    .keyword();
            return (verb.equals("SELECT") || verb.equals("WITH")) && !mentions.writes() && !locks();
        }
        return READS.contains(verb) && !mentions.writes() && !locks();
    }

    private boolean locks() {
        return IntStream.range(0, start.size())
                        .anyMatch(i -> token(i + 1).is("SHARE") && (token(i).is("FOR") || token(i).is("IN")))
                || (mentions.has("SHARE") && start.size() == 10_000);
    }

    /** Returns if the statement may go on, to MySQL or to the gateway's own reads. */
    void check(boolean maybeForcedId) {
        String verb = mentions.verb;
        if (HARMLESS.contains(verb) || isDescription() || definesOnly()) {
            return;
        }
        if (isDefinition()) {
            resolve(mentions.watched).stream()
                    .filter(name -> name.name().toLowerCase(Locale.ROOT).startsWith(CatalogTables.PREFIX))
                    .findFirst()
                    .ifPresent(name -> {
                        throw Refusal.CATALOG.of(name);
                    });
            return;
        }
        for (TableName call : resolve(mentions.calls)) {
            Knowledge.Reach reach = knowledge.routine(call);
            if (reach != null) {
                throw Refusal.ROUTINE.of(reach.program(), reach.archive().name());
            }
        }
        if (isRead() || verb.equals("LOCK")) {
            return;
        }

        boolean understood = (READS.contains(verb) && !token(1).is("STATEMENT"))
                || ROW_WRITES.contains(verb)
                || verb.equals("SHOW")
                || ((verb.equals("CREATE") || verb.equals("ALTER")) && !mentions.compound());
        if (!understood
                && !NAMED.contains(verb)
                && (mentions.has("PREPARE") || mentions.has("EXECUTE"))
                && !knowledge.archived().isEmpty()) {
            throw Refusal.HIDDEN_SQL.of();
        }
        for (TableName name : resolve(understood ? mentions.tables : mentions.watched)) {
            checkTable(name, maybeForcedId);
        }
    }

    private boolean isDescription() {
        return switch (mentions.verb) {
            case "SHOW" -> !mentions.has("SELECT") && mentions.calls.isEmpty();
            case "DESCRIBE", "DESC", "EXPLAIN" ->
                !mentions.has("SELECT") && !mentions.writes() && mentions.tables.isEmpty();
            case "ANALYZE" -> token(1).is("TABLE") || token(2).is("TABLE");
            default -> false;
        };
    }

    /** Views and routines are checked when they are used. Dropping one of them, or a trigger or event, harms no row. */
    private boolean definesOnly() {
        if (!Set.of("CREATE", "ALTER", "DROP").contains(mentions.verb)) {
            return false;
        }
        Set<String> kinds =
                Keywords.of("VIEW FUNCTION PROCEDURE TRIGGER EVENT TABLE TABLES INDEX DATABASE SCHEMA SEQUENCE USER");
        String kind = start.stream()
                .filter(token -> token.in(kinds))
                .findFirst()
                .orElse(Token.NOTHING)
                .keyword();
        return Set.of("VIEW", "FUNCTION", "PROCEDURE", "USER").contains(kind)
                || (mentions.verb.equals("DROP") && Set.of("TRIGGER", "EVENT").contains(kind));
    }

    /** Whether it is DDL on tables or schemas that reads no rows. */
    boolean isDefinition() {
        return Set.of("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE").contains(mentions.verb)
                && !mentions.has("SELECT")
                && !token(1).is("PREPARE")
                && !definesOnly()
                && (!mentions.compound() || token(1).is("TABLE"));
    }

    private void checkTable(TableName name, boolean maybeForcedId) {
        if (name.name().toLowerCase(Locale.ROOT).startsWith(CatalogTables.PREFIX)) {
            throw Refusal.CATALOG.of(name);
        }
        Archive archive = knowledge.reached(name);
        if (archive != null) {
            if (mentions.verb.equals("SELECT")) {
                throw Refusal.LOCKING_READ.of(archive.name());
            }
            if (!mentions.verb.equals("INSERT")
                    || knowledge.archived(name) == null
                    || mentions.has("SELECT")
                    || mentions.tables.size() > 1) {
                throw Refusal.WRITE.of("this " + mentions.verb, archive.name());
            }
            if (maybeForcedId || !takesFreshKey(archive.requireUnchanged())) {
                throw Refusal.INSERT.of(archive.name());
            }
        }
        for (Knowledge.WriteReach reach : knowledge.writesTo(name)) {
            for (String event : reach.path().events()) {
                boolean columnMatters = !event.equals("UPDATE")
                        || reach.path().columns().isEmpty()
                        || !Collections.disjoint(reach.path().columns(), mentions.assigned);
                if (causes(event) && columnMatters) {
                    throw Refusal.INDIRECT_WRITE.of(
                            event, name, reach.archive().name(), reach.path().through());
                }
            }
        }
    }

    private boolean causes(String event) {
        if (Set.of("SELECT", "CREATE", "ALTER", "DROP").contains(mentions.verb) && !mentions.compound()) {
            return false;
        }
        return mentions.has(event)
                || (mentions.has("REPLACE") && !event.equals("UPDATE"))
                || (mentions.has("LOAD") && event.equals("INSERT"));
    }

    /** Whether each unique key includes an AUTO_INCREMENT column that the INSERT leaves to the server. */
    private boolean takesFreshKey(LiveTable table) {
        String id = table.autoIncrementColumn();
        if (id == null
                || knowledge.insertTriggerNames(table.name(), id)
                || !table.uniqueKeys().stream().allMatch(key -> key.columns().contains(id))
                || mentions.assigned.contains(id.toLowerCase(Locale.ROOT))) {
            return false;
        }
        int open = IntStream.range(0, start.size())
                .filter(i -> token(i).in(Set.of("(", "SET", "VALUES", "VALUE", "PARTITION")))
                .findFirst()
                .orElse(0);
        List<Token> columns = start.stream()
                .skip(open + 1L)
                .takeWhile(token -> !token.is(")"))
                .toList();
        return token(open).is("SET")
                || (token(open).is("(")
                        && !columns.isEmpty()
                        && columns.stream()
                                .noneMatch(token -> token.name(dialect).equalsIgnoreCase(id)));
    }

    private List<TableName> resolve(Set<Name> names) {
        return names.stream()
                .flatMap(name -> Stream.ofNullable(name.in(schema)))
                .toList();
    }
}
