package io.coldgate.execution.route;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.StatementHead;
import io.coldgate.sql.tree.AdminCommand.AnalyzeTable;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.OtherDdl;
import io.coldgate.sql.tree.Ddl.ProgramDefinition;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.InsertTarget;
import io.coldgate.sql.tree.InsertTarget.InsertHead;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.PreparedCommand.Deallocate;
import io.coldgate.sql.tree.Query.TableQuery;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.SessionCommand.SetStatement;
import io.coldgate.sql.tree.TableClause.References;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts statements by what the gateway must do for them, and refuses those that could reach archived rows unseen. */
final class StatementClassifier {
    /** What a statement that is not refused needs. */
    enum Kind {
        /** A statement that MySQL can run as it is, though the gateway may take note of it. */
        OTHER,
        /** A query, or a SET or DO, that neither writes nor locks. */
        READ,
        /** A write or locking read that may reach archived rows. */
        WRITE,
        /** DDL on tables or schemas that reads no rows. */
        DEFINITION
    }

    /** The verbs of SQL's own syntax for prepared statements. */
    static final Set<String> NAMED = Keywords.of("PREPARE EXECUTE DEALLOCATE DROP");

    private static final Set<String> READS = Keywords.of("SELECT WITH TABLE VALUES SET DO");
    private static final Set<String> ROW_WRITES = Keywords.of("INSERT UPDATE DELETE REPLACE");

    /** Statements that may name an archived table and neither read nor change its rows. */
    private static final Set<String> HARMLESS =
            Keywords.of("GRANT REVOKE FLUSH USE UNLOCK CHECK DEALLOCATE HELP XA SAVEPOINT RELEASE ROLLBACK");

    private static final Set<String> DEFINITIONS = Keywords.of("CREATE ALTER DROP RENAME TRUNCATE OPTIMIZE");

    /** Objects whose definition runs nothing. A view or routine is checked when it is used. */
    private static final Set<String> PASSIVE_OBJECTS = Keywords.of("VIEW FUNCTION PROCEDURE PACKAGE USER");

    /** Objects whose body the server runs unasked. */
    private static final Set<String> ACTIVE_OBJECTS = Keywords.of("TRIGGER EVENT");

    private static final String ROW_ID = "_rowid";

    private final RawSql sql;
    private final StatementSummary summary;
    private final CatalogSnapshot catalog;
    private final @Nullable String schema;
    private final String verb;
    private @Nullable StatementHead head;

    StatementClassifier(RawSql sql, StatementSummary summary, CatalogSnapshot catalog, @Nullable String schema) {
        this.sql = sql;
        this.summary = summary;
        this.catalog = catalog;
        this.schema = schema;
        String scoped = summary.scopedVerb();
        this.verb = scoped == null
                ? summary.verb()
                : scoped.equals("SELECT") || scoped.equals("WITH") || ROW_WRITES.contains(scoped)
                        ? scoped
                        : "SET STATEMENT";
    }

    /** Parsed on demand, since the summary is enough for most statements. */
    private StatementHead head() {
        if (head == null) {
            head = StatementHead.of(sql, summary.dialect());
        }
        return head;
    }

    boolean isRead() {
        return READS.contains(verb) && !summary.writes() && !summary.takesSharedLocks();
    }

    /** Whether it changes or locks rows in a way that the write path can follow. */
    boolean isWrite() {
        return ROW_WRITES.contains(verb) || (READS.contains(verb) && !isRead()) || createsFromQuery();
    }

    private boolean createsFromQuery() {
        return verb.equals("CREATE")
                && head().root() instanceof CreateTable create
                && (summary.has("SELECT") || create.anyMatch(StatementClassifier::mayBeTableQuery));
    }

    private static boolean mayBeTableQuery(Node node) {
        return node instanceof TableQuery || (node instanceof Opaque opaque && opaque.hidesQuery());
    }

    /** Throws if the statement is refused. */
    Kind check(boolean maybeForcedId) {
        requireNoOnlineSchemaChange();
        if (HARMLESS.contains(verb) || isDescription() || definesOnly()) {
            return Kind.OTHER;
        }
        resolve(summary.watched()).forEach(name -> catalog.lost().requireSound(name, !isRead()));
        if (isDefinition()) {
            resolve(summary.watched()).forEach(StatementClassifier::requireOutsideCatalog);
            return Kind.DEFINITION;
        }
        for (TableName call : resolve(summary.calls())) {
            CatalogSnapshot.Dependency dependency = catalog.routine(call);
            if (dependency != null) {
                throw Refusal.ROUTINE.of(
                        dependency.program(), dependency.archive().name());
            }
        }
        if (isRead() || verb.equals("LOCK")) {

            return isRead() ? Kind.READ : Kind.OTHER;
        }
        boolean understood = isWrite() || Set.of("LOAD", "CALL", "SHOW").contains(verb);
        if (!understood
                && !NAMED.contains(verb)
                && (summary.has("PREPARE") || summary.has("EXECUTE"))
                && !catalog.archived().isEmpty()) {
            throw Refusal.HIDDEN_SQL.of();
        }
        if (createsFromQuery()) {
            requireNewTable((CreateTable) head().root());
        }
        boolean reaches = false;
        for (TableName name : resolve(understood ? summary.tables() : summary.watched())) {
            requireOutsideCatalog(name);
            if (summary.assigned().contains(ROW_ID)
                    && (catalog.reached(name) != null || !catalog.writesTo(name).isEmpty())) {
                throw Refusal.SYNTAX.of(ROW_ID);
            }
            reaches |= reachesDirectly(name, maybeForcedId);
            reaches |= reachesThroughKeys(name);
        }

        return reaches ? Kind.WRITE : Kind.OTHER;
    }

    /** Through the gateway, pt-online-schema-change would bring every archived row back into MySQL as it copied the table. */
    private void requireNoOnlineSchemaChange() {
        if (!verb.equals("CREATE")
                || !(head().root() instanceof ProgramDefinition trigger)
                || trigger.table() == null
                || !Triggers.keepsCopy(trigger.name().name())) {
            return;
        }
        for (TableName name : resolve(summary.watched())) {
            ArchiveHandle archive = catalog.archived(name);
            if (archive != null && name.name().equals(trigger.table().name())) {
                throw Refusal.SCHEMA_CHANGE.of(
                        archive.name(),
                        "run pt-online-schema-change directly on the server, and then `coldgate adopt " + archive.name()
                                + " --same-table`");
            }
        }
    }

    /** Whether it only describes tables or a plan. */
    private boolean isDescription() {
        return switch (verb) {
            case "SHOW" -> !summary.has("SELECT") && summary.calls().isEmpty();
            // Without ANALYZE, explaining a write runs none of it.
            case "DESCRIBE", "DESC", "EXPLAIN" ->
                summary.writes()
                        ? !(head().root() instanceof Explain explain
                                && explain.options().contains("ANALYZE"))
                        : !summary.has("SELECT") && summary.tables().isEmpty();
            case "ANALYZE" -> head().root() instanceof AnalyzeTable;
            default -> false;
        };
    }

    /** Whether it defines or drops an object in a way that cannot reach a row. */
    private boolean definesOnly() {
        String object = definedObject();
        return PASSIVE_OBJECTS.contains(object)
                || (verb.equals("DROP") && ACTIVE_OBJECTS.contains(object))
                || (object.equals("TRIGGER") && isTriggerWithPlainBody());
    }

    /** The kind of object that it creates, alters or drops. Empty for a table, and for any other statement. */
    private String definedObject() {
        if (!verb.equals("CREATE") && !verb.equals("ALTER") && !verb.equals("DROP")) {
            return "";
        }
        Node root = head().root();
        return root instanceof ProgramDefinition program
                ? program.kind().name()
                : root instanceof OtherDdl other ? other.object() : "";
    }

    /** Whether the trigger's own table is the only watched name. Such a trigger is checked when rows are moved. */
    private boolean isTriggerWithPlainBody() {
        if (summary.watched().size() != 1
                || !head().complete()
                || !(head().root() instanceof ProgramDefinition trigger)) {
            return false;
        }
        String table = summary.watched().iterator().next().name();
        return !table.toLowerCase(Locale.ROOT).startsWith(CatalogTables.PREFIX)
                && !trigger.body().anyMatch(node -> hasName(node, table));
    }

    private static boolean hasName(Node node, String name) {
        return (node instanceof Identifier table && name.equals(table.name()))
                || (node instanceof Call call && name.equals(call.name()))
                || (node instanceof Star star && name.equals(star.table()))
                || (node instanceof ColumnRef column && (name.equals(column.name()) || name.equals(column.table())));
    }

    private boolean isDefinition() {
        if (!DEFINITIONS.contains(verb) || summary.has("SELECT")) {
            return false;
        }
        Node root = head().root();
        if (root instanceof Opaque) {
            // Unknown syntax may store a program, or fill a new table from another.
            return !summary.definesProgram()
                    && !(verb.equals("CREATE") && summary.tables().size() > 1);
        }
        return !createsFromQuery() && !(root instanceof Deallocate) && !ACTIVE_OBJECTS.contains(definedObject());
    }

    /** CREATE TABLE may read archived tables, but not replace one or refer to it. */
    private void requireNewTable(CreateTable create) {
        List<Identifier> names = new ArrayList<>(List.of(create.table()));
        for (Node clause : create.clauses()) {
            clause.all(References.class).forEach(references -> names.add(references.table()));
            // In unknown syntax, the "parent (id)" of a foreign key looks like a call.
            clause.all(Opaque.class).stream()
                    .flatMap(opaque -> opaque.all(Call.class).stream())
                    .forEach(call -> names.add(new Identifier(call.span(), call.schema(), call.name())));
        }
        for (Identifier name : names) {
            ArchiveHandle archive = catalog.archived(name.in(schema));
            if (archive != null) {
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

    /** Whether it may meet archived rows of this table or view. New rows with fresh keys meet none. */
    private boolean reachesDirectly(TableName name, boolean maybeForcedId) {
        ArchiveHandle archive = catalog.reached(name);
        if (archive == null) {
            return false;
        }
        boolean appends = (verb.equals("INSERT") || verb.equals("LOAD"))
                && catalog.archived(name) != null
                && !summary.has("SELECT")
                && !summary.has("DUPLICATE")
                && summary.tables().size() == 1
                && (verb.equals("LOAD") || !summary.has("TABLE"));
        if (appends && !maybeForcedId && takesFreshKey(archive.requireUnchanged())) {
            archive.requireFreshIds();
            return false;
        }
        if (!isWrite()) {
            throw verb.equals("LOAD") ? Refusal.LOAD.of(archive.name()) : Refusal.UNSEEN.of(verb, archive.name());
        }
        return true;
    }

    /**
     * Whether a change to this table leads to archived rows of another. The write path can follow a foreign key from the
     * table that is written. A way through a view or a trigger is refused.
     */
    private boolean reachesThroughKeys(TableName name) {
        boolean reaches = false;
        for (CatalogSnapshot.WriteDependency dependency : catalog.writesTo(name)) {
            Set<String> columns = dependency.path().columns();
            for (String event : dependency.path().events()) {
                if (causes(event)
                        && (!event.equals("UPDATE")
                                || columns.isEmpty()
                                || !Collections.disjoint(columns, summary.assigned()))) {
                    if (!dependency.path().parent() || !isWrite()) {
                        throw Refusal.INDIRECT_WRITE.of(
                                event,
                                name,
                                dependency.archive().name(),
                                dependency.path().through());
                    }
                    reaches = true;
                }
            }
        }
        return reaches;
    }

    /** Whether it may insert, update or delete rows, as the event says. */
    private boolean causes(String event) {
        if (Set.of("SELECT", "CREATE", "ALTER", "DROP").contains(verb) && !summary.compound()) {
            return false;
        }
        return summary.has(event)
                || (summary.has("REPLACE") && !event.equals("UPDATE"))
                || (summary.has("LOAD") && event.equals("INSERT"));
    }

    /** Whether each unique key includes an AUTO_INCREMENT column that the statement leaves to the server. */
    private boolean takesFreshKey(LiveTable table) {
        String id = table.autoIncrementColumn();
        if (id == null
                || catalog.triggerSets(table.name(), "INSERT", id)
                || !table.uniqueKeys().stream().allMatch(key -> key.columns().contains(id))
                || summary.assigned().contains(id.toLowerCase(Locale.ROOT))) {
            return false;
        }
        Node root = head().root() instanceof SetStatement scoped ? scoped.statement() : head().root();
        if (!(root instanceof InsertTarget target)
                || !target.table().partitions().isEmpty()) {
            return false;
        }
        if (target.columns().isEmpty()) {
            return target instanceof InsertHead insert && insert.assigns();
        }
        return target.columns().stream()
                .allMatch(entry -> entry instanceof Variable
                        || (entry instanceof ColumnRef column
                                && table.column(column.name()).isPresent()
                                && !column.name().equalsIgnoreCase(id)));
    }

    private List<TableName> resolve(Set<StatementSummary.Name> names) {
        return names.stream()
                .flatMap(name -> Stream.ofNullable(name.in(schema)))
                .toList();
    }
}
