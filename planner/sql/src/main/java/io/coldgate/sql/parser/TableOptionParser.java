package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.TableClause;
import io.coldgate.sql.tree.TableClause.PartitionBy;
import io.coldgate.sql.tree.TableClause.PartitionOperation;
import io.coldgate.sql.tree.TableClause.TableOption;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses a table's options and its partitioning. */
final class TableOptionParser {
    private static final List<String> PHRASES = List.of(
            "CONVERT TO",
            "DISCARD TABLESPACE",
            "IMPORT TABLESPACE",
            "WITH SYSTEM VERSIONING",
            "WITH VALIDATION",
            "WITHOUT VALIDATION",
            "ENABLE KEYS",
            "DISABLE KEYS",
            "DATA DIRECTORY",
            "INDEX DIRECTORY");

    /** The options whose value may be a word with no equals sign before it. */
    private static final Set<String> TAKE_A_WORD = Keywords.of(
            "CHARSET COLLATE ENGINE SECONDARY_ENGINE TABLESPACE STORAGE ROW_FORMAT INSERT_METHOD ALGORITHM LOCK");

    private static final Set<String> AFTER_DEFAULT = Keywords.of("CHARACTER CHAR CHARSET COLLATE");

    private TableOptionParser() {}

    static TableClause option(TokenCursor in) {
        int start = in.position();
        if (in.take("PARTITION", "BY")) {
            in.take("LINEAR");
            String method = in.next().keyword();
            String defaultPartition = null;
            while (!atQueryOrEnd(in)) {
                if (in.take("(", "PARTITION")) {
                    defaultPartition = defaultPartition(in);
                } else {
                    in.skip();
                }
            }
            return new PartitionBy(in.since(start), method, defaultPartition);
        }
        if (in.sees("DEFAULT") && in.peek(1).in(AFTER_DEFAULT)) {
            in.next();
        }
        String keyword = takeCharset(in) ? "CHARSET" : phraseOrWord(in, PHRASES);
        boolean valued = in.take("=") || TAKE_A_WORD.contains(keyword);
        in.take("+");
        Token.Kind kind = in.peek().kind();
        String name = null;
        Literal number = null;
        if (kind == Token.Kind.NUMBER) {
            number = LiteralParser.literal(in);
        } else if (valued && in.sees("(")) {
            in.skip();
        } else if (valued || kind == Token.Kind.STRING) {
            name = in.nameOrString();
        }
        return new TableOption(in.since(start), keyword, name, number);
    }

    /** Reads on from the first partition's name to the end of their list. */
    private static @Nullable String defaultPartition(TokenCursor in) {
        String found = null;
        do {
            String name = in.nameOrString();
            found = in.sees("DEFAULT") ? name : found;
            in.skipTo(Set.of(","));
        } while (in.take(",", "PARTITION"));
        in.expect(")");
        return found;
    }

    static boolean startsPartitionOperation(TokenCursor in) {
        return (in.peek(1).is("PARTITION") && !in.peek(2).is("BY"))
                || in.sees("REMOVE", "PARTITIONING")
                || in.sees("UPGRADE", "PARTITIONING")
                || in.sees("CONVERT", "TABLE");
    }

    /** It runs to the end of the statement. */
    static PartitionOperation partitionOperation(TokenCursor in) {
        int start = in.position();
        String verb = in.next().keyword();
        boolean listsValues = false;
        Identifier table = null;
        while (!in.atEnd()) {
            if (in.take("TABLE")) {
                table = in.identifier();
            } else {
                listsValues |= in.next().is("IN");
            }
        }
        return new PartitionOperation(in.since(start), verb, listsValues, table);
    }

    /** These clauses follow the one before them without a comma. */
    static boolean atPartitioning(TokenCursor in) {
        return in.sees("PARTITION", "BY") || in.sees("REMOVE", "PARTITIONING");
    }

    static boolean atQueryOrEnd(TokenCursor in) {
        return in.atEnd() || (QueryParser.startsQuery(in) && !in.sees("WITH", "SYSTEM", "VERSIONING"));
    }

    static boolean takeCharset(TokenCursor in) {
        return in.take("CHARACTER", "SET") || in.take("CHAR", "SET") || in.take("CHARSET");
    }

    /** Moves past one of the phrases, or else past one word or pair of parentheses, and returns its keywords. */
    static String phraseOrWord(TokenCursor in, List<String> phrases) {
        String word = in.peek().keyword();
        for (String phrase : phrases) {
            if (phrase.startsWith(word) && in.take(phrase.split(" ", -1))) {
                return phrase;
            }
        }
        in.skip();
        return word;
    }
}
