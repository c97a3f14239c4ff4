package io.coldgate.execution.route;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scan.StatementSummary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts statements by what the gateway must do for them, and refuses those that could reach archived rows unseen. */
final class StatementClassifier {
    /** What a statement that is not refused needs. */
    enum Kind {
        /** MySQL's alone, or a command that the gateway only follows. */
        OTHER,
        /** A query, or a SET or DO, that neither writes nor locks. */
        READ,
        /** A write or locking read that may reach archived rows. */
        WRITE,
        /** DDL on tables or schemas that reads no rows. */
        DEFINITION
    }

    static final Set<String> NAMED = Keywords.of("PREPARE EXECUTE DEALLOCATE DROP");

    private static final Set<String> READS = Keywords.of("SELECT WITH TABLE VALUES SET DO");
    private static final Set<String> ROW_WRITES = Keywords.of("INSERT UPDATE DELETE REPLACE");

    /** Statements that may name an archived table and neither read nor change its rows. */
    private static final Set<String> HARMLESS =
            Keywords.of("GRANT REVOKE FLUSH USE UNLOCK CHECK DEALLOCATE HELP XA SAVEPOINT RELEASE ROLLBACK");

    private static final String ROW_ID = "_rowid";

    /** Enough for the longest column list. */
    private static final int KEPT_TOKENS = 10_000;

    private final StatementSummary mentions;
    private final CatalogSnapshot knowledge;
    private final @Nullable String schema;
    private final List<Token> start = new ArrayList<>();
    private final Dialect dialect;
    private final String verb;

    StatementClassifier(String sql, StatementSummary mentions, CatalogSnapshot knowledge, @Nullable String schema) {
        this.mentions = mentions;
        this.knowledge = knowledge;
        this.schema = schema;
        this.dialect = mentions.dialect();
        Lexer lexer = new Lexer(sql, dialect);
        for (Token token = lexer.next();
                token.kind() != Token.Kind.END && start.size() < KEPT_TOKENS;
                token = lexer.next()) {
            start.add(token);
        }
        String scoped = start.stream()
                .dropWhile(token -> !token.is("FOR"))
                .filter(token -> token.kind() == Token.Kind.WORD)
                .skip(1)
                .findFirst()
                .orElse(Token.NOTHING)
                .keyword();
        this.verb = !(mentions.verb().equals("SET") && token(1).is("STATEMENT"))
                ? mentions.verb()
                : scoped.equals("SELECT") || scoped.equals("WITH") || ROW_WRITES.contains(scoped)
                        ? scoped
                        : "SET STATEMENT";
    }

    private Token token(int index) {
        return index < start.size() ? start.get(index) : Token.NOTHING;
    }

    boolean isRead() {
        return READS.contains(verb) && !mentions.writes() && !locks();
    }

    private boolean locks() {
        return IntStream.range(0, start.size())
                        .anyMatch(i -> token(i + 1).is("SHARE") && (token(i).is("FOR") || token(i).is("IN")))
                || (mentions.has("SHARE") && start.size() == KEPT_TOKENS);
    }

    /** Whether it changes or locks rows in a way that the write path can follow. */
    boolean isWrite() {
        return ROW_WRITES.contains(verb) || (READS.contains(verb) && !isRead()) || createsFromQuery();
    }

    private boolean createsFromQuery() {
        return verb.equals("CREATE")
                && definedKind().equals("TABLE")
                && (mentions.has("SELECT")
                        || start.stream().filter(token -> token.is("TABLE")).count() > 1);
    }

    /** Throws if the statement is refused. */
    Kind check(boolean maybeForcedId) {
        requireNoOnlineSchemaChange();
        if (HARMLESS.contains(verb) || isDescription() || definesOnly()) {
            return Kind.OTHER;
        }
        resolve(mentions.watched()).forEach(name -> knowledge.lost().requireSound(name, !isRead()));
        if (isDefinition()) {
            resolve(mentions.watched()).forEach(StatementClassifier::requireOutsideCatalog);
            return Kind.DEFINITION;
        }
        for (TableName call : resolve(mentions.calls())) {
            CatalogSnapshot.Dependency reach = knowledge.routine(call);
            if (reach != null) {
                throw Refusal.ROUTINE.of(reach.program(), reach.archive().name());
            }
        }
        if (isRead() || verb.equals("LOCK")) {
            return isRead() ? Kind.READ : Kind.OTHER;
        }
        boolean understood = isWrite() || Set.of("LOAD", "CALL", "SHOW").contains(verb);
        if (!understood
                && !NAMED.contains(verb)
                && (mentions.has("PREPARE") || mentions.has("EXECUTE"))
                && !knowledge.archived().isEmpty()) {
            throw Refusal.HIDDEN_SQL.of();
        }
        if (createsFromQuery()) {
            requireNewTable();
        }
        boolean reaches = false;
        for (TableName name : resolve(understood ? mentions.tables() : mentions.watched())) {
            requireOutsideCatalog(name);
            if (mentions.assigned().contains(ROW_ID)
                    && (knowledge.reached(name) != null
                            || !knowledge.writesTo(name).isEmpty())) {
                throw Refusal.SYNTAX.of(ROW_ID);
            }
            reaches |= reachesDirectly(name, maybeForcedId);
            reaches |= reachesThroughKeys(name);
        }
        return reaches ? Kind.WRITE : Kind.OTHER;
    }

    /** Through the gateway, the tool would bring every archived row back into MySQL as it copied the table. */
    private void requireNoOnlineSchemaChange() {
        if (!verb.equals("CREATE") || !definedKind().equals("TRIGGER")) {
            return;
        }
        List<String> head = start.stream()
                .takeWhile(token -> !token.is("EACH"))
                .filter(Token::isName)
                .map(token -> token.name(dialect))
                .toList();
        for (TableName name : resolve(mentions.watched())) {
            ArchiveHandle archive = knowledge.archived(name);
            if (archive != null && head.contains(name.name()) && head.stream().anyMatch(Triggers::keepsCopy)) {
                throw Refusal.SCHEMA_CHANGE.of(
                        archive.name(),
                        "run pt-online-schema-change directly on the server, and then `coldgate adopt " + archive.name()
                                + " --same-table`");
            }
        }
    }

    private boolean isDescription() {
        return switch (verb) {
            case "SHOW" -> !mentions.has("SELECT") && mentions.calls().isEmpty();
            // Without ANALYZE, explaining a write runs none of it.
            case "DESCRIBE", "DESC", "EXPLAIN" ->
                mentions.writes()
                        ? !token(1).is("ANALYZE")
                        : !mentions.has("SELECT") && mentions.tables().isEmpty();
            case "ANALYZE" -> token(1).is("TABLE") || token(2).is("TABLE");
            default -> false;
        };
    }

    /** Views and routines are checked when they are used. Dropping one of them, or a trigger or event, harms no row. */
    private boolean definesOnly() {
        return Set.of("CREATE", "ALTER", "DROP").contains(verb)
                && (Set.of("VIEW", "FUNCTION", "PROCEDURE", "USER").contains(definedKind())
                        || (verb.equals("DROP") && Set.of("TRIGGER", "EVENT").contains(definedKind()))
                        || (definedKind().equals("TRIGGER")
                                && mentions.watched().size() == 1
                                && namesWatchedTableOnce()));
    }

    /** A trigger on an archived table that does not use one is looked at when rows are moved. */
    private boolean namesWatchedTableOnce() {
        StatementSummary.Name table = mentions.watched().iterator().next();
        int body = IntStream.range(0, start.size())
                .filter(i -> token(i).is("EACH"))
                .findFirst()
                .orElse(0);
        return !table.name().toLowerCase(Locale.ROOT).startsWith(CatalogTables.PREFIX)
                && start.size() < KEPT_TOKENS
                && start.stream()
                        .skip(body)
                        .noneMatch(
                                token -> token.isName() && token.name(dialect).equals(table.name()));
    }

    private String definedKind() {
        Set<String> kinds =
                Keywords.of("VIEW FUNCTION PROCEDURE TRIGGER EVENT TABLE TABLES INDEX DATABASE SCHEMA SEQUENCE USER");
        return start.stream()
                .filter(token -> token.in(kinds))
                .findFirst()
                .orElse(Token.NOTHING)
                .keyword();
    }

    private boolean isDefinition() {
        return Set.of("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "OPTIMIZE")
                        .contains(verb)
                && !mentions.has("SELECT")
                && !createsFromQuery()
                && !token(1).is("PREPARE")
                && !Set.of("TRIGGER", "EVENT").contains(definedKind());
    }

    /** CREATE TABLE may read archived tables, but not replace one or refer to it. */
    private void requireNewTable() {
        for (int i = 0; i < start.size() && !token(i).is("SELECT"); i++) {
            int last = token(i + 2).is(".") ? i + 3 : i + 1;
            StatementSummary.Name name = new StatementSummary.Name(
                    last > i + 1 ? token(i + 1).name(dialect) : null,
                    token(last).name(dialect));
            ArchiveHandle archive = knowledge.archived(name.in(schema));
            if (archive != null
                    && (token(i).is("REFERENCES")
                            || (i < 8
                                    && token(i).in(Set.of("TABLE", "EXISTS"))
                                    && !token(i - 1).is("AS")))) {
                throw Refusal.SCHEMA_CHANGE.of(
                        archive.name(), "a new table cannot take its name, or have a foreign key to it");
            }
        }
    }

    private static void requireOutsideCatalog(TableName name) {
        if (name.name().toLowerCase(Locale.ROOT).startsWith(CatalogTables.PREFIX)) {
            throw Refusal.CATALOG.of(name);
        }
    }

    private boolean reachesDirectly(TableName name, boolean maybeForcedId) {
        ArchiveHandle archive = knowledge.reached(name);
        if (archive == null) {
            return false;
        }
        boolean appends = (verb.equals("INSERT") || verb.equals("LOAD"))
                && knowledge.archived(name) != null
                && !mentions.has("SELECT")
                && !mentions.has("DUPLICATE")
                && mentions.tables().size() == 1
                && (verb.equals("LOAD") || !mentions.has("TABLE"));
        if (appends && !maybeForcedId && takesFreshKey(archive.requireUnchanged())) {
            archive.requireFreshIds();
            return false;
        }
        if (!isWrite()) {
            throw verb.equals("LOAD") ? Refusal.LOAD.of(archive.name()) : Refusal.UNSEEN.of(verb, archive.name());
        }
        return true;
    }

    /** The write path follows a foreign key from its own table. It cannot follow one from a view, or a trigger. */
    private boolean reachesThroughKeys(TableName name) {
        boolean reaches = false;
        for (CatalogSnapshot.WriteDependency reach : knowledge.writesTo(name)) {
            Set<String> columns = reach.path().columns();
            for (String event : reach.path().events()) {
                if (causes(event)
                        && (!event.equals("UPDATE")
                                || columns.isEmpty()
                                || !Collections.disjoint(columns, mentions.assigned()))) {
                    if (!reach.path().parent() || !isWrite()) {
                        throw Refusal.INDIRECT_WRITE.of(
                                event,
                                name,
                                reach.archive().name(),
                                reach.path().through());
                    }
                    reaches = true;
                }
            }
        }
        return reaches;
    }

    private boolean causes(String event) {
        if (Set.of("SELECT", "CREATE", "ALTER", "DROP").contains(verb) && !mentions.compound()) {
            return false;
        }
        return mentions.has(event)
                || (mentions.has("REPLACE") && !event.equals("UPDATE"))
                || (mentions.has("LOAD") && event.equals("INSERT"));
    }

    /** Whether each unique key includes an AUTO_INCREMENT column that the statement leaves to the server. */
    private boolean takesFreshKey(LiveTable table) {
        String id = table.autoIncrementColumn();
        if (id == null
                || knowledge.triggerSets(table.name(), "INSERT", id)
                || !table.uniqueKeys().stream().allMatch(key -> key.columns().contains(id))
                || mentions.assigned().contains(id.toLowerCase(Locale.ROOT))) {
            return false;
        }
        int open = IntStream.range(1, start.size())
                .filter(i -> token(i).in(Set.of("(", "VALUES", "VALUE", "PARTITION"))
                        || (token(i).is("SET") && !token(i - 1).is("CHARACTER")))
                .findFirst()
                .orElse(0);
        List<Token> columns = start.stream()
                .skip(open + 1L)
                .takeWhile(token -> !token.is(")"))
                .toList();
        return token(open).is("SET")
                ? verb.equals("INSERT")
                : token(open).is("(")
                        && !columns.isEmpty()
                        && columns.stream()
                                .allMatch(token -> token.is(",")
                                        || token.kind() == Token.Kind.VARIABLE
                                        || (token.isName()
                                                && table.column(token.name(dialect))
                                                        .isPresent()
                                                && !token.name(dialect).equalsIgnoreCase(id)));
    }

    private List<TableName> resolve(Set<StatementSummary.Name> names) {
        return names.stream()
                .flatMap(name -> Stream.ofNullable(name.in(schema)))
                .toList();
    }
}
