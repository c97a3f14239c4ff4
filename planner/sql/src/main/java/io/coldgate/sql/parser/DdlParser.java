package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.tree.Ddl;
import io.coldgate.sql.tree.Ddl.AlterTable;
import io.coldgate.sql.tree.Ddl.CreateIndex;
import io.coldgate.sql.tree.Ddl.CreateSequence;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.DropDatabase;
import io.coldgate.sql.tree.Ddl.DropIndex;
import io.coldgate.sql.tree.Ddl.DropTable;
import io.coldgate.sql.tree.Ddl.OptimizeTable;
import io.coldgate.sql.tree.Ddl.OtherDdl;
import io.coldgate.sql.tree.Ddl.ProgramDefinition;
import io.coldgate.sql.tree.Ddl.RenameStep;
import io.coldgate.sql.tree.Ddl.RenameTable;
import io.coldgate.sql.tree.Ddl.TruncateTable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.TableClause.KeyPart;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Parses CREATE, ALTER, DROP, RENAME, TRUNCATE and OPTIMIZE. */
final class DdlParser {
    /** The first of these says what a statement defines. The words before it are modifiers, such as TEMPORARY. */
    private static final Set<String> OBJECTS = Keywords.of("""
            TABLE TABLES INDEX SEQUENCE DATABASE SCHEMA VIEW FUNCTION PROCEDURE TRIGGER EVENT PACKAGE USER ROLE SERVER
            TABLESPACE GROUP INSTANCE REFERENCE""");

    private DdlParser() {}

    static Ddl statement(TokenCursor in) {
        int start = in.position();
        String verb = in.next().keyword();
        if (verb.equals("TRUNCATE")) {
            in.take("TABLE");
            Identifier table = in.identifier();
            Parser.skipToEnd(in);
            return new TruncateTable(in.since(start), table);
        }
        Set<String> modifiers = modifiers(in);
        String object = in.atEnd() ? "" : in.next().keyword();
        boolean replaces = modifiers.contains("REPLACE");
        boolean temporary = modifiers.contains("TEMPORARY");
        if (!in.take("IF", "NOT", "EXISTS")) {
            in.take("IF", "EXISTS");
        }
        return switch (verb + " " + object) {
            case "CREATE TABLE" -> createTable(in, start, replaces, temporary);
            case "ALTER TABLE" -> {
                Identifier table = in.identifier();
                List<Node> clauses = AlterTableParser.clauses(in);
                yield new AlterTable(in.since(start), modifiers.contains("IGNORE"), table, clauses);
            }
            case "DROP TABLE", "DROP TABLES" -> {
                List<Identifier> tables = tables(in);
                yield new DropTable(in.since(start), temporary, tables);
            }
            case "OPTIMIZE TABLE", "OPTIMIZE TABLES" -> {
                List<Identifier> tables = tables(in);
                yield new OptimizeTable(in.since(start), tables);
            }
            case "RENAME TABLE", "RENAME TABLES" -> {
                List<RenameStep> steps = in.list(DdlParser::renameStep);
                yield new RenameTable(in.since(start), steps);
            }
            case "CREATE INDEX" -> createIndex(in, start, replaces, modifiers.contains("UNIQUE"));
            case "DROP INDEX" -> dropIndex(in, start);
            case "CREATE SEQUENCE" -> {
                Identifier name = in.identifier();
                Parser.skipToEnd(in);
                yield new CreateSequence(in.since(start), replaces, temporary, name);
            }
            case "DROP DATABASE", "DROP SCHEMA" -> dropDatabase(in, start);
            case "CREATE DATABASE", "CREATE SCHEMA" -> replaces ? dropDatabase(in, start) : other(in, start, object);
            case "CREATE VIEW",
                    "CREATE FUNCTION",
                    "CREATE PROCEDURE",
                    "CREATE TRIGGER",
                    "CREATE EVENT",
                    "ALTER VIEW",
                    "ALTER FUNCTION",
                    "ALTER PROCEDURE",
                    "ALTER EVENT" -> program(in, start, ProgramDefinition.Kind.valueOf(object));
            default -> other(in, start, object);
        };
    }

    private static Set<String> modifiers(TokenCursor in) {
        Set<String> modifiers = new HashSet<>();
        while (!in.atEnd() && !in.peek().in(OBJECTS)) {
            // The account in DEFINER = event@localhost is no keyword.
            if (!in.take("=")) {
                modifiers.add(in.peek().keyword());
            }
            in.skip();
        }
        return modifiers;
    }

    private static CreateTable createTable(TokenCursor in, int start, boolean replaces, boolean temporary) {
        Identifier table = in.identifier();
        List<Node> clauses = TableElementParser.definition(in);
        Query query = in.atEnd()
                ? null
                : OpaqueParser.recovering(
                        in,
                        cursor -> Parser.last(cursor, QueryParser.query(cursor)),
                        Parser::skipToEnd,
                        opaque -> opaque);
        return new CreateTable(in.since(start), replaces, temporary, table, clauses, query);
    }

    /** The rest of the statement: a list of tables, and words such as NOWAIT or CASCADE. */
    private static List<Identifier> tables(TokenCursor in) {
        return in.list(each -> {
            Identifier table = each.identifier();
            each.skipTo(Set.of(","));
            return table;
        });
    }

    private static RenameStep renameStep(TokenCursor in) {
        Identifier from = in.identifier();
        in.skipTo(Set.of("TO"));
        in.expect("TO");
        Identifier to = in.identifier();
        return new RenameStep(in.since(from), from, to);
    }

    private static CreateIndex createIndex(TokenCursor in, int start, boolean replaces, boolean unique) {
        String name = in.nameOrString();
        Identifier table = tableAfterOn(in);
        List<KeyPart> parts = TableElementParser.keyParts(in);
        Parser.skipToEnd(in);
        return new CreateIndex(in.since(start), replaces, unique, name, table, parts);
    }

    private static DropIndex dropIndex(TokenCursor in, int start) {
        String name = in.nameOrString();
        Identifier table = tableAfterOn(in);
        Parser.skipToEnd(in);
        return new DropIndex(in.since(start), name, table);
    }

    private static Identifier tableAfterOn(TokenCursor in) {
        in.skipTo(Set.of("ON"));
        in.expect("ON");
        return in.identifier();
    }

    private static DropDatabase dropDatabase(TokenCursor in, int start) {
        String name = in.nameOrString();
        Parser.skipToEnd(in);
        return new DropDatabase(in.since(start), name);
    }

    private static ProgramDefinition program(TokenCursor in, int start, ProgramDefinition.Kind kind) {
        Identifier name = in.identifier();
        Identifier table = kind == ProgramDefinition.Kind.TRIGGER ? tableAfterOn(in) : null;
        in.take("FOR", "EACH", "ROW");
        Opaque body = rest(in);
        return new ProgramDefinition(in.since(start), kind, name, table, body);
    }

    private static OtherDdl other(TokenCursor in, int start, String object) {
        Opaque rest = rest(in);
        return new OtherDdl(in.since(start), object, rest);
    }

    private static Opaque rest(TokenCursor in) {
        int start = in.position();
        Parser.skipToEnd(in);
        return OpaqueParser.scan(in, in.since(start), start);
    }
}
