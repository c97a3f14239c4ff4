package io.coldgate.sql.parser;

import static io.coldgate.sql.parser.TableElementParser.keywordsOnly;
import static io.coldgate.sql.parser.TableElementParser.skipClause;

import io.coldgate.sql.tree.ColumnDefinition;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableClause;
import io.coldgate.sql.tree.TableClause.AddElements;
import io.coldgate.sql.tree.TableClause.AlterCheck;
import io.coldgate.sql.tree.TableClause.AlterColumn;
import io.coldgate.sql.tree.TableClause.ChangeColumn;
import io.coldgate.sql.tree.TableClause.DropColumn;
import io.coldgate.sql.tree.TableClause.DropKey;
import io.coldgate.sql.tree.TableClause.RenameColumn;
import io.coldgate.sql.tree.TableClause.RenameTo;
import java.util.ArrayList;
import java.util.List;

/** Parses the clauses of ALTER TABLE. */
final class AlterTableParser {
    private AlterTableParser() {}

    /** A clause that cannot be read is opaque, up to the next comma. */
    static List<Node> clauses(TokenCursor in) {
        List<Node> clauses = new ArrayList<>();
        while (!in.atEnd()) {
            if (!in.take(",")) {
                clauses.add(OpaqueParser.<Node>recovering(
                        in,
                        AlterTableParser::clause,
                        cursor -> {
                            cursor.skip();
                            skipClause(cursor);
                        },
                        opaque -> opaque));
            }
        }
        return clauses;
    }

    private static TableClause clause(TokenCursor in) {
        if (TableOptionParser.startsPartitionOperation(in)) {
            return TableOptionParser.partitionOperation(in);
        }
        int start = in.position();
        TableClause clause;
        if (in.take("ADD")) {
            clause = add(in, start);
        } else if (in.take("DROP")) {
            clause = drop(in, start);
        } else if (in.sees("MODIFY") || in.sees("CHANGE")) {
            clause = change(in, start);
        } else if (in.take("RENAME")) {
            clause = rename(in, start);
        } else if (in.take("ALTER")) {
            clause = alter(in, start);
        } else if (in.take("ORDER", "BY")) {
            do {
                skipClause(in);
            } while (in.take(","));
            clause = keywordsOnly(in, start, "ORDER BY");
        } else {
            return TableOptionParser.option(in);
        }
        if (!TableElementParser.atClauseEnd(in)) {
            throw in.unknown();
        }
        return clause;
    }

    private static TableClause add(TokenCursor in, int start) {
        if (in.take("SYSTEM", "VERSIONING")) {
            return keywordsOnly(in, start, "ADD SYSTEM VERSIONING");
        }
        in.take("COLUMN");
        boolean ifNotExists = in.take("IF", "NOT", "EXISTS");
        List<Node> elements = in.sees("(") ? TableElementParser.elements(in) : List.of(TableElementParser.element(in));
        return new AddElements(in.since(start), ifNotExists, elements);
    }

    private static TableClause drop(TokenCursor in, int start) {
        if (in.take("PRIMARY", "KEY")) {
            return new DropKey(in.since(start), "PRIMARY");
        } else if (in.take("INDEX") || in.take("KEY") || in.take("CONSTRAINT")) {
            in.take("IF", "EXISTS");
            String name = ColumnParser.name(in);
            return new DropKey(in.since(start), name);
        } else if (in.sees("FOREIGN")) {
            return keywordsOnly(in, start, "DROP FOREIGN KEY");
        } else if (in.sees("CHECK")) {
            return keywordsOnly(in, start, "DROP CHECK");
        } else if (in.sees("SYSTEM", "VERSIONING")) {
            return keywordsOnly(in, start, "DROP SYSTEM VERSIONING");
        } else if (in.sees("PERIOD", "FOR") || in.sees("PERIOD", "IF")) {
            return keywordsOnly(in, start, "DROP PERIOD");
        }
        String column = column(in);
        if (!in.take("RESTRICT")) {
            in.take("CASCADE");
        }
        return new DropColumn(in.since(start), column);
    }

    private static ChangeColumn change(TokenCursor in, int start) {
        boolean renames = in.next().is("CHANGE");
        beforeColumn(in);
        String oldName = renames ? ColumnParser.name(in) : null;
        ColumnDefinition definition = ColumnParser.definition(in);
        return new ChangeColumn(in.since(start), oldName != null ? oldName : definition.name(), definition);
    }

    private static TableClause rename(TokenCursor in, int start) {
        if (in.sees("INDEX") || in.sees("KEY")) {
            return keywordsOnly(in, start, "RENAME INDEX");
        }
        if (in.sees("COLUMN")) {
            String column = column(in);
            in.expect("TO");
            String newName = ColumnParser.name(in);
            return new RenameColumn(in.since(start), column, newName);
        }
        if (!in.take("TO") && !in.take("AS")) {
            in.take("=");
        }
        Identifier table = in.identifier();
        return new RenameTo(in.since(start), table);
    }

    private static TableClause alter(TokenCursor in, int start) {
        if (in.sees("INDEX") || in.sees("KEY")) {
            return keywordsOnly(in, start, "ALTER INDEX");
        }
        if (in.take("CHECK") || in.take("CONSTRAINT")) {
            String name = in.nameOrString();
            boolean enforced = !in.take("NOT");
            in.expect("ENFORCED");
            return new AlterCheck(in.since(start), name, enforced);
        }
        String column = column(in);
        if (in.take("SET", "VISIBLE") || in.take("SET", "INVISIBLE")) {
            return new AlterColumn(in.since(start), column, false, null);
        }
        Expression value = null;
        if (!in.take("DROP", "DEFAULT")) {
            in.expect("SET", "DEFAULT");
            value = ColumnParser.defaultValue(in);
            skipClause(in);
        }
        return new AlterColumn(in.since(start), column, true, value);
    }

    private static String column(TokenCursor in) {
        beforeColumn(in);
        return ColumnParser.name(in);
    }

    private static void beforeColumn(TokenCursor in) {
        in.take("COLUMN");
        in.take("IF", "EXISTS");
    }
}
